package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
)

// Get returns an action as it is now.
func (c *Client) Get(ctx context.Context, id string) (*Action, error) {
	return c.fetchAction(ctx, call{method: http.MethodGet, path: actionPath(id, "")})
}

// SubmitDraft puts a draft before policy and people.
func (c *Client) SubmitDraft(ctx context.Context, id string) (*Action, error) {
	return c.change(ctx, id, "/submit", nil)
}

// Cancel ends an action that has not started.
func (c *Client) Cancel(ctx context.Context, id string) (*Action, error) {
	return c.change(ctx, id, "/cancel", nil)
}

// Accept says yes to the revision with this digest.
func (c *Client) Accept(ctx context.Context, id, digest, note string) (*Action, error) {
	return c.change(ctx, id, "/accept", Acceptance{Digest: digest, Note: note})
}

// Reject ends an action. Unless mayRetry is set, its twins are rejected too for a while.
func (c *Client) Reject(ctx context.Context, id, reason string, mayRetry bool) (*Action, error) {
	return c.change(ctx, id, "/reject", Rejection{Reason: reason, MayRetry: mayRetry})
}

// Edit replaces the arguments of the revision with this digest. The new revision needs a new yes.
func (c *Client) Edit(ctx context.Context, id, digest string, args json.RawMessage) (*Action, error) {
	if err := checkJSON("args", args); err != nil {
		return nil, err
	}
	return c.change(ctx, id, "/edit", Edit{Digest: digest, Args: args})
}

// Resolve says whether an action with an unknown outcome took effect.
func (c *Client) Resolve(ctx context.Context, id string, resolution Resolution) (*Action, error) {
	return c.change(ctx, id, "/resolve", resolution)
}

// Claim takes the right to run an approved action once. Run the Args of the answer, which are unmasked, then Report.
func (c *Client) Claim(ctx context.Context, id string, claim Claim) (*Action, error) {
	return c.change(ctx, id, "/claim", claim)
}

// Report says how a claimed action ended.
func (c *Client) Report(ctx context.Context, id string, report Report) (*Action, error) {
	return c.change(ctx, id, "/report", report)
}

// Erase removes an ended action's content. It needs an admin's token.
func (c *Client) Erase(ctx context.Context, id string) (*Action, error) {
	return c.change(ctx, id, "/erase", nil)
}

// Output returns the whole output of an action.
func (c *Client) Output(ctx context.Context, id string) ([]byte, error) {
	answer, err := c.do(ctx, call{method: http.MethodGet, path: actionPath(id, "/output")})
	return answer.body, err
}

// Events returns the history of an action, oldest first.
func (c *Client) Events(ctx context.Context, id string) ([]Event, error) {
	list, err := fetch[EventList](ctx, c, call{method: http.MethodGet, path: actionPath(id, "/events")})
	if err != nil {
		return nil, err
	}
	return list.Events, nil
}

// change is safe to retry: the gate answers a repeat as a replay, or refuses it as a conflict.
func (c *Client) change(ctx context.Context, id, verb string, body any) (*Action, error) {
	return c.fetchAction(ctx, call{method: http.MethodPost, path: actionPath(id, verb), body: body})
}

// fetchAction keeps some other server's 200 from passing for the gate's.
func (c *Client) fetchAction(ctx context.Context, request call) (*Action, error) {
	a, status, err := fetchWithStatus[Action](ctx, c, request)
	if err != nil {
		return nil, err
	}
	if a.ID == "" || a.State == "" {
		return nil, fmt.Errorf("%s answered without an action; check the URL", c.url)
	}
	_, submits := request.body.(Submission)
	a.Replayed = submits && status == http.StatusOK
	return a, nil
}

func actionPath(id, suffix string) string { return "/v1/actions/" + url.PathEscape(id) + suffix }
