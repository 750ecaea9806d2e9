package tool

import (
	"context"
	"fmt"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/tool/expr"
	"github.com/yesonce/yesonce/internal/tool/placeholder"
)

// read is a configured preview or check: a read-only call, and an expression about its answer.
type read struct {
	executor executor.Executor
	// expression is compare, which may be nil, or done_when.
	expression *expr.Program
	show       *expr.Program         // nil to show the whole answer
	unsure     *expr.Program         // a check's unsure_when, if any
	also       *read                 // the next read of a preview, if any
	estimate   bool                  // it is shown, and never compared
	effect     *expr.Program         // nil for no sentence
	diffTo     *placeholder.Template // nil to show what was read, and no diff from it
	tool       *Tool                 // for masking
}

// shown masks here, while it is known where the output was cut.
func (r *read) shown(call executor.Call, answer executor.Outcome) string {
	return string(r.tool.masker(call).Bytes(answer.Output, answer.Cuts...))
}

func (r *read) check(ctx context.Context, call executor.Call) action.Check {
	answer := r.executor.Send(ctx, call)
	text := r.shown(call, answer)
	if !answered(answer) {
		return action.Check{Failed: true, Saw: "The check could not be read. " + describeAnswer(answer) + "\n" + text}
	}
	if answer.Verdict != action.SendSucceeded {
		text = describeAnswer(answer) + "\n" + text
	}
	vars := resultVars(call, answer)
	done, err := r.expression.Bool(vars)
	if err != nil {
		text = fmt.Sprintf("done_when failed on the answer, which counts as false: %.300v.\n%s", err, text)
	}
	unsure := !done && holds(r.unsure, vars)
	if unsure {
		text = "The answer meets unsure_when, so it does not rule the effect out.\n" + text
	}
	outage := answer.Verdict == action.SendUnknown || answer.Verdict == action.SendTryAgain
	return action.Check{Done: done, Failed: unsure || !done && outage, Saw: text, RetryAfter: answer.RetryAfter}
}

// describeAnswer says how a read ended. An executor's own sentence on an answer is about a write, and would mislead here.
func describeAnswer(answer executor.Outcome) string {
	switch {
	case answer.Status != nil:
		return fmt.Sprintf("The target answered with status %d.", *answer.Status)
	case answer.ExitCode != nil:
		return fmt.Sprintf("The command exited with status %d.", *answer.ExitCode)
	default:
		return answer.Detail
	}
}

func withExcerpt(sentence, output string) string {
	excerpt, _ := action.Excerpt([]byte(output), int64(len(output)))
	return strings.TrimSpace(sentence + "\n" + excerpt)
}

func boundPreview(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= action.MaxPreviewBytes {
		return text
	}
	const markerRoom = 100
	kept := strings.ToValidUTF8(text[:action.MaxPreviewBytes-markerRoom], "")
	return fmt.Sprintf("%s\n[… %d more bytes are not shown …]", kept, len(text)-len(kept))
}
