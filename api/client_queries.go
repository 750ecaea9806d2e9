package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// List returns one page of actions, newest first.
func (c *Client) List(ctx context.Context, filter Filter) (*ActionPage, error) {
	states := make([]string, len(filter.States))
	for i, state := range filter.States {
		states[i] = string(state)
	}
	return fetch[ActionPage](ctx, c, call{method: http.MethodGet, path: "/v1/actions", query: url.Values{
		"state": {strings.Join(states, ",")}, "tool": {filter.Tool}, "agent": {filter.Agent}, "team": {filter.Team}, "target": {filter.Target},
		"q": {filter.Query}, "limit": {limitParameter(filter.Limit)}, "cursor": {filter.Cursor},
	}})
}

// HappenedByKey says whether the action with this key took effect.
func (c *Client) HappenedByKey(ctx context.Context, key string) (*Answer, error) {
	return c.happened(ctx, call{method: http.MethodGet, query: url.Values{"key": {key}}})
}

// HappenedByTarget says whether any agent's action on this target took effect.
func (c *Client) HappenedByTarget(ctx context.Context, target string) (*Answer, error) {
	return c.happened(ctx, call{method: http.MethodGet, query: url.Values{"target": {target}}})
}

// HappenedByContent says whether any agent's action with this tool and equal arguments took effect.
func (c *Client) HappenedByContent(ctx context.Context, tool string, args json.RawMessage) (*Answer, error) {
	if err := checkJSON("args", args); err != nil {
		return nil, err
	}
	return c.happened(ctx, call{method: http.MethodPost, body: Question{Tool: tool, Args: args}})
}

func (c *Client) happened(ctx context.Context, request call) (*Answer, error) {
	request.path = "/v1/happened"
	answer, err := fetch[Answer](ctx, c, request)
	if err == nil && answer.Happened == "" {
		return nil, fmt.Errorf("%s answered without saying whether it happened; check the URL", c.url)
	}
	return answer, err
}

// Feed returns the events that follow the cursor after ("" for the first), and waits up to wait for there to be one.
// A limit of zero means the gate's default.
func (c *Client) Feed(ctx context.Context, after string, limit int, wait time.Duration) (*EventPage, error) {
	return poll(ctx, wait, func(page *EventPage) bool { return len(page.Events) > 0 }, func(waitUntil time.Time) (*EventPage, error) {
		query := url.Values{"after": {after}, "limit": {limitParameter(limit)}}
		page, err := fetch[EventPage](ctx, c, call{method: http.MethodGet, path: "/v1/events", query: query, waitUntil: waitUntil})
		if err == nil {
			after = page.Cursor
		}
		return page, err
	})
}

// Tools lists the tools that match query, or all for "".
func (c *Client) Tools(ctx context.Context, query string) ([]Tool, error) {
	list, err := fetch[ToolList](ctx, c, call{method: http.MethodGet, path: "/v1/tools", query: url.Values{"q": {query}}})
	if err != nil {
		return nil, err
	}
	return list.Tools, nil
}

// Pause holds back the approved actions of one agent, or of all for "". It needs an admin's token.
func (c *Client) Pause(ctx context.Context, agent string) (*PauseList, error) {
	return fetch[PauseList](ctx, c, call{method: http.MethodPost, path: "/v1/pause", body: PauseScope{Agent: agent}})
}

// Resume lifts the pause that Pause set with the same agent.
func (c *Client) Resume(ctx context.Context, agent string) (*PauseList, error) {
	return fetch[PauseList](ctx, c, call{method: http.MethodPost, path: "/v1/resume", body: PauseScope{Agent: agent}})
}

func limitParameter(limit int) string {
	if limit == 0 {
		return ""
	}
	return strconv.Itoa(limit)
}
