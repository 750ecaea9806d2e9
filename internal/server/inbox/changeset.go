package inbox

import (
	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/web"
)

// renderChangeset is renderAction for a changeset's line. A changeset shares the addresses and the forms of actions.
func (r *Request) renderChangeset(status int, line *action.Action, problem string) (err error) {
	whole := line.Whole
	view := web.ChangesetView{Who: r.Who, Line: line, Problem: problem}
	for _, step := range whole.Steps {
		shown := web.StepView{Action: step}
		shown.Arguments, shown.MoreArgs = listArgs(&step.Revision, r.schemaOf(step))
		view.Steps = append(view.Steps, shown)
	}
	if view.Events, err = r.Gate.Events(r.ctx, r.Who, whole.Steps[0].ID); err != nil {
		return err
	}
	if view.Next, err = r.nextPending(whole.Current()); err != nil {
		return err
	}
	return r.Show(status, web.Clip(whole.Title(), 80), web.ChangesetPage(view))
}
