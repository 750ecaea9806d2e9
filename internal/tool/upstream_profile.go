package tool

import (
	"cmp"
	"context"
	"slices"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/tool/placeholder"
	"github.com/yesonce/yesonce/internal/tool/profile"
)

// AdoptProfile fills from a profile what the file leaves empty. Call it before the entry is offered.
// It leaves the settings' hash alone, since a profile has no say in what is sent.
func (e *Entry) AdoptProfile(write *profile.Write, server profile.Server) {
	r := e.runner
	r.conditions.failed = cmp.Or(r.conditions.failed, write.FailedWhen())
	if r.profile = write; write.Looks() {
		r.looker = profileLooker{r.Tool, server}
	}
}

type profileLooker struct {
	tool   *Tool
	server profile.Server
}

func (l profileLooker) Look(ctx context.Context, call executor.Call) (*action.Preview, error) {
	return l.tool.profile.Look(ctx, l.server, call, l.tool.textMasker(call))
}

// profileTarget is nil if the profile gives this call none, or one that would be masked.
func (t *Tool) profileTarget(args []byte) *placeholder.Template {
	if t.profile == nil {
		return nil
	}
	if line, ok := t.profile.Line(args); ok && !slices.ContainsFunc(line.Target.Paths(), t.schema.Hides) {
		return line.Target
	}
	return nil
}

// profileSummary puts the arguments that the profile's words leave out after them, as in "Merge acme/shop#7 (merge_method: squash)".
// It is empty if the profile has no words for this call.
func (t *Tool) profileSummary(scope *placeholder.Scope) (summary string, cut bool, err error) {
	line, ok := t.profile.Line(scope.Args)
	if !ok {
		return "", false, nil
	}
	summary, cut, err = fillSummary(line.Summary, scope)
	rest, restCut := defaultSummary("", line.Rest)
	if rest != "()" {
		summary += " " + rest
	}
	return summary, cut || restCut, err
}
