package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// ChangesetSubmission asks for several writes that get one yes and run in order.
type ChangesetSubmission struct {
	// Key names the intent, such as "offboard-customer-17". Keep it the same on every retry.
	Key    string `json:"key,omitempty"`
	Title  string `json:"title,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Steps holds 2 to 100 writes, for tools that the gate runs.
	Steps []Step `json:"steps"`
	Again bool   `json:"again,omitempty"`

	// Wait is how long SubmitChangeset holds on for the changeset to end or become uncertain.
	Wait time.Duration `json:"-"`
}

// Step is one write of a ChangesetSubmission.
type Step struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args,omitempty"`
}

// Changeset is several actions that get one yes and run in order. It is no transaction: Next says which steps took effect.
type Changeset struct {
	ID     string `json:"id"`
	Key    string `json:"key"`
	Agent  string `json:"agent"`
	Team   string `json:"team"`
	Title  string `json:"title"` // the agent's own words
	Reason string `json:"reason"`
	// Effect sums up the steps in one line. EffectCut says that it leaves something out.
	Effect    string `json:"effect"`
	EffectCut bool   `json:"effect_cut"`

	State    State    `json:"state"`
	Happened Happened `json:"happened"`
	Digest   string   `json:"digest"`
	Revision int      `json:"revision"` // grows whenever the digest changes
	Policy   Policy   `json:"policy"`
	Steps    []Action `json:"steps"`

	URL       string    `json:"url"`
	Next      string    `json:"next"`
	CreatedAt time.Time `json:"created_at"`

	// Replayed is set by the client when a submit found an existing changeset and made none.
	Replayed bool `json:"-"`
}

// IsChangesetID reports whether id is that of a changeset, and not of an action.
func IsChangesetID(id string) bool { return strings.HasPrefix(id, "chg_") }

// NeedsAgent reports whether a wait is over: the changeset has ended, or a step is uncertain.
func (c *Changeset) NeedsAgent() bool { return c.State.Ended() || c.State == Uncertain }

// SubmitChangeset asks for all the steps or none, and waits up to s.Wait. A wait that runs out is no error: look at the State.
// If the submit worked and the wait failed, the changeset comes back together with the error.
func (c *Client) SubmitChangeset(ctx context.Context, s ChangesetSubmission) (*Changeset, error) {
	if err := (Submission{Key: s.Key}).check(); err != nil {
		return nil, err
	}
	for i, step := range s.Steps {
		if err := checkJSON(fmt.Sprintf("steps[%d].args", i), step.Args); err != nil {
			return nil, err
		}
	}
	waitUntil := time.Now().Add(s.Wait)
	submitted, err := c.fetchChangeset(ctx, call{method: http.MethodPost, path: "/v1/changesets", body: s})
	if err != nil || s.Wait <= 0 || submitted.NeedsAgent() {
		return submitted, err
	}
	latest, err := c.WaitChangeset(ctx, submitted.ID, time.Until(waitUntil))
	if err != nil {
		return submitted, err
	}
	latest.Replayed = submitted.Replayed
	return latest, nil
}

// GetChangeset returns a changeset as it is now.
func (c *Client) GetChangeset(ctx context.Context, id string) (*Changeset, error) {
	return c.WaitChangeset(ctx, id, 0)
}

// WaitChangeset is Wait for a changeset.
func (c *Client) WaitChangeset(ctx context.Context, id string, limit time.Duration) (*Changeset, error) {
	return poll(ctx, limit, (*Changeset).NeedsAgent, func(waitUntil time.Time) (*Changeset, error) {
		return c.fetchChangeset(ctx, call{method: http.MethodGet, path: changesetPath(id, ""), waitUntil: waitUntil})
	})
}

// AcceptChangeset says yes to every step of the changeset with this digest.
func (c *Client) AcceptChangeset(ctx context.Context, id, digest, note string) (*Changeset, error) {
	return c.changeChangeset(ctx, id, "/accept", Acceptance{Digest: digest, Note: note})
}

// RejectChangeset ends the steps that have not started.
func (c *Client) RejectChangeset(ctx context.Context, id, reason string, mayRetry bool) (*Changeset, error) {
	return c.changeChangeset(ctx, id, "/reject", Rejection{Reason: reason, MayRetry: mayRetry})
}

// CancelChangeset withdraws the steps that have not started.
func (c *Client) CancelChangeset(ctx context.Context, id string) (*Changeset, error) {
	return c.changeChangeset(ctx, id, "/cancel", nil)
}

// EraseChangeset removes the content of every step of an ended changeset. It needs an admin's token.
func (c *Client) EraseChangeset(ctx context.Context, id string) (*Changeset, error) {
	return c.changeChangeset(ctx, id, "/erase", nil)
}

func (c *Client) changeChangeset(ctx context.Context, id, verb string, body any) (*Changeset, error) {
	return c.fetchChangeset(ctx, call{method: http.MethodPost, path: changesetPath(id, verb), body: body})
}

func (c *Client) fetchChangeset(ctx context.Context, request call) (*Changeset, error) {
	found, status, err := fetchWithStatus[Changeset](ctx, c, request)
	if err != nil {
		return nil, err
	}
	if found.ID == "" || found.State == "" {
		return nil, fmt.Errorf("%s answered without a changeset; check the URL", c.url)
	}
	_, submits := request.body.(ChangesetSubmission)
	found.Replayed = submits && status == http.StatusOK
	return found, nil
}

func changesetPath(id, suffix string) string { return "/v1/changesets/" + url.PathEscape(id) + suffix }

func (s Step) withMarkers(v *verbatim) any {
	s.Args = v.hold(s.Args)
	return s
}

func (s ChangesetSubmission) withMarkers(v *verbatim) any {
	s.Steps = allMarked(s.Steps, v)
	return s
}

func (c Changeset) withMarkers(v *verbatim) any {
	c.Steps = allMarked(c.Steps, v)
	return c
}
