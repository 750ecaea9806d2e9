package inbox

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/web"
)

// maxEditBytes leaves room for the largest arguments, each byte of which a form may write as three.
const maxEditBytes = 4 * action.MaxArgsBytes

func init() {
	register(func(in *Inbox) {
		in.SignedIn(http.MethodGet, "/actions/:id/edit", in.showEdit, action.RoleReviewer, action.RoleAdmin)
		in.route(http.MethodPost, "/actions/:id/edit", in.withSession(nil, in.withForm(maxEditBytes, in.saveEdit)))
	})
}

func (in *Inbox) showEdit(c echo.Context) error {
	a, err := in.requestedAction(c)
	if err != nil {
		return err
	}
	if a.State != action.Pending {
		return in.renderAction(c, http.StatusConflict, a, "Only a pending action can be edited.")
	}
	form, err := newEditForm(&a.Revision, in.schemaOf(a))
	if err != nil {
		return err
	}
	view := web.EditView{Action: a, Digest: a.Revision.Digest, Fields: form.fields}
	if c.QueryParam("raw") == "true" || len(form.fields) == 0 {
		view.Raw, view.JSON, view.Fields = true, readableJSON(a.Revision.ShownArgs()), nil
	}
	return in.Render(c, http.StatusOK, "Edit", web.EditPage(view))
}

func (in *Inbox) saveEdit(c echo.Context) error {
	ctx, who := c.Request().Context(), Who(c)
	if err := in.Gate.Permit(ctx, who, gate.OpEdit, c.Param("id")); err != nil {
		return err
	}
	a, err := in.requestedAction(c)
	if err != nil {
		return err
	}
	view, args, err := in.readEdit(c, a)
	if err == nil && posted(c, "digest") != a.Revision.Digest {
		err = errChanged(a)
	}
	if err == nil && exactjson.Equal(args, a.Revision.ShownArgs()) {
		return in.Redirect(c, web.ActionPath(a.ID), web.Info, "You changed nothing, so it is as it was.")
	}
	if err == nil {
		_, err = in.Gate.Edit(ctx, who, a.ID, posted(c, "digest"), args)
	}
	if err != nil {
		return in.editRefused(c, view, err)
	}
	return in.Redirect(c, web.ActionPath(a.ID), web.Good, "Saved as a new revision. Nothing has run: it still needs its accept.")
}

// readEdit returns the arguments that the form asks for, and the form as it was filled in.
func (in *Inbox) readEdit(c echo.Context, a *action.Action) (web.EditView, []byte, error) {
	if c.Request().PostForm.Has("args") {
		text := lineFeeds(posted(c, "args"))
		args, err := rawArgs(a.Revision.ShownArgs(), text)
		return web.EditView{Action: a, Raw: true, JSON: text}, args, err
	}
	form, err := newEditForm(&a.Revision, in.schemaOf(a))
	if err != nil {
		return web.EditView{}, nil, err
	}
	args, err := form.apply(c.Request().PostForm)
	return web.EditView{Action: a, Fields: form.fields}, args, err
}

// editRefused shows the form again with all that was typed.
func (in *Inbox) editRefused(c echo.Context, view web.EditView, err error) error {
	refusal, ok := errors.AsType[*action.Error](err)
	if !ok {
		return err
	}
	view.Digest, view.Problem = posted(c, "digest"), "Nothing was saved. "+refusal.Detail
	switch refusal.Code {
	case action.CodeWrongState:
		return in.refused(c, err)
	case action.CodeStaleDigest:
		// The form keeps its old digest, so that saving again cannot undo a change that the person has not seen.
		view.Problem = "Nothing was saved: the action changed while you edited it. Copy what you need, go back to the action and read it again."
	}
	status, _ := describe(refusal.Code)
	return in.Render(c, status, "Edit", web.EditPage(view))
}
