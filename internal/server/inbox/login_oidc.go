package inbox

import (
	"net/http"
	"net/url"
	"time"

	"github.com/yesonce/yesonce/internal/auth"
)

const (
	oidcPath     = "/login/oidc"
	flowCookie   = "yesonce_oidc"
	flowLifetime = 10 * time.Minute
	// A longer path is dropped, or the browser would drop the whole cookie.
	maxFlowNext = 1000
)

func (r *Request) beginOIDC() error {
	provider := r.Auth.Provider()
	if provider == nil {
		return errNoPage()
	}
	next := LocalPath(r.QueryParam("next"))
	page, flow, err := provider.Begin(r.ctx, r.PublicURL())
	if err != nil {
		return r.refuseSignIn(next, err)
	}
	kept := url.Values{"state": {flow.State}, "nonce": {flow.Nonce}, "verifier": {flow.Verifier}}
	if len(next) <= maxFlowNext {
		kept.Set("next", next)
	}
	r.setPrivateCookie(flowCookie, oidcPath, kept.Encode(), flowLifetime)
	return r.Redirect(http.StatusSeeOther, page)
}

func (r *Request) finishOIDC() error {
	provider := r.Auth.Provider()
	if provider == nil {
		return errNoPage()
	}
	var kept url.Values
	if cookie, err := r.Cookie(flowCookie); err == nil {
		kept, _ = url.ParseQuery(cookie.Value) // a damaged cookie fails the check of its state
	}
	r.setPrivateCookie(flowCookie, oidcPath, "", -time.Second)
	opened, err := r.Auth.SignInWithProvider(r.ctx, provider, auth.Callback{
		Flow:  auth.Flow{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")},
		State: r.QueryParam("state"), Code: r.QueryParam("code"), Error: r.QueryParam("error"), PublicURL: r.PublicURL(),
	}, r.RealIP())
	return r.finishSignIn(LocalPath(kept.Get("next")), opened, err)
}
