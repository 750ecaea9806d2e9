package inbox

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/server/wire"
	"github.com/yesonce/yesonce/internal/tool/schema"
	"github.com/yesonce/yesonce/web"
)

const (
	// maxEditBytes leaves room for the largest arguments, each byte of which a form may write as three.
	maxEditBytes = 4 * action.MaxArgsBytes
	// maxBaseBytes lets a form hold typed arguments twice: whole, and in its fields.
	maxBaseBytes = action.MaxArgsBytes / 2
)

func (r *Request) showEdit() error {
	a, err := r.requestedAction()
	if err != nil {
		return err
	}
	if refusal := a.Refusal(r.Who, action.OpEdit); refusal != nil {
		return r.renderAction(wire.Status(refusal.Code), a, refusal.Detail)
	}
	view := r.editView(a, &a.Revision, a.Revision.ShownArgs(), r.QueryParam("raw") == "true")
	return r.Show(http.StatusOK, "Edit", web.EditPage(view))
}

// editView shows args, which are those of shown or what a person has typed in their place, as fields or as JSON.
func (in *Inbox) editView(a *action.Action, shown *action.Revision, args []byte, raw bool) web.EditView {
	view := web.EditView{Action: a, Digest: shown.Digest}
	if !raw && !exactjson.Equal(args, shown.ShownArgs()) {
		view.Base = readableLine(args)
	}
	if !raw && len(view.Base) <= maxBaseBytes {
		view.Fields = newEditForm(shown, args, in.schemaOf(a)).fields
	}
	if len(view.Fields) == 0 {
		view.Raw, view.JSON, view.Base = true, readableJSON(args), ""
	}
	return view
}

func (r *Request) saveEdit() error {
	digest := r.posted("digest")
	if err := r.Gate.Permit(r.ctx, r.Who, action.OpEdit, r.Param("id")); err != nil {
		return err
	}
	a, err := r.requestedAction()
	if err != nil {
		return err
	}
	shown, err := r.shownRevision(a, digest)
	if err != nil {
		return err
	}
	view, args, err := r.readEdit(a, shown)
	switch {
	case err != nil:
		return r.editRefused(view, err)
	case r.posted("show") != "":
		view = r.editView(a, shown, args, r.posted("show") == "json")
		if view.Raw && r.posted("show") != "json" {
			view.Problem = "These arguments do not fit a form, so they stay as JSON."
		}
		return r.Show(http.StatusOK, "Edit", web.EditPage(view))
	case digest == a.Revision.Digest && exactjson.Equal(args, shown.ShownArgs()):
		return r.leadTo(web.ActionPath(a.ID), web.Info, "You changed nothing, so it is as it was.")
	}
	_, err = r.Gate.Edit(r.ctx, r.Who, a.ID, digest, args)
	if refusal, ok := errors.AsType[*action.Error](err); ok && refusal.Repeated {
		return r.leadTo(web.ActionPath(a.ID), web.Good, "Saved as a new revision.")
	}
	if err != nil {
		return r.editRefused(view, err)
	}
	return r.leadTo(web.ActionPath(a.ID), web.Good, "Saved as a new revision. Nothing has run: it still needs its accept.")
}

// shownRevision returns the revision that a form was made from, since only against that one does it say what was meant.
func (r *Request) shownRevision(a *action.Action, digest string) (*action.Revision, error) {
	if digest == a.Revision.Digest {
		return &a.Revision, nil
	}
	revisions, err := r.Gate.Revisions(r.ctx, r.Who, a.ID)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(revisions, func(earlier action.Revision) bool { return earlier.Digest == digest })
	if i < 0 {
		return nil, a.CheckDigest(digest)
	}
	return &revisions[i], nil
}

// readEdit returns the arguments that the form asks for, and the form as it was filled in.
func (r *Request) readEdit(a *action.Action, shown *action.Revision) (view web.EditView, args []byte, err error) {
	view, args = web.EditView{Action: a, Digest: shown.Digest, Base: r.posted("base")}, shown.ShownArgs()
	if r.Request().PostForm.Has("args") {
		view.Raw, view.JSON = true, lineFeeds(r.posted("args"))
		args, err = rawArgs(args, view.JSON)
		return view, args, err
	}
	if view.Base != "" {
		if args, err = rawArgs(args, view.Base); err != nil {
			return web.EditView{Action: a, Digest: shown.Digest, Raw: true, JSON: view.Base}, nil, err
		}
	}
	form := newEditForm(shown, args, r.schemaOf(a))
	args, err = form.apply(r.Request().PostForm)
	view.Fields = form.fields
	return view, args, err
}

// editRefused shows the form again with all that was typed. It keeps its old digest, so that saving again cannot undo
// a change that the person has not seen.
func (r *Request) editRefused(view web.EditView, err error) error {
	refusal, ok := errors.AsType[*action.Error](err)
	if !ok {
		return err
	}
	view.Problem = "Nothing was saved. " + refusal.Detail
	switch refusal.Code {
	case action.CodeInvalidArgs:
		for i, field := range view.Fields {
			view.Fields[i].Problem = cmp.Or(field.Problem, schema.FaultsOf(refusal.Detail, field.Name))
		}
	case action.CodeStaleDigest:
		view.Problem = "Nothing was saved: the action changed while you edited it. Copy what you need, go back to the action and read it again."
	}
	return r.Show(wire.Status(refusal.Code), "Edit", web.EditPage(view))
}
