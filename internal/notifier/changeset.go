package notifier

import (
	"context"
	"maps"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

// place is where an event's action stands in a changeset, if it is in one.
type place struct {
	Changeset string
	Step      int
}

// askOncePerChangeset keeps, of the steps that share a yes, only the ask about the first.
func askOncePerChangeset(asks map[string]store.Notice, places map[string]place) {
	pending := map[place]bool{}
	for id, ask := range asks {
		pending[places[id]] = ask.State == action.Pending
	}
	maps.DeleteFunc(asks, func(id string, ask store.Notice) bool {
		p := places[id]
		return p.Step > 1 && ask.State == action.Pending && pending[place{p.Changeset, p.Step - 1}]
	})
}

// loadLine reads a changeset for a message. The secrets of all its steps were masked in its title and reason when it was made.
func (c *outboxWorker) loadLine(ctx context.Context, id string) (*action.Action, error) {
	whole, err := c.Store.Changeset(ctx, id, true)
	if err != nil {
		return nil, err
	}
	return whole.Line(), nil
}

// askedAbout returns what people are asked about an action: for a pending step, its changeset.
// It is nil if they are asked for the sake of an earlier step.
func (c *outboxWorker) askedAbout(ctx context.Context, a *action.Action) (*action.Action, error) {
	if !a.IsStep() || a.State != action.Pending {
		return a, nil
	}
	line, err := c.loadLine(ctx, a.Changeset)
	if err != nil || line.Whole.Current().ID != a.ID {
		return nil, err
	}
	return line, nil
}
