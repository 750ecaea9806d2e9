// Package inbox owns the web front end: it decodes a browser's request, calls the gate, and renders a page of web.
package inbox

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/auth"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/health"
	"github.com/yesonce/yesonce/internal/rules"
	"github.com/yesonce/yesonce/internal/upstream/oauth"
	"github.com/yesonce/yesonce/web"
)

// Options are what the pages need.
type Options struct {
	Gate      *gate.Gate
	Auth      *auth.Service
	Health    *health.Board
	PublicURL func() string
	Log       *slog.Logger
}

// Inbox is the set of pages. Other features are added to it before the server starts.
type Inbox struct {
	Options

	// Panel makes a section for above an action's arguments, which may be empty. It may be nil.
	Panel func(r *Request, a *action.Action) (templ.Component, error)
	// Duplicates gives the ids of each set of proposals for one rule, among a page of pending actions. It may be nil.
	Duplicates func(ctx context.Context, pending []*action.Action) ([][]string, error)

	echo        *echo.Echo
	origins     *http.CrossOriginProtection
	library     *rules.Library // nil unless it is mounted
	connections *oauth.Manager // nil unless they are mounted
}

// Mount adds the pages of the gate itself to e.
func Mount(e *echo.Echo, options Options) *Inbox {
	options.Log = cmp.Or(options.Log, slog.Default())
	in := &Inbox{Options: options, echo: e, origins: http.NewCrossOriginProtection()}

	in.Public(echo.RouteNotFound, "/*", (*Request).showNoPage)
	in.Public(http.MethodGet, "/static/:version/:name", (*Request).serveAsset)
	in.Public(http.MethodGet, "/login", (*Request).showLogin)
	in.Public(http.MethodHead, "/login", (*Request).showLogin)
	in.Public(http.MethodPost, "/login", (*Request).postLogin)
	in.Public(http.MethodPost, "/logout", (*Request).logout)
	in.Public(http.MethodGet, oidcPath, (*Request).beginOIDC)
	in.Public(http.MethodGet, auth.CallbackPath, (*Request).finishOIDC)

	in.Page("/", (*Request).showQueue)
	in.Page("/live", (*Request).stream)
	in.Page("/live/statuses", (*Request).showStatuses)
	in.Page("/history", (*Request).showHistory)
	in.Page("/history.csv", (*Request).exportHistory)
	in.Page("/insights", (*Request).showInsights)
	in.form("/batch", (*Request).decideBatch)

	in.Page("/actions/:id", (*Request).showAction)
	for name, read := range wholeTexts {
		in.Page("/actions/:id/"+name, func(r *Request) error { return r.showWhole(name, read) })
	}
	for verb, decide := range decisions {
		in.form("/actions/:id/"+verb, deciding(decide))
	}
	in.form("/actions/:id/choose", (*Request).choose)
	in.Page("/actions/:id/edit", (*Request).showEdit, action.RoleReviewer, action.RoleAdmin)
	in.route(http.MethodPost, "/actions/:id/edit", withSession(nil, withForm(maxEditBytes, (*Request).saveEdit)))

	in.Page("/actions/:id/grant", (*Request).showGrantForm, action.RoleReviewer, action.RoleAdmin)
	in.form("/actions/:id/grant", (*Request).makeGrant)
	in.Page(web.GrantsPath, (*Request).showGrants)
	in.Page(web.GrantsPath+"/:id", (*Request).showGrant)
	in.form(web.GrantsPath+"/:id/revoke", (*Request).revokeGrant)

	in.Page(web.GapPath, (*Request).showGap)
	in.form(web.GapPath+"/answer", (*Request).answerGap)
	in.form(web.GapPath+"/close", (*Request).closeGap)

	in.Page("/admin", (*Request).showAdmin, action.RoleAdmin)
	in.Page("/admin/name", (*Request).showName, action.RoleAdmin)
	in.form("/admin/name", (*Request).updateName)
	in.form("/admin/teams", (*Request).setTeams)
	in.form("/admin/tokens", (*Request).createToken)
	in.form("/admin/tokens/revoke", (*Request).revokeToken)
	in.form("/admin/links", (*Request).createLink)
	in.form("/admin/revoke", (*Request).revokeName)
	in.form("/admin/restore", (*Request).restoreName)
	in.form("/admin/pause", (*Request).pause)
	in.form("/admin/resume", permitted(action.OpPause, (*Request).resume))
	return in
}

// Public adds a route that needs no session.
func (in *Inbox) Public(method, path string, handle Handler) {
	in.route(method, path, withForm(maxFormBytes, handle))
}

// Page adds a page for people with a session and, if roles are given, one of those roles.
func (in *Inbox) Page(path string, handle Handler, roles ...action.Role) {
	in.route(http.MethodGet, path, withSession(roles, withForm(maxFormBytes, handle)))
}

// form names no role: the gate or auth checks it, and records a refusal.
func (in *Inbox) form(path string, handle Handler) {
	in.route(http.MethodPost, path, withSession(nil, withForm(maxFormBytes, handle)))
}
