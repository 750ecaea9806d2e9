package inbox

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/memory"
	"github.com/yesonce/yesonce/internal/server"
)

const (
	maxFormBytes = 1 << 20
	// scriptHeader marks a request of the page's script, which wants JSON for an error and never a redirect.
	scriptHeader = "X-Yesonce-Script"
)

var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"X-Frame-Options":              "DENY",
	"X-Content-Type-Options":       "nosniff",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
	// Under no-referrer a browser sends "Origin: null" with a form, which looks like another site.
	"Referrer-Policy": "same-origin",
}

// Request is one request of a browser.
type Request struct {
	echo.Context
	*Inbox
	Who action.Principal // zero on a public route

	ctx   context.Context
	pulse *action.Pulse // once it has been read
}

// Handler answers a request. An error that it returns becomes an error page.
type Handler func(*Request) error

func (r *Request) fromScript() bool { return r.Request().Header.Get(scriptHeader) != "" }

// route is behind every page and form: it sets the headers, refuses other sites' forms and turns errors into pages.
func (in *Inbox) route(method, path string, handle Handler) {
	in.echo.Add(method, path, func(c echo.Context) error {
		for name, value := range securityHeaders {
			c.Response().Header().Set(name, value)
		}
		r := &Request{Context: c, Inbox: in, ctx: c.Request().Context()}
		err := in.checkOrigin(c.Request())
		if err == nil {
			err = handle(r)
		}
		if err != nil {
			return r.fail(err)
		}
		return nil
	})
}

func (in *Inbox) checkOrigin(r *http.Request) error {
	if in.origins.Check(r) == nil {
		return nil
	}
	// A proxy may rewrite Host, so the public address counts as our own too.
	if public, err := url.Parse(in.PublicURL()); err == nil && r.Header.Get("Origin") == public.Scheme+"://"+public.Host {
		return nil
	}
	return action.Errorf(action.CodeForbidden, "This form came from another site, so nothing was changed.").
		Then("Open the inbox and try again there.")
}

func withSession(roles []action.Role, next Handler) Handler {
	return func(r *Request) error {
		who, err := r.session()
		if action.CodeOf(err) == action.CodeUnauthenticated && !r.fromScript() {
			// A stream that connects again cannot show a page, so it is told to leave for one.
			if r.Request().Header.Get("Accept") == eventStreamType {
				r.Response().Header().Set("Content-Type", eventStreamType)
				r.sendEvent("signed-out", struct{}{})
				return nil
			}
			return r.Redirect(http.StatusSeeOther, loginPathFor(r.Request()))
		}
		if err != nil {
			return err
		}
		r.Who = who
		if !who.IsPerson() || len(roles) > 0 && !slices.Contains(roles, who.Role) {
			return action.Errorf(action.CodeForbidden, "You are signed in as %s, whose role is %s. That role may not do this.", who.Name, who.Role).
				Then("Ask an admin if you need another role.")
		}
		return next(r)
	}
}

func (r *Request) session() (action.Principal, error) { return server.From(r.ctx).Who() }

// permitted has the gate check the role, and record a refusal.
func permitted(op action.Op, next Handler) Handler {
	return func(r *Request) error {
		if err := r.Gate.Permit(r.ctx, r.Who, op); err != nil {
			return err
		}
		return next(r)
	}
}

// loginPathFor leads to the sign-in page and from there back to the page that was wanted, or that held the form.
func loginPathFor(r *http.Request) string {
	wanted := r.URL.RequestURI()
	if r.Method != http.MethodGet {
		wanted = referringPath(r)
	}
	if wanted == "/" {
		return "/login"
	}
	return "/login?next=" + url.QueryEscape(wanted)
}

func referringPath(r *http.Request) string {
	referrer, err := url.Parse(r.Referer())
	if err != nil {
		return "/"
	}
	return LocalPath(referrer.RequestURI())
}

// LocalPath returns path if a redirect to it stays on this site, and otherwise "/".
func LocalPath(path string) string {
	if _, err := url.Parse(path); err != nil || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, `\`) {
		return "/"
	}
	return path
}

// withForm reads a posted form first, because echo would treat one that is cut or malformed as empty.
func withForm(limit int64, next Handler) Handler {
	return func(r *Request) error {
		r.Request().Body = http.MaxBytesReader(r.Response(), r.Request().Body, limit)
		err := r.Request().ParseForm()
		if errors.Is(err, memory.ErrBusy) {
			return action.Errorf(action.CodeUnavailable, "%v", err).Then("Nothing was changed. Send the form again in a moment.")
		}
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return action.Errorf(action.CodeTooLarge, "The form is larger than %d MiB, so nothing was changed.", limit>>20).
				Then("Go back and shorten it.")
		}
		if err != nil {
			return action.Errorf(action.CodeInvalidRequest, "The request could not be read: %v.", err).Then("Go back and try again.")
		}
		return next(r)
	}
}
