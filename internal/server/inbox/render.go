package inbox

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/server/wire"
	"github.com/yesonce/yesonce/web"
)

const (
	noticeCookie   = "yesonce_notice"
	maxNoticeBytes = 2000 // browsers drop a cookie of more than 4 KiB
	// aboutAction stands in the place of the tone in a notice that is only an action's id.
	aboutAction web.Tone = "action"
)

// showNoPage needs no session, but keeps the navigation and the account menu for someone who has one.
func (r *Request) showNoPage() error {
	if who, err := r.session(); err == nil {
		r.Who = who
	}
	return errNoPage()
}

func errNoPage() error {
	return action.Errorf(action.CodeNotFound, "There is no page at this address.").Then("Check the link, or search the history.")
}

func (r *Request) serveAsset() error {
	asset, found := web.Assets()[r.Param("name")]
	if !found {
		return errNoPage()
	}
	if r.Param("version") == web.AssetVersion() {
		r.Response().Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	return r.Blob(http.StatusOK, mime.TypeByExtension(path.Ext(r.Param("name"))), asset)
}

// Show answers with body inside the layout. The body needs one h1, which web.PageHead makes.
func (r *Request) Show(status int, title string, body templ.Component) error {
	frame := web.Frame{Title: title, Who: r.Who, Notice: r.takeNotice()}
	if frame.Who.IsPerson() {
		frame.Nav = r.links()
		// A page, above all an error page, is shown even if the database does not answer.
		pulse, err := r.readPulse()
		frame.Waiting, frame.Banners = pulse.Waiting(), r.bannersFor(r.ctx, frame.Who, pulse.Pauses)
		if err != nil {
			frame.Banners = templ.Join(web.Notice(web.Warn, "Whether dispatch is paused could not be read."), frame.Banners)
		}
	}
	var page bytes.Buffer
	if err := web.Layout(frame, body).Render(r.ctx, &page); err != nil {
		return fmt.Errorf("render %s: %w", title, err)
	}
	return r.HTMLBlob(status, page.Bytes())
}

// readPulse reads how the queue stands once for a request.
func (r *Request) readPulse() (action.Pulse, error) {
	if r.pulse != nil {
		return *r.pulse, nil
	}
	pulse, err := r.Gate.Pulse(r.ctx, r.Who)
	if err == nil {
		r.pulse = &pulse
	}
	return pulse, err
}

func (r *Request) links() []web.Link {
	links := []web.Link{
		{Label: "Inbox", Path: "/"}, {Label: "History", Path: "/history"}, {Label: "Rules", Path: "/rules"},
		{Label: "Grants", Path: web.GrantsPath}, {Label: "Insights", Path: "/insights", Secondary: true},
	}
	if r.Who.Role == action.RoleAdmin {
		links = append(links, web.Link{Label: "Admin", Path: "/admin"})
	}
	here := r.Request().URL.Path
	for i, link := range links {
		links[i].Current = here == link.Path || strings.HasPrefix(here, link.Path+"/")
	}
	return links
}

// leadTo answers a form: it leads to a path on this site, which shows text once.
func (r *Request) leadTo(path string, tone web.Tone, text string) error {
	value := base64.RawURLEncoding.EncodeToString([]byte(string(tone) + " " + web.Clip(text, maxNoticeBytes)))
	r.setPrivateCookie(noticeCookie, "/", value, time.Minute)
	return r.Redirect(http.StatusSeeOther, LocalPath(path))
}

func (r *Request) takeNotice() web.Message {
	cookie, err := r.Cookie(noticeCookie)
	if err != nil || r.fromScript() {
		return web.Message{}
	}
	r.setPrivateCookie(noticeCookie, "/", "", -time.Second)
	decoded, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil {
		return web.Message{}
	}
	tone, text, _ := strings.Cut(string(decoded), " ")
	if web.Tone(tone) != aboutAction {
		return web.Message{Tone: web.Tone(tone), Text: text}
	}
	if r.Who.IsPerson() {
		if a, err := r.Gate.Get(r.ctx, r.Who, text); err == nil {
			return confirmation(a, r.Who)
		}
	}
	return web.Message{}
}

// fail answers with an error page. Only a refusal's words are shown; any other error goes to the log.
func (r *Request) fail(err error) error {
	if r.ctx.Err() != nil {
		return nil //nolint:nilerr // the browser has gone, so there is nobody to tell
	}
	refusal := r.refusalOf(err)
	status := wire.Status(refusal.Code)
	heading := cmp.Or(headings[status], "That did not work")
	switch {
	case r.Response().Committed:
		return nil
	case r.fromScript():
		return r.JSON(status, web.Message{Tone: web.Bad, Text: explain(refusal, r.Who)})
	default:
		return r.Show(status, heading, web.ErrorPage(heading, refusal.Detail, refusal.Next))
	}
}

func (r *Request) refusalOf(err error) *action.Error {
	if refusal, ok := errors.AsType[*action.Error](err); ok {
		return refusal
	}
	r.Log.ErrorContext(r.ctx, "a page failed", "route", r.Path(), "error", err)
	return action.Errorf(action.CodeUnavailable, "The gate could not finish this request; its log says why.").
		Then("Reload in a moment. Deciding again is safe: it never runs an action twice.")
}

var headings = map[int]string{
	http.StatusUnauthorized:          "Not signed in",
	http.StatusForbidden:             "Not allowed",
	http.StatusNotFound:              "Not found",
	http.StatusConflict:              "That has changed",
	http.StatusRequestEntityTooLarge: "Too large",
	http.StatusUnprocessableEntity:   "That cannot be used",
	http.StatusTooManyRequests:       "Too many",
	http.StatusServiceUnavailable:    "Something went wrong",
}
