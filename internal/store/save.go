package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/sleep"
)

// ErrConflict says that nothing was written, because what the change rests on is out of date. Read again.
var ErrConflict = errors.New("changed by someone else")

// OverLimitError says that nothing was written, because a policy that allowed the action is past its limit.
type OverLimitError struct{ Policy string }

func (e *OverLimitError) Error() string { return "policy " + e.Policy + " is past its limit" }

// Save stores a new action, or the changes made to one since it was read, together with their events.
func (s *Store) Save(ctx context.Context, a *action.Action) error {
	c := changeOf(a)
	return s.commit([]*change{c}, func() error { return s.writes.do(ctx, c) })
}

// commit has send store these changes, which are all applied or none.
func (s *Store) commit(changes []*change, send func() error) error {
	for _, c := range changes {
		// The gap comes first: until it has marked an action, the success of a send from the lost time looks illegal.
		if err := cmp.Or(gapForbids(s.KnownGap(), c), c.Unsaved().Illegal); err != nil {
			return err
		}
	}
	if err := send(); err != nil {
		return fmt.Errorf("save %s: %w", changes[0].ID, classify(err))
	}
	if slices.ContainsFunc(changes, func(c *change) bool { return !c.applied }) {
		return ErrConflict
	}
	for _, c := range changes {
		if len(c.events) > 0 {
			sleep.Wake(s.wrote)
		}
		c.Saved()
	}
	return nil
}

func classify(err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	const overLimit, grantEnded, noReviewer = "YO001", "YO010", "YO011"
	switch refusal.Code {
	case pgerrcode.UniqueViolation, pgerrcode.SerializationFailure, pgerrcode.DeadlockDetected:
		return ErrConflict
	case overLimit:
		return &OverLimitError{Policy: refusal.Detail}
	case grantEnded:
		return &GrantEndedError{ID: refusal.Detail}
	case noReviewer:
		return action.Errorf(action.CodeForbidden, "The access of %s has changed, so nothing was accepted or granted.", refusal.Detail).Then("Sign in again.")
	}
	return err
}

// FreeSlots returns up to wanted places for an agent's drafts and pending actions, of which it may have maxOpen.
func (s *Store) FreeSlots(ctx context.Context, agent string, maxOpen, wanted int) ([]int, error) {
	return collect(ctx, s, pgx.RowTo[int], "find_free_slots", args{"agent": agent, "max_open": maxOpen, "wanted": wanted})
}

// CountApproved returns how many approved actions each agent has.
func (s *Store) CountApproved(ctx context.Context) (map[string]int, error) {
	counts := map[string]int{}
	_, err := collect(ctx, s, func(row pgx.CollectableRow) (agent string, err error) {
		var count int
		err = row.Scan(&agent, &count)
		counts[agent] = count
		return agent, err
	}, "count_approved", args{})
	return counts, err
}
