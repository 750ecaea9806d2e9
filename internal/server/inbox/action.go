package inbox

import (
	"net/http"

	"github.com/a-h/templ"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/audit"
	"github.com/yesonce/yesonce/web"
)

// requestedLine returns an action, or the line of a changeset.
func (r *Request) requestedLine() (*action.Action, error) {
	a, err := r.Gate.Get(r.ctx, r.Who, r.Param("id"))
	if action.CodeOf(err) == action.CodeNotFound {
		return nil, errNoPage()
	}
	return a, err
}

// requestedAction is for the pages that a changeset does not have.
func (r *Request) requestedAction() (*action.Action, error) {
	if action.IsChangesetID(r.Param("id")) {
		return nil, errNoPage()
	}
	return r.requestedLine()
}

func (r *Request) showAction() error {
	a, err := r.requestedLine()
	if err != nil {
		return err
	}
	return r.renderAction(http.StatusOK, a, "")
}

func (r *Request) renderAction(status int, a *action.Action, problem string) error {
	if a.Whole != nil {
		return r.renderChangeset(status, a, problem)
	}
	view := web.ActionView{Who: r.Who, Action: a, Problem: problem, Panel: r.panel(a)}
	if tool, found := r.Gate.ConfiguredTool(a); found {
		view.Description = tool.Description
	}
	view.Arguments, view.MoreArgs = listArgs(&a.Revision, r.schemaOf(a))
	var err error
	if view.Events, err = r.Gate.Events(r.ctx, r.Who, a.ID); err != nil {
		return err
	}
	if view.ChangedFrom, view.Changes, err = r.changesOf(a); err != nil {
		return err
	}
	if view.Next, err = r.nextPending(a); err != nil {
		return err
	}
	return r.Show(status, web.Clip(web.Heading(a), 80), web.ActionPage(view))
}

// panel says so in place of one that fails: the person must know that part of the page is missing.
func (r *Request) panel(a *action.Action) templ.Component {
	if r.Panel == nil {
		return templ.NopComponent
	}
	panel, err := r.Panel(r, a)
	if err != nil {
		r.Log.WarnContext(r.ctx, "a panel failed", "action", a.ID, "error", err)
		return web.Notice(web.Warn, "One part of this page could not be loaded; the gate's log says why.")
	}
	return panel
}

// nextPending returns the pending action after a, or nil. It never turns back to one that the person has skipped.
func (r *Request) nextPending(a *action.Action) (*action.Action, error) {
	filter := action.Filter{States: []action.State{action.Pending}, OldestFirst: true, Brief: true, Limit: 1, Cursor: a.ID}
	page, err := r.Gate.ListLines(r.ctx, r.Who, filter)
	if err != nil || len(page.Actions) == 0 {
		return nil, err
	}
	return page.Actions[0], nil
}

// MountReceipts lets people download a receipt from an action's page.
func (in *Inbox) MountReceipts(log *audit.Log) {
	in.Page("/actions/:id/receipt", func(r *Request) error {
		a, err := r.requestedLine()
		if err != nil {
			return err
		}
		receipt, err := log.Receipt(r.ctx, a.ID)
		if err != nil {
			return err
		}
		r.Response().Header().Set("Content-Disposition", `attachment; filename="receipt-`+a.ID+`.json"`)
		return r.Blob(http.StatusOK, "application/json", receipt)
	})
}
