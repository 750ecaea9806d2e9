package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

const sequencedAtOnce = 2_000

// Sequence gives every event that has committed its position in the log. Any process may call it at any time.
func (s *Store) Sequence(ctx context.Context) error {
	for {
		numbered, err := one(ctx, s, pgx.RowTo[int], `SELECT sequence_events($1)`, sequencedAtOnce)
		if err != nil || numbered < sequencedAtOnce {
			return err
		}
	}
}

// LogSize returns the number of events in the log, which is also the next free position.
func (s *Store) LogSize(ctx context.Context) (int64, error) {
	return one(ctx, s, pgx.RowTo[int64], `SELECT coalesce(max(position) + 1, 0) FROM event_log`)
}

// Log returns up to limit events from position from, and before position to. agent may be empty, for all events.
func (s *Store) Log(ctx context.Context, from, to int64, agent string, limit int) ([]action.Event, error) {
	return collect(ctx, s, scanEvent, `
		SELECT `+eventColumns+`, l.position
		FROM event_log l, LATERAL (SELECT * FROM events WHERE id = l.event_id OFFSET 0) e
		WHERE l.position >= $1 AND l.position < $2 AND ($3 = '' OR e.agent = $3)
		ORDER BY l.position LIMIT $4`, from, to, agent, limit)
}

// Touch says that an event left an action at a version.
type Touch struct {
	ActionID string
	Version  int64
}

// Touches returns what the events from position from on did, one entry for each, up to limit.
func (s *Store) Touches(ctx context.Context, from int64, limit int) ([]Touch, error) {
	return collect(ctx, s, pgx.RowToStructByPos[Touch], `
		SELECT coalesce(e.action_id, ''), coalesce(e.version, 0)
		FROM event_log l LEFT JOIN LATERAL (SELECT action_id, version FROM events WHERE id = l.event_id OFFSET 0) e ON true
		WHERE l.position >= $1 ORDER BY l.position LIMIT $2`, from, limit)
}

// Listen calls heard whenever some process has added to the log, until ctx ends or the connection breaks.
// It is only a hint: notices are lost while reconnecting, and there are none behind a pooler.
func (s *Store) Listen(ctx context.Context, heard func()) error {
	// There the LISTEN would stay on a shared connection, and its notices would pile up in whoever borrows that.
	if s.pooled {
		<-ctx.Done()
		return ctx.Err()
	}
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer func() {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTimeout)
		defer cancel()
		_ = conn.Close(closing)
	}()
	if _, err := conn.Exec(ctx, `LISTEN yesonce`); err != nil {
		return err
	}
	for {
		heard()
		if _, err := conn.WaitForNotification(ctx); err != nil {
			return err
		}
	}
}
