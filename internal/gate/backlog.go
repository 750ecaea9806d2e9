package gate

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/yesonce/yesonce/internal/action"
)

// countApprovedEvery is how old a count of the approved actions may be. Counting at each submit would cost as much as the backlog is long.
const countApprovedEvery = time.Second

// approvedCounts holds each agent's approved actions as last counted, and those that this process has approved since.
type approvedCounts struct {
	counting  sync.Mutex // held during a count, which an accept must not wait for
	countedAt time.Time

	mu      sync.Mutex
	byAgent map[string]int
}

func needsSlot(a *action.Action) bool { return a.State == action.Draft || a.State == action.Pending }

// guessSlot picks one of the agent's places at random. It is nearly always free, and saves counting those that are taken.
func (g *Gate) guessSlot(a *action.Action) {
	maxOpen := g.Settings().MaxOpen
	a.Slot = action.Slot{Number: rand.IntN(maxOpen), GuessedAmong: maxOpen}
}

// findRoom refuses a new action if its agent has as many drafts and pending actions, or as many approved ones, as it may.
func (g *Gate) findRoom(ctx context.Context, a *action.Action) error {
	if !needsSlot(a) {
		return g.admitApproved(ctx, a)
	}
	maxOpen := g.Settings().MaxOpen
	free, err := g.store.FreeSlots(ctx, a.Agent, maxOpen, 1)
	if len(free) == 0 {
		return cmp.Or[error](err, action.Errorf(action.CodeTooManyOpen, "%s has %d drafts and pending actions, which is the limit.", a.Agent, maxOpen).
			Then("Wait for decisions or cancel some, then send the same request again."))
	}
	a.Slot = action.Slot{Number: free[0]}
	return nil
}

// admitApproved refuses a new action that a policy has allowed, if its agent's backlog is full.
func (g *Gate) admitApproved(ctx context.Context, a *action.Action) error {
	if a.State != action.Approved {
		return nil
	}
	if err := g.recountApproved(ctx); err != nil {
		return err
	}
	counts, limit := &g.approved, g.Settings().MaxApproved
	counts.mu.Lock()
	defer counts.mu.Unlock()
	if counts.byAgent[a.Agent] >= limit {
		return action.Errorf(action.CodeTooManyOpen, "%s has %d approved actions that have not started, which is the limit.", a.Agent, limit).
			Then("Wait until some have run, or cancel some, then send the same request again.")
	}
	return nil
}

func (g *Gate) recountApproved(ctx context.Context) error {
	counts := &g.approved
	counts.counting.Lock()
	defer counts.counting.Unlock()
	if time.Since(counts.countedAt) <= countApprovedEvery {
		return nil
	}
	byAgent, err := g.store.CountApproved(ctx)
	if err != nil {
		return err
	}
	counts.mu.Lock()
	defer counts.mu.Unlock()
	counts.byAgent, counts.countedAt = byAgent, time.Now()
	return nil
}

// noteApproved counts an action that has been saved as approved, until the next count.
func (g *Gate) noteApproved(a *action.Action) {
	g.approved.mu.Lock()
	defer g.approved.mu.Unlock()
	if g.approved.byAgent != nil {
		g.approved.byAgent[a.Agent]++
	}
}
