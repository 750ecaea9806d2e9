package tool

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/memory"
	"github.com/yesonce/yesonce/internal/text/visible"
)

// automaticPreviewTimeout bounds how long a preview that nobody asked for may hold up a submit.
const automaticPreviewTimeout = 10 * time.Second

// Looks reports whether the gate reads the world before this tool's writes, by a configured preview or by itself.
func (t *Tool) Looks() bool { return t.HasPreview || t.looker != nil }

// Preview reads the world as it is now. It is nil if there is nothing to show. A read that failed is a preview
// of the kind error; the error is only ever a refusal, an *action.Error.
func (t *Tool) Preview(ctx context.Context, call executor.Call) (*action.Preview, error) {
	if !t.Looks() {
		return nil, nil //nolint:nilnil // No preview is no fault.
	}
	read, timeout := t.preview, t.readTimeout()
	if !t.HasPreview {
		read, timeout = t.looker.Look, min(timeout, automaticPreviewTimeout)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reserved := memory.Used(ctx)
	preview, err := read(ctx, call)
	switch {
	case t.HasPreview && action.CodeOf(err) != "":
		return nil, t.refusal(call, err)
	case err != nil:
		_, lasting := errors.AsType[*executor.NoPreviewError](err)
		preview = &action.Preview{Kind: action.PreviewError, Text: err.Error(), Impossible: lasting}
		if unread, ok := errors.AsType[*unreadError](err); ok {
			preview.RetryAfter = unread.retryAfter
		}
	case preview == nil:
		return nil, nil //nolint:nilnil // This call has nothing to show.
	}
	preview.Source, preview.Automatic = action.FromGate, !t.HasPreview
	if len(preview.Cuts) > 0 {
		preview.Text, preview.Cuts = string(t.masker(call).Bytes([]byte(preview.Text), preview.Cuts...)), nil
	}
	preview.Text, preview.Effect = t.MaskPreview(call, preview.Text), EffectLine(t.MaskPreview(call, preview.Effect))
	memory.ReleaseTo(ctx, reserved+len(preview.Text)) // the rest of a long answer is not kept
	return preview, nil
}

// Tolerates reports whether today's preview is near enough to the accepted one to keep its yes.
func (t *Tool) Tolerates(accepted, today *action.Preview) bool {
	tolerator, ok := t.looker.(executor.Tolerator)
	return ok && accepted.IsAutomatic() && today.IsAutomatic() && !today.Failed() && tolerator.Tolerates(accepted.Basis, today.Basis)
}

// ChangedTables names the tables that a call changes, whatever preview the tool has. It is empty for all but a SQL write.
func (t *Tool) ChangedTables(call executor.Call) []string {
	if changer, ok := t.looker.(executor.TableChanger); ok {
		return changer.ChangedTables(call)
	}
	return nil
}

// EffectLine makes masked text one visible line of bounded length.
func EffectLine(text string) string {
	line := visible.Line(strings.TrimSpace(text))
	if len(line) > action.MaxEffectBytes {
		line = strings.ToValidUTF8(line[:action.MaxEffectBytes-len("…")], "") + "…"
	}
	return line
}

// readTimeout bounds a preview or a check. A caller's timeout is its time to report, which is far too long for one.
func (t *Tool) readTimeout() time.Duration {
	if t.Caller {
		return DefaultTimeout
	}
	return t.Timeout
}
