package httpapi

import (
	"net/http"
	"strings"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/server/wire"
)

func (a *API) mountQueries() {
	a.route(http.MethodGet, "/v1/actions", a.list, "state", "tool", "agent", "team", "target", "q", "limit", "cursor")
	a.route(http.MethodGet, "/v1/actions/:id", a.get, "wait")
	a.route(http.MethodGet, "/v1/actions/:id/output", a.output)
	a.route(http.MethodGet, "/v1/actions/:id/events", a.events)
	a.route(http.MethodGet, "/v1/happened", a.happenedByName, "key", "target")
	a.route(http.MethodPost, "/v1/happened", a.happenedByContent)
	a.route(http.MethodGet, "/v1/events", a.feed, "after", "limit", "wait")
	a.route(http.MethodGet, "/v1/tools", a.tools, "q")
}

func (a *API) list(r *request) error {
	limit, err := r.limit()
	if err != nil {
		return err
	}
	states, err := parseStates(r.query["state"])
	if err != nil {
		return err
	}
	page, err := a.Gate.List(r, r.who, action.Filter{
		States: states, Tool: r.query.Get("tool"), Agent: r.query.Get("agent"), Target: r.query.Get("target"),
		Teams: action.OnlyTeam(r.query.Get("team")), Query: r.query.Get("q"), Limit: limit, Cursor: r.query.Get("cursor"),
	})
	if err != nil {
		return err
	}
	return r.answer(http.StatusOK, api.ActionPage{
		Actions: wire.ActionsFor(r.who, page.Actions, a.PublicURL()), Truncated: page.Truncated, Cursor: page.Cursor,
	})
}

// parseStates reads state=a,b as well as state=a&state=b.
func parseStates(values []string) ([]action.State, error) {
	var states []action.State
	for name := range strings.FieldsFuncSeq(strings.Join(values, ","), func(r rune) bool { return r == ',' }) {
		if !action.State(name).Valid() {
			return nil, invalid("state is %s; it takes any of %v.", quote(name), action.ShownStates)
		}
		states = append(states, action.State(name))
	}
	return states, nil
}

func (a *API) get(r *request) error {
	return r.answerAction(a.Gate.Wait(r, r.who, r.id, r.wait))
}

func (a *API) events(r *request) error {
	events, err := a.Gate.Events(r, r.who, r.id)
	if err != nil {
		return err
	}
	return r.answer(http.StatusOK, api.EventList{Events: wire.Events(events)})
}

func (a *API) happenedByName(r *request) error {
	key, target := r.query.Get("key"), r.query.Get("target")
	switch {
	case (key == "") == (target == ""):
		return invalid("Give either key or target.").Then("To ask by content, POST tool and args to /v1/happened.")
	case key != "":
		return r.answerHappened(a.Gate.HappenedByKey(r, r.who, key))
	default:
		return r.answerHappened(a.Gate.HappenedByTarget(r, r.who, target))
	}
}

func (a *API) happenedByContent(r *request) error {
	body, err := decode[api.Question](r, strictly)
	if err != nil {
		return err
	}
	return r.answerHappened(a.Gate.HappenedByContent(r, r.who, body.Tool, body.Args))
}

func (r *request) answerHappened(answer action.Answer, err error) error {
	if err != nil {
		return err
	}
	return r.answer(http.StatusOK, wire.Answer(r.who, answer, r.api.PublicURL()))
}

func (a *API) feed(r *request) error {
	limit, err := r.limit()
	if err != nil {
		return err
	}
	page, err := a.Gate.Feed(r, r.who, r.query.Get("after"), limit, r.wait)
	if err != nil {
		return err
	}
	return r.answer(http.StatusOK, api.EventPage{Events: wire.Events(page.Events), Truncated: page.Truncated, Cursor: page.Cursor})
}

func (a *API) tools(r *request) error {
	tools := a.Gate.Tools(r.who, r.query.Get("q"))
	list := api.ToolList{Tools: make([]api.Tool, len(tools))}
	for i, t := range tools {
		list.Tools[i] = api.Tool{
			Name: t.Name, Description: t.Description, Input: t.Input, Guarantee: string(t.Guarantee),
			HasPreview: t.HasPreview, Timeout: t.Timeout.Seconds(), Run: wire.Run(t.Caller),
		}
	}
	return r.answer(http.StatusOK, list)
}
