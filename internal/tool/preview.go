package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/text/lazy"
	"github.com/yesonce/yesonce/internal/tool/effect"
	"github.com/yesonce/yesonce/internal/tool/expr"
)

// effectEnv declares what a preview's effect sees.
var effectEnv = sync.OnceValue(func() *expr.Env {
	return expr.NewEnv(append(effect.Declarations(), expr.Object("args"), expr.Object("action"), expr.Object("result"))...)
})

// preview joins this read and those after it.
func (r *read) preview(ctx context.Context, call executor.Call) (*action.Preview, error) {
	first, err := r.look(ctx, call)
	if err != nil || r.also == nil {
		return first, err
	}
	rest, err := r.also.preview(ctx, call)
	if err != nil {
		return nil, err
	}
	kind := action.PreviewText
	if first.Kind == action.PreviewDiff || rest.Kind == action.PreviewDiff {
		kind = action.PreviewDiff
	}
	text, sentence := strings.TrimRight(first.Text, "\n")+"\n\n"+rest.Text, first.Effect+rest.Effect
	if first.Effect != "" && rest.Effect != "" {
		sentence = first.Effect + "; " + rest.Effect
	}
	return &action.Preview{Kind: kind, Text: text, Effect: sentence, Compared: first.Compared + "\n" + rest.Compared}, nil
}

func (r *read) look(ctx context.Context, call executor.Call) (*action.Preview, error) {
	answer := r.executor.Send(ctx, call)
	if answer.Verdict != action.SendSucceeded && !r.expects(answer) {
		return nil, &unreadError{withExcerpt("The preview could not be read. "+describeAnswer(answer), r.shown(call, answer)), answer.RetryAfter}
	}
	vars := resultVars(call, answer)
	compared, err := r.compared(answer, vars)
	if err != nil {
		return nil, errors.New(withExcerpt(fmt.Sprintf("The preview cannot be compared: %.300v.", err), r.shown(call, answer)))
	}
	if r.show != nil {
		value, err := r.show.JSON(vars)
		if err != nil {
			return nil, fmt.Errorf("The preview cannot be shown: %.300w.", err)
		}
		answer = executor.Outcome{Verdict: action.SendSucceeded, Output: []byte(exactjson.Text(value))}
	}
	preview, counts, err := r.present(call, answer)
	if err != nil {
		return nil, fmt.Errorf("The preview cannot be shown: %.300w.", err)
	}
	preview.Compared = compared
	if r.effect != nil {
		vars["diff"] = counts.Variable()
		if preview.Effect, err = effect.Text(r.effect, vars); err != nil {
			return nil, errors.New(withExcerpt(fmt.Sprintf("The preview's effect cannot be worked out: %.300v.", err), preview.Text))
		}
	}
	return preview, nil
}

// present turns what was read into the preview's text, and counts its lines if that is a diff.
func (r *read) present(call executor.Call, answer executor.Outcome) (*action.Preview, effect.Counts, error) {
	found := answer.Verdict == action.SendSucceeded
	if r.diffTo != nil {
		var before string // empty for a thing not yet made
		if found {
			before = string(answer.Data())
		}
		after, err := r.newText(call)
		text, counts := effect.Diff("text", before, after, r.tool.textMasker(call))
		if text == "" {
			return &action.Preview{Kind: action.PreviewText, Text: "The new text is the same as the old."}, counts, err
		}
		return &action.Preview{Kind: action.PreviewDiff, Text: text}, counts, err
	}
	text := r.shown(call, answer)
	if !found {
		return &action.Preview{Kind: action.PreviewText, Text: describeAnswer(answer) + "\n" + text}, effect.Counts{}, nil
	}
	preview := &action.Preview{Kind: previewKind(answer), Text: text}
	if preview.Kind != action.PreviewDiff || r.effect == nil {
		return preview, effect.Counts{}, nil
	}
	return preview, effect.Count(string(answer.Data())), nil
}

func (r *read) newText(call executor.Call) (string, error) {
	return r.diffTo.Text(executor.PlanScope(call))
}

// unreadError is a preview that got no usable answer, with how long its target asked to be left alone.
type unreadError struct {
	text       string
	retryAfter time.Duration
}

func (e *unreadError) Error() string { return e.text }

var readsStatus = lazy.Regexp(`\bresult\.(status|exit_code)\b`)

// expects reports whether compare was written for a definite "no", such as the 404 for a thing not yet made.
// An outage is a failed preview, whatever compare reads.
func (r *read) expects(answer executor.Outcome) bool {
	definite := answer.Verdict == action.SendNotApplied && answer.Status != nil || answer.Verdict == action.SendFailed && answer.ExitCode != nil
	return definite && r.expression != nil && readsStatus().MatchString(r.expression.String())
}

// compared covers the whole answer, unmasked: a change must void the yes even where nobody can see it.
func (r *read) compared(answer executor.Outcome, vars expr.Vars) (string, error) {
	switch {
	case r.estimate:
		return "", nil
	case answer.Bytes > int64(len(answer.Output)):
		return "", fmt.Errorf("it is %d bytes long, and at most %d are read", answer.Bytes, action.MaxOutputBytes)
	case r.expression != nil:
		value, err := r.expression.JSON(vars)
		return "compare " + action.Hash(value), err
	}
	if canonical, err := exactjson.Canonical(answer.Output); err == nil && answer.Status != nil {
		return "json " + action.Hash(canonical), nil // A server may order its keys anew each time.
	}
	return "output " + action.Hash(answer.Output), nil
}

const maxDiffStartBytes = 4 << 10

var diffStart = lazy.Regexp(`(?m)^(diff --git |--- .*\r?\n\+\+\+ |@@ -\d+(,\d+)? \+\d+(,\d+)? @@)`)

func previewKind(answer executor.Outcome) action.PreviewKind {
	output := answer.Output
	switch {
	case exactjson.Kind(output).IsContainer() && exactjson.Check(output) == nil:
		return action.PreviewJSON
	case diffStart().Match(output[:min(len(output), maxDiffStartBytes)]):
		return action.PreviewDiff
	default:
		return action.PreviewText
	}
}
