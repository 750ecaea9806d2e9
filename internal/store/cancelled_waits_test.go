package store

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/yesonce/yesonce/internal/postgres/pgtest"
)

const anyWrite = `UPDATE history SET shared = shared`

// openWithoutItsStandby returns a store whose every commit waits for a standby that never comes.
func openWithoutItsStandby(t *testing.T) *Store {
	t.Helper()
	s, err := Open(t.Context(), pgtest.StartServer(t, nil).URL)
	noError(t, err)
	t.Cleanup(s.Close)
	watch(t, s, t.TempDir())
	for _, statement := range []string{`ALTER SYSTEM SET synchronous_standby_names = 'absent'`, `SELECT pg_reload_conf()`} {
		_, err := s.pool.Exec(t.Context(), statement)
		noError(t, err)
	}
	for waited := false; !waited; { // the setting holds only once the checkpointer has read it
		waited, _ = cancelWaitOf(t, s, func() error {
			_, err := s.pool.Exec(t.Context(), anyWrite)
			return err
		})
	}
	return s
}

// cancelWaitOf runs a step, and cancels its wait for the standby. It does so once, or a late signal could stop the next statement.
func cancelWaitOf(t *testing.T, s *Store, step func() error) (waited bool, err error) {
	done := make(chan error, 1)
	go func() { done <- step() }()
	for ; !waited && len(done) == 0; time.Sleep(10 * time.Millisecond) {
		tag, err := s.pool.Exec(t.Context(), `SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)
		noError(t, err)
		waited = tag.RowsAffected() > 0
	}
	return waited, <-done
}

func TestACommitWhoseWaitForTheStandbyWasCancelledIsNotReportedAsDone(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), openWithoutItsStandby(t)
	a := started(pendingAction(s))
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"a start", func() error { return s.Save(ctx, a) }},
		{"reading the start back", func() error { _, err := s.Action(ctx, a.ID); return err }},
		{"remembering the start", func() error { return s.CheckHistory(ctx) }},
		{"a pause", func() error { return s.SetPaused(ctx, "ana", "", true) }},
		{"a new channel", func() error { return s.AddChannels(ctx, []string{"mail"}, time.Hour) }},
	} {
		if _, err := cancelWaitOf(t, s, step.run); !errors.Is(err, errWaitCancelled) || !MayPass(err) {
			t.Errorf("%s: %v", step.name, err)
		}
	}
}

func TestACancelledWaitFailsNoOtherRequest(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), openWithoutItsStandby(t)
	noError(t, s.withConnection(ctx, func(ctx context.Context, conn *pgxpool.Conn) error {
		if _, err := cancelWaitOf(t, s, func() error { return s.Save(ctx, pendingAction(s)) }); !errors.Is(err, errWaitCancelled) {
			t.Errorf("the submit beside the read: %v", err)
		}
		return execOn(ctx, conn, "list_pauses", args{})
	}))

	config := s.pool.Config()
	config.MaxConns = 1
	single, err := pgxpool.NewWithConfig(ctx, config)
	noError(t, err)
	defer single.Close()
	run := func(statement string) error {
		return onConnection(ctx, single, func(conn *pgxpool.Conn) error { _, err := conn.Exec(ctx, statement); return err })
	}
	if _, err := cancelWaitOf(t, s, func() error { return run(anyWrite) }); !errors.Is(err, errWaitCancelled) {
		t.Errorf("the write: %v", err)
	}
	if err := run(`SELECT 1`); err != nil {
		t.Errorf("the next read on its connection: %v", err)
	}
}
