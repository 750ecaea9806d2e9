package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// SetPaused stops or resumes dispatch for one agent, or for all if agent is empty. Saying it twice changes nothing.
func (s *Store) SetPaused(ctx context.Context, by, agent string, paused bool) error {
	return s.withEvents(ctx, func(tx pgx.Tx) ([]action.Event, error) {
		if err := execOn(ctx, tx, "lock_pauses", args{}); err != nil {
			return nil, err
		}
		if paused {
			return pause(ctx, tx, by, agent)
		}
		return eventIfChanged(ctx, tx, "resume", args{"agent": agent}, action.NewEvent(by, action.EventResumed, action.Data{"agent": agent}))
	})
}

func pause(ctx context.Context, tx pgx.Tx, by, agent string) ([]action.Event, error) {
	return eventIfChanged(ctx, tx, "pause", args{"agent": agent, "by": by}, action.NewEvent(by, action.EventPaused, action.Data{"agent": agent}))
}

// Pauses lists the pauses in force.
func (s *Store) Pauses(ctx context.Context) ([]action.Pause, error) {
	return collect(ctx, s, pgx.RowToStructByPos[action.Pause], "list_pauses", args{})
}
