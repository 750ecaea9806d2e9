package httpapi

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/server"
	"github.com/yesonce/yesonce/internal/server/wire"
)

// request is one call of a route, and its context.
type request struct {
	*server.Request
	api      *API
	http     *http.Request
	response *echo.Response
	id       string // the path's :id
	who      action.Principal
	query    url.Values
	wait     time.Duration // how long the answer may be held
}

func (a *API) newRequest(c echo.Context) *request {
	return &request{Request: server.From(c.Request().Context()), api: a, http: c.Request(), response: c.Response(), id: c.Param("id")}
}

func (r *request) serve(handle handler, parameters []string) error {
	var err error
	if r.who, err = r.Who(); err != nil {
		return err
	}
	if r.http.URL.RawQuery != "" {
		if r.query, err = parseQuery(r.http.URL.RawQuery, parameters); err != nil {
			return err
		}
	}
	r.wait, err = parseWait(r.query.Get("wait"))
	if err := cmp.Or(r.checkKindOfID(), err); err != nil {
		return err
	}
	return handle(r)
}

// parseQuery refuses what it would otherwise drop: a misspelt filter must not widen an answer.
func parseQuery(raw string, known []string) (url.Values, error) {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return nil, invalid("The query cannot be read: %v. Percent-encode its values.", err)
	}
	for name, values := range query {
		switch {
		case !slices.Contains(known, name):
			return nil, invalid("Unknown query parameter %s. %s", quote(name), accepted(known))
		case len(values) > 1 && name != "state":
			return nil, invalid("The query parameter %s is given %d times; give it once.", name, len(values))
		case !utf8.ValidString(values[0]):
			return nil, invalid("The query parameter %s is not valid UTF-8.", name)
		}
	}
	return query, nil
}

func parseWait(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if inRange := seconds >= 0 && seconds <= action.MaxWait.Seconds(); err != nil || !inRange {
		return 0, invalid("wait is %s; it takes seconds, from 0 to %.0f.", quote(text), action.MaxWait.Seconds()).
			Then("Nothing was changed. To wait longer, ask again when a wait runs out.")
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

// limit returns the size of a page.
func (r *request) limit() (int, error) {
	text := r.query.Get("limit")
	if text == "" {
		return action.DefaultPageSize, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > action.MaxPageSize {
		return 0, invalid("limit is %s; it takes a whole number from 1 to %d.", quote(text), action.MaxPageSize).
			Then("Ask for a smaller page, and follow its cursor for more.")
	}
	return limit, nil
}

func invalid(format string, args ...any) *action.Error {
	return action.Errorf(action.CodeInvalidRequest, format, args...)
}

func accepted(names []string) string {
	if len(names) == 0 {
		return "This route takes none."
	}
	return "Accepted: " + strings.Join(names, ", ") + "."
}

// quote shows a caller's text in a message: escaped, and cut so that a huge name does not come back whole.
func quote(text string) string {
	const maxBytes = 100
	if len(text) > maxBytes {
		return strconv.Quote(strings.ToValidUTF8(text[:maxBytes], "")) + "…"
	}
	return strconv.Quote(text)
}

// answer sends a value of package api as JSON.
func (r *request) answer(status int, value any) error {
	r.SetContentType("application/json")
	// The status goes out with the first byte, so a value that cannot be encoded still gets a problem document.
	r.response.Status = status
	return api.Encode(r.response, value)
}

// answerAction sends the outcome of a call to the gate.
func (r *request) answerAction(a *action.Action, err error) error {
	if err != nil {
		return err
	}
	return r.answer(http.StatusOK, r.show(a))
}

// show returns an action as the asker may see it, or the changeset whose line it is.
func (r *request) show(a *action.Action) any {
	if a.Whole != nil {
		return wire.ChangesetFor(r.who, a.Whole, r.api.PublicURL())
	}
	return wire.ActionFor(r.who, a, r.api.PublicURL())
}

func (r *request) markReplayed() { r.response.Header().Set("Idempotent-Replayed", "true") }

func (r *request) answerBytes(contentType string, body []byte) error {
	r.SetContentType(contentType)
	_, err := r.response.Write(body)
	return err
}
