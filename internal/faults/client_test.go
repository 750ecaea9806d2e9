//go:build faults && unix

package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/yesonce/yesonce/api"
)

// firstPatience is short of a freeze, so that a retry often overtakes a request that is still alive.
const firstPatience = time.Second

// insist makes a request of one process after another, until one gives an answer other than "unavailable".
// onRetry, which may be nil, is called before each repeat. asked is when the try that was answered began.
func insist[T any](ctx context.Context, r *rig, who string, onRetry func(), request func(context.Context, *api.Client) (T, error)) (_ T, asked time.Time, _ error) {
	for patience := firstPatience; ; {
		if p := r.nodes[rand.IntN(nodeCount)].current(); p != nil {
			try, cancel := context.WithTimeout(ctx, patience)
			asked = time.Now()
			value, err := request(try, api.New(p.url, r.tokens[who], api.WithRetryFor(0)))
			cancel()
			problem, refused := errors.AsType[*api.Problem](err)
			if err == nil || refused && problem.Status != http.StatusServiceUnavailable {
				return value, asked, err
			}
			if errors.Is(err, context.DeadlineExceeded) {
				patience *= 2
			}
			if onRetry != nil {
				onRetry()
			}
		}
		if !pause(ctx, 50*time.Millisecond) {
			return *new(T), asked, ctx.Err()
		}
	}
}

// actionRequest is a request that the gate answers with an action.
type actionRequest func(context.Context, *api.Client) (*api.Action, error)

// ask insists on a request, and notes the action in its answer. It returns nil after a refusal or at the end of the run.
func (r *rig) ask(ctx context.Context, who string, onRetry func(), request actionRequest) *api.Action {
	a, asked, err := insist(ctx, r, who, onRetry, request)
	if err != nil {
		r.refused(ctx, who, err)
		return nil
	}
	note(r.history, &r.history.sights, sightOf(a, asked))
	return a
}

// change asks for a change, and notes that it was acknowledged.
func (r *rig) change(ctx context.Context, change ack, request actionRequest) *api.Action {
	a := r.ask(ctx, change.Actor, nil, request)
	if a != nil {
		note(r.history, &r.history.acks, change)
	}
	return a
}

// refused lets a lost race pass. No other refusal is due to these clients.
func (r *rig) refused(ctx context.Context, who string, err error) {
	races := []api.Code{api.CodeStaleDigest, api.CodeWrongState, api.CodeAlreadyClaimed}
	if ctx.Err() == nil && !slices.Contains(races, api.CodeOf(err)) {
		r.history.surprise(fmt.Sprintf("%s was told: %v", who, err))
	}
}

// list returns every action in these states, or all for none.
func (r *rig) list(ctx context.Context, states ...api.State) (actions []api.Action, err error) {
	for filter := (api.Filter{States: states, Limit: 200}); ; {
		page, _, err := insist(ctx, r, "auditor", nil, func(ctx context.Context, c *api.Client) (*api.ActionPage, error) { return c.List(ctx, filter) })
		if err != nil {
			r.refused(ctx, "auditor", err)
			return nil, err
		}
		actions = append(actions, page.Actions...)
		if filter.Cursor = page.Cursor; !page.Truncated {
			return actions, nil
		}
	}
}

// follow reads the event feed from a cursor, until it has nothing more to give. Pages are of many sizes.
func (r *rig) follow(ctx context.Context, cursor string) string {
	for {
		page, _, err := insist(ctx, r, "auditor", nil, func(ctx context.Context, c *api.Client) (*api.EventPage, error) {
			return c.Feed(ctx, cursor, 1<<rand.IntN(8), 0)
		})
		if err != nil {
			r.refused(ctx, "auditor", err)
			return cursor
		}
		for _, e := range page.Events {
			note(r.history, &r.history.feed, e.ID)
		}
		if cursor = page.Cursor; !page.Truncated {
			return cursor
		}
	}
}
