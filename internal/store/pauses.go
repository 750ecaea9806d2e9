package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// SetPaused stops or resumes dispatch for one agent, or for all if agent is empty. Saying it twice changes nothing.
func (s *Store) SetPaused(ctx context.Context, by, agent string, paused bool) error {
	return s.withEvents(ctx, func(tx pgx.Tx) ([]action.Event, error) {
		kind, sql, args := action.EventResumed, `DELETE FROM pauses WHERE agent = $1`, []any{agent}
		if paused {
			kind, sql, args = action.EventPaused, `INSERT INTO pauses (agent, paused_by) VALUES ($1, $2) ON CONFLICT DO NOTHING`, []any{agent, by}
		}
		tag, err := tx.Exec(ctx, sql, args...)
		if err != nil || tag.RowsAffected() == 0 {
			return nil, err
		}
		return []action.Event{action.NewEvent(by, kind, action.Data{"agent": agent})}, nil
	})
}

// IsAgent reports whether an agent has, or had, this name.
func (s *Store) IsAgent(ctx context.Context, name string) (bool, error) {
	return one(ctx, s, pgx.RowTo[bool], `SELECT EXISTS (SELECT FROM members WHERE name = $1 AND role = 'agent')`, plainText(name))
}

// Pauses lists the pauses in force.
func (s *Store) Pauses(ctx context.Context) ([]action.Pause, error) {
	return collect(ctx, s, pgx.RowToStructByPos[action.Pause], `SELECT agent, paused_by, paused_at FROM pauses ORDER BY agent`)
}
