package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
	"unicode/utf8"
)

// earlyAnswerPause keeps a wait from spinning on a gate that answers at once because it is shutting down.
const earlyAnswerPause = 250 * time.Millisecond

// Submit asks for a write, and waits up to s.Wait. A wait that runs out is no error: look at the action's State.
// If the submit worked and the wait failed, the action comes back together with the error.
//
// A join without a key is not sent again after a lost answer, because the gate could take it for a new intent.
func (c *Client) Submit(ctx context.Context, s Submission) (*Action, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	waitUntil := time.Now().Add(s.Wait)
	submitted, err := c.fetchAction(ctx, call{method: http.MethodPost, path: "/v1/actions", body: s, unrepeatable: s.Key == ""})
	if err != nil || s.Wait <= 0 || submitted.State == Draft || submitted.NeedsAgent() {
		return submitted, err
	}
	// Waiting by id spares a retry from sending the arguments again, and leaves the caller the id if the gate goes away.
	latest, err := c.Wait(ctx, submitted.ID, time.Until(waitUntil))
	if err != nil {
		return submitted, err
	}
	latest.Replayed = submitted.Replayed
	return latest, nil
}

// Batch submits up to 100 actions. Each succeeds or fails by itself.
func (c *Client) Batch(ctx context.Context, submissions []Submission) ([]BatchResult, error) {
	request := call{method: http.MethodPost, path: "/v1/batch", body: batchRequest{Actions: submissions}}
	for i, s := range submissions {
		if err := s.check(); err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
		request.unrepeatable = request.unrepeatable || s.Key == ""
	}
	batch, err := fetch[BatchResults](ctx, c, request)
	if err != nil {
		return nil, err
	}
	for _, result := range batch.Results {
		if result.Action != nil {
			result.Action.Replayed = result.Status == http.StatusOK
		}
	}
	return batch.Results, nil
}

// Wait returns the action as soon as its agent has something to do (see Action.NeedsAgent), or as it is after limit.
// It outlasts a restart of the gate, and limit may be of any length.
func (c *Client) Wait(ctx context.Context, id string, limit time.Duration) (*Action, error) {
	return poll(ctx, limit, (*Action).NeedsAgent, func(waitUntil time.Time) (*Action, error) {
		return c.fetchAction(ctx, call{method: http.MethodGet, path: actionPath(id, ""), waitUntil: waitUntil})
	})
}

// poll asks until an answer is done, or limit has passed.
func poll[T any](ctx context.Context, limit time.Duration, done func(*T) bool, ask func(waitUntil time.Time) (*T, error)) (*T, error) {
	for waitUntil := time.Now().Add(limit); ; {
		answer, err := ask(waitUntil)
		left := time.Until(waitUntil)
		if err != nil || done(answer) || left <= time.Millisecond {
			return answer, err
		}
		if err := sleep(ctx, min(left, earlyAnswerPause)); err != nil {
			return nil, err
		}
	}
}

// check refuses what could not be put into a request unchanged.
func (s Submission) check() error {
	if !utf8.ValidString(s.Key) {
		return localProblem(CodeInvalidJSON, "key is not valid UTF-8.")
	}
	if err := checkJSON("args", s.Args); err != nil {
		return err
	}
	return checkJSON("metadata", s.Metadata)
}

// checkJSON keeps raw bytes from reaching out of their field into the rest of the request.
func checkJSON(field string, value json.RawMessage) error {
	if len(value) == 0 || json.Valid(value) {
		return nil
	}
	cause := json.Unmarshal(value, new(json.RawMessage))
	return localProblem(CodeInvalidJSON, fmt.Sprintf("%s is not valid JSON: %v.", field, cause))
}

func localProblem(code Code, detail string) *Problem {
	return &Problem{
		Type: ProblemType(code), Title: http.StatusText(http.StatusBadRequest), Status: http.StatusBadRequest,
		Code: code, Detail: detail, Next: "Nothing was sent. Correct it and try again.", Final: true,
	}
}

// ProblemType returns the URI that stands for code in a problem document.
func ProblemType(code Code) string { return "urn:yesonce:problem:" + string(code) }
