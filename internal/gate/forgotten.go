package gate

import (
	"context"
	"errors"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

// recall gives a request the id that it was started under in a gap, if it was. The tool's check and the target know it by that id.
func (g *Gate) recall(ctx context.Context, r *request) error {
	id, err := g.store.ForgottenStart(ctx, r.blank)
	if id != "" {
		r.blank.ID, r.recalled = id, true
	}
	return err
}

// recallChangeset is recall for a changeset, all of whose steps get their ids back.
func (g *Gate) recallChangeset(ctx context.Context, blank *action.Changeset) (recalled bool, err error) {
	id, err := g.store.ForgottenStart(ctx, blank.Steps[0])
	if id != "" {
		blank.Steps[0].ID = id
		*blank = *action.NewChangeset(blank.Steps)
	}
	return id != "", err
}

// EraseAgain repeats an erasure that the database has forgotten, if it has the action and that has ended.
func (g *Gate) EraseAgain(ctx context.Context, id string) error {
	_, err := g.changeByID(ctx, id, func(a *action.Action) error {
		if a.State.Ended() && !a.Erased {
			a.Erase(action.ActorGate)
		}
		return nil
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
