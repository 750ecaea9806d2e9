package inbox

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/auth"
	"github.com/yesonce/yesonce/internal/server/wire"
	"github.com/yesonce/yesonce/web"
)

func (r *Request) showLogin() error {
	next := LocalPath(r.QueryParam("next"))
	if code := r.QueryParam("code"); code != "" {
		return r.showLink(code, next)
	}
	if _, err := r.session(); err == nil {
		return r.Redirect(http.StatusSeeOther, next)
	}
	return r.renderLogin(http.StatusOK, web.Login{Next: next})
}

// showLink only offers a button, because mail scanners and chat previews open links too.
func (r *Request) showLink(code, next string) error {
	who, err := r.Auth.LinkHolder(r.ctx, code)
	if err != nil {
		return r.refuseSignIn(next, err)
	}
	return r.Show(http.StatusOK, "Sign in", web.LinkPage(web.SignInLink{Name: who.Name, Code: code, Nonce: rand.Text(), Next: next}))
}

// postLogin reads only the body, so that nobody gets used to putting a token in a URL.
func (r *Request) postLogin() error {
	next := LocalPath(r.FormValue("next"))
	if code := r.posted("code"); code != "" {
		opened, err := r.Auth.SignInWithLink(r.ctx, code, r.posted("nonce"), r.RealIP())
		return r.finishSignIn(next, opened, err)
	}
	opened, err := r.Auth.SignInWithToken(r.ctx, r.posted("token"), r.RealIP())
	return r.finishSignIn(next, opened, err)
}

func (r *Request) finishSignIn(next string, opened auth.SignIn, err error) error {
	if err != nil {
		return r.refuseSignIn(next, err)
	}
	r.setPrivateCookie(auth.SessionCookie, "/", opened.Cookie, opened.Lifetime)
	return r.Redirect(http.StatusSeeOther, next)
}

func (r *Request) refuseSignIn(next string, err error) error {
	page := web.Login{Next: next, Problem: err.Error()}
	if who, err := r.session(); err == nil {
		page.SignedIn = who.Name
	}
	if limit, ok := errors.AsType[*auth.LimitError](err); ok {
		r.Response().Header().Set("Retry-After", strconv.Itoa(limit.Seconds()))
		return r.renderLogin(http.StatusTooManyRequests, page)
	}
	refusal, ok := errors.AsType[*action.Error](err)
	if !ok {
		return err
	}
	page.Advice = refusal.Next
	return r.renderLogin(wire.Status(refusal.Code), page)
}

func (r *Request) renderLogin(status int, page web.Login) error {
	if provider := r.Auth.Provider(); provider != nil {
		page.Provider = provider.Label
	}
	return r.Show(status, "Sign in", web.LoginPage(page))
}

func (r *Request) logout() error {
	if cookie, err := r.Cookie(auth.SessionCookie); err == nil {
		if err := r.Auth.SignOut(r.ctx, cookie.Value); err != nil {
			return err
		}
	}
	r.setPrivateCookie(auth.SessionCookie, "/", "", -time.Second)
	return r.leadTo("/login", web.Good, "You are signed out.")
}

// setPrivateCookie sets a cookie that no script reads and no other site's form sends. A negative lifetime removes it.
func (r *Request) setPrivateCookie(name, path, value string, lifetime time.Duration) {
	r.SetCookie(&http.Cookie{
		Name: name, Value: value, Path: path, MaxAge: int(lifetime.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(strings.ToLower(r.PublicURL()), "https:") || r.Scheme() == "https",
	})
}
