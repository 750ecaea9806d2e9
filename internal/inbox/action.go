package inbox

import (
	"context"
	"net/http"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/visible"
	"github.com/yesonce/yesonce/web"
)

func init() {
	register(func(in *Inbox) {
		in.SignedIn(http.MethodGet, "/actions/:id", in.showAction)
		for part, read := range map[string]wholeText{"args": wholeArgs, "preview": wholePreview, "plan": wholePlan, "output": in.wholeOutput} {
			in.SignedIn(http.MethodGet, "/actions/:id/"+part, in.showWhole(read))
		}
	})
}

func (in *Inbox) requestedAction(c echo.Context) (*action.Action, error) {
	a, err := in.Gate.Get(c.Request().Context(), Who(c), c.Param("id"))
	if action.CodeOf(err) == action.CodeNotFound {
		return nil, errNoPage()
	}
	return a, err
}

func (in *Inbox) showAction(c echo.Context) error {
	a, err := in.requestedAction(c)
	if err != nil {
		return err
	}
	return in.renderAction(c, http.StatusOK, a, "")
}

func (in *Inbox) renderAction(c echo.Context, status int, a *action.Action, problem string) error {
	ctx, who := c.Request().Context(), Who(c)
	view := web.ActionView{Who: who, Action: a, Problem: problem}
	view.Leading = in.panelsFor(ctx, who, a)
	if tool, found := in.Gate.Tool(a.Tool); found {
		view.Description = tool.Description
	}
	var err error
	if view.Arguments, view.MoreArgs, err = describeArgs(&a.Revision, in.schemaOf(a)); err != nil {
		return err
	}
	if view.Events, err = in.Gate.Events(ctx, who, a.ID); err != nil {
		return err
	}
	if view.ChangedFrom, view.Changes, err = in.changesOf(ctx, who, a); err != nil {
		return err
	}
	if view.Next, err = in.nextPending(ctx, who, a); err != nil {
		return err
	}
	return in.Render(c, status, web.Clip(a.Revision.Summary, 80), web.ActionPage(view))
}

// panelsFor says so in place of a panel that fails: the person must know that part of the page is missing.
func (in *Inbox) panelsFor(ctx context.Context, who action.Principal, a *action.Action) []templ.Component {
	var panels []templ.Component
	for _, panel := range in.leading {
		component, err := panel(ctx, who, a)
		if err != nil {
			in.Log.WarnContext(ctx, "a panel failed", "action", a.ID, "error", err)
			component = web.Notice(web.Warn, "One part of this page could not be loaded; the gate's log says why.")
		}
		if component != nil {
			panels = append(panels, component)
		}
	}
	return panels
}

// nextPending returns the pending action after a, or else the oldest other one, or nil.
func (in *Inbox) nextPending(ctx context.Context, who action.Principal, a *action.Action) (*action.Action, error) {
	for _, cursor := range []string{a.ID, ""} {
		filter := action.Filter{States: []action.State{action.Pending}, OldestFirst: true, Brief: true, Limit: 1, Cursor: cursor}
		page, err := in.Gate.List(ctx, who, filter)
		if err != nil {
			return nil, err
		}
		if len(page.Actions) > 0 && page.Actions[0].ID != a.ID {
			return page.Actions[0], nil
		}
	}
	return nil, nil
}

// wholeText reads one part of an action that its page may have had to shorten.
type wholeText func(c echo.Context, a *action.Action) (string, error)

func (in *Inbox) showWhole(read wholeText) echo.HandlerFunc {
	return func(c echo.Context) error {
		a, err := in.requestedAction(c)
		if err != nil {
			return err
		}
		text, err := read(c, a)
		if err != nil {
			return err
		}
		return c.String(http.StatusOK, visible.Block(text))
	}
}

func wholeArgs(c echo.Context, a *action.Action) (string, error) {
	if !c.QueryParams().Has("name") {
		return readableJSON(a.Revision.ShownArgs()), nil
	}
	members, err := exactjson.Members(a.Revision.ShownArgs())
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(members, func(m exactjson.Member) bool { return m.Name == c.QueryParam("name") })
	if i < 0 {
		return "", errNoPage()
	}
	return readable(members[i].Value), nil
}

func wholePreview(_ echo.Context, a *action.Action) (string, error) {
	return web.PreviewText(a.Revision.Preview), nil
}

func wholePlan(_ echo.Context, a *action.Action) (string, error) { return a.Revision.Plan, nil }

func (in *Inbox) wholeOutput(c echo.Context, a *action.Action) (string, error) {
	output, err := in.Gate.Output(c.Request().Context(), Who(c), a.ID)
	return string(output), err
}
