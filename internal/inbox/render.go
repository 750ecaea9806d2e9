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

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/web"
)

const (
	noticeCookie   = "yesonce_notice"
	maxNoticeBytes = 2000 // browsers drop a cookie of more than 4 KiB
)

func init() {
	register(func(in *Inbox) {
		in.Public(http.MethodGet, "/static/:name", serveAsset)
		in.Public(echo.RouteNotFound, "/*", func(echo.Context) error { return errNoPage() })
	})
}

func errNoPage() error {
	return action.Errorf(action.CodeNotFound, "There is no page at this address.").Then("Check the link, or search the history.")
}

func serveAsset(c echo.Context) error {
	asset, found := web.FindAsset(c.Param("name"))
	if !found {
		return errNoPage()
	}
	if c.QueryParam("v") == asset.Version {
		c.Response().Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	return c.Blob(http.StatusOK, mime.TypeByExtension(path.Ext(c.Param("name"))), asset.Body)
}

// Render answers with body inside the layout. The body needs one h1, which web.PageHead makes.
func (in *Inbox) Render(c echo.Context, status int, title string, body templ.Component) error {
	frame := web.Frame{Title: title, Who: Who(c), Notice: takeNotice(c)}
	if frame.Who.SeesAll() {
		frame.Nav = in.links(c)
		frame.Banners = in.banners(c)
		// The count is an ornament: a page, above all an error page, is shown without it.
		if counts, err := in.counts(c); err == nil {
			frame.Waiting = needingPeople(counts)
		}
	}
	var page bytes.Buffer
	if err := web.Layout(frame, body).Render(c.Request().Context(), &page); err != nil {
		return fmt.Errorf("render %s: %w", title, err)
	}
	return c.HTMLBlob(status, page.Bytes())
}

// counts reads the size of the queue once for a request.
func (in *Inbox) counts(c echo.Context) (map[action.State]int, error) {
	const key = "counts"
	if counts, read := c.Get(key).(map[action.State]int); read {
		return counts, nil
	}
	counts, err := in.Gate.Count(c.Request().Context(), Who(c))
	if err == nil {
		c.Set(key, counts)
	}
	return counts, err
}

func needingPeople(counts map[action.State]int) int {
	return counts[action.Pending] + counts[action.Uncertain]
}

func (in *Inbox) links(c echo.Context) []web.Link {
	var links []web.Link
	here := c.Request().URL.Path
	for _, entry := range in.nav {
		if hasRole(Who(c), entry.Roles) {
			current := here == entry.Path || strings.HasPrefix(here, entry.Path+"/")
			links = append(links, web.Link{Label: entry.Label, Path: entry.Path, Current: current})
		}
	}
	return links
}

func (in *Inbox) banners(c echo.Context) []web.Message {
	var banners []web.Message
	pauses, err := in.Gate.Pauses(c.Request().Context(), Who(c))
	if err != nil {
		banners = append(banners, web.Message{Tone: web.Warn, Text: "Whether dispatch is paused could not be read."})
	}
	for _, pause := range pauses {
		text := fmt.Sprintf("%s paused dispatch for %s at %s. Accepted actions wait, and nothing is lost.",
			web.Actor(pause.By), cmp.Or(pause.Agent, "every agent"), web.Stamp(pause.At))
		banners = append(banners, web.Message{Tone: web.Warn, Text: text})
	}
	if Who(c).Role == action.RoleAdmin && in.Health != nil {
		for _, problem := range in.Health.List() {
			banners = append(banners, web.Message{Tone: web.Bad, Text: problem.Source + ": " + web.Clip(problem.Text, 400)})
		}
	}
	return banners
}

// Redirect answers a form: it leads to a path on this site, which shows text once.
func (in *Inbox) Redirect(c echo.Context, path string, tone web.Tone, text string) error {
	value := base64.RawURLEncoding.EncodeToString([]byte(string(tone) + " " + web.Clip(text, maxNoticeBytes)))
	setNotice(c, value, 60)
	return c.Redirect(http.StatusSeeOther, LocalPath(path))
}

func setNotice(c echo.Context, value string, seconds int) {
	c.SetCookie(&http.Cookie{
		Name: noticeCookie, Value: value, Path: "/", MaxAge: seconds,
		HttpOnly: true, Secure: c.Scheme() == "https", SameSite: http.SameSiteLaxMode,
	})
}

func takeNotice(c echo.Context) web.Message {
	cookie, err := c.Cookie(noticeCookie)
	if err != nil || fromScript(c) {
		return web.Message{}
	}
	setNotice(c, "", -1)
	decoded, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil {
		return web.Message{}
	}
	tone, text, _ := strings.Cut(string(decoded), " ")
	return web.Message{Tone: web.Tone(tone), Text: text}
}

// Fail answers with an error page. Only a refusal's words are shown; any other error goes to the log.
func (in *Inbox) Fail(c echo.Context, err error) error {
	if c.Request().Context().Err() != nil {
		return nil //nolint:nilerr // the browser has gone, so there is nobody to tell
	}
	refusal := in.refusalOf(c, err)
	status, heading := describe(refusal.Code)
	switch {
	case c.Response().Committed:
		return nil
	case fromScript(c):
		return c.JSON(status, web.Message{Tone: web.Bad, Text: explain(refusal, Who(c))})
	default:
		return in.Render(c, status, heading, web.ErrorPage(heading, refusal.Detail, refusal.Next))
	}
}

func (in *Inbox) refusalOf(c echo.Context, err error) *action.Error {
	if refusal, ok := errors.AsType[*action.Error](err); ok {
		return refusal
	}
	in.Log.ErrorContext(c.Request().Context(), "a page failed", "route", c.Path(), "error", err)
	return action.Errorf(action.CodeUnavailable, "The gate could not finish this request; its log says why.").
		Then("Reload in a moment. Deciding again is safe: it never runs an action twice.")
}

func describe(code action.Code) (status int, heading string) {
	switch code {
	case action.CodeUnauthenticated:
		return http.StatusUnauthorized, "Not signed in"
	case action.CodeForbidden:
		return http.StatusForbidden, "Not allowed"
	case action.CodeNotFound:
		return http.StatusNotFound, "Not found"
	case action.CodeStaleDigest, action.CodeWrongState, action.CodeAlreadyClaimed:
		return http.StatusConflict, "That has changed"
	case action.CodeTooLarge:
		return http.StatusRequestEntityTooLarge, "Too large"
	case action.CodeInvalidArgs, action.CodeUnknownTool, action.CodeKeyReused:
		return http.StatusUnprocessableEntity, "That cannot be used"
	case action.CodeTooManyOpen:
		return http.StatusTooManyRequests, "Too many"
	case action.CodeUnavailable:
		return http.StatusServiceUnavailable, "Something went wrong"
	default:
		return http.StatusBadRequest, "That did not work"
	}
}
