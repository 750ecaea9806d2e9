package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/sleep"
)

// LogSize returns the number of events in the log, which is also the next free position.
func (s *Store) LogSize(ctx context.Context) (int64, error) {
	return one(ctx, s, pgx.RowTo[int64], "log_size", args{})
}

// Log returns up to limit events from position from, and before position to. agent may be empty, for all events.
func (s *Store) Log(ctx context.Context, from, to int64, agent string, limit int) ([]action.Event, error) {
	return s.readEvents(ctx, "read_log", args{"from": from, "to": to, "agent": agent, "limit": limit})
}

// Touches says which actions a stretch of the log has changed.
type Touches struct {
	End       int64 // the position after the stretch
	ActionIDs []string
	Versions  []int64 // at which each event left its action
}

// Touches reads up to limit events from position from on.
func (s *Store) Touches(ctx context.Context, from int64, limit int) (Touches, error) {
	return one(ctx, s, pgx.RowToStructByPos[Touches], "read_touches", args{"from": from, "limit": limit})
}

// Announce tells the processes that listen that the log has grown.
func (s *Store) Announce(ctx context.Context) error {
	return s.exec(ctx, "announce_events", args{})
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
	if _, err := conn.Exec(ctx, "listen_for_events", args{}); err != nil {
		return err
	}
	for {
		heard()
		if _, err := conn.WaitForNotification(ctx); err != nil {
			return err
		}
	}
}

// KeepPlansFresh analyzes the tables each time that a young log has doubled, until ctx ends. Postgres would take a minute
// to do so, and until then keep plans that read a table whole because it was small when they were made.
func (s *Store) KeepPlansFresh(ctx context.Context) {
	const smallest, largest = 1 << 10, 1 << 19
	for analyzedAt := int64(smallest); analyzedAt < largest && sleep.For(ctx, time.Second); {
		if size, err := s.LogSize(ctx); err == nil && size >= 2*analyzedAt {
			if analyzedAt = size; size < 2*largest {
				_ = s.exec(ctx, "analyze_growing_tables", args{}) // a failure costs only speed
			}
		}
	}
}
