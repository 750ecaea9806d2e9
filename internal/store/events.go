package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/sleep"
)

// Record stores events that go with no change, such as a refusal.
func (s *Store) Record(ctx context.Context, events ...action.Event) error {
	for i := range events {
		events[i].At = s.Now()
	}
	defer sleep.Wake(s.wrote)
	return s.commitWithoutAction(ctx, &change{events: events})
}

// commitWithoutAction tries again if the history's guard stopped the group: such a change rests on nothing that was read.
func (s *Store) commitWithoutAction(ctx context.Context, c *change) (err error) {
	for err == nil && !c.applied {
		err = s.writes.do(ctx, c)
	}
	return err
}

// withEvents runs change, and stores the events that it returns, in one transaction.
func (s *Store) withEvents(ctx context.Context, change func(tx pgx.Tx) ([]action.Event, error)) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	defer sleep.Wake(s.wrote)
	return onConnection(ctx, s.pool, func(conn *pgxpool.Conn) error { return withEventsOn(ctx, conn, change) })
}

// withEventsOn is withEvents on a connection of the caller's choice.
func withEventsOn(ctx context.Context, db connection, change func(tx pgx.Tx) ([]action.Event, error)) error {
	// The timeout frees the locks of a process that freezes half-way.
	options := pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '15s'`}
	return pgx.BeginTxFunc(ctx, db, options, func(tx pgx.Tx) error {
		events, err := change(tx)
		if err != nil || len(events) == 0 {
			return err
		}
		var batch pgx.Batch
		for _, e := range events {
			batch.Queue("record_event", args{
				"action_id": nullIfZero(e.ActionID), "agent": nullIfZero(e.Agent), "actor": plainText(e.Actor), "type": string(e.Type), "data": []byte(e.Data),
			})
		}
		// An event locks the end of the log, so the commit goes with it. The chain leaves pgx an empty transaction to end.
		batch.Queue("commit_with_events", args{})
		if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
			return fmt.Errorf("record the events: %w", err)
		}
		return nil
	})
}

// eventIfChanged runs a statement, and returns its event only if it changed a row.
func eventIfChanged(ctx context.Context, tx pgx.Tx, statement string, arguments args, event action.Event) ([]action.Event, error) {
	if changed, err := changeOn(ctx, tx, statement, arguments); !changed {
		return nil, err
	}
	return []action.Event{event}, nil
}

// Events returns an action's events, oldest first.
func (s *Store) Events(ctx context.Context, actionID string) ([]action.Event, error) {
	return s.readEvents(ctx, "read_action_events", args{"id": actionID})
}

func (s *Store) readEvents(ctx context.Context, statement string, arguments args) ([]action.Event, error) {
	// One set of targets serves every row, to spare allocations.
	var e action.Event
	targets := []any{&e.ID, &e.At, &e.ActionID, &e.Agent, &e.Actor, (*string)(&e.Type), (*[]byte)(&e.Data), &e.Position}
	return collect(ctx, s, func(row pgx.CollectableRow) (action.Event, error) {
		err := row.Scan(targets...)
		e.At = e.At.UTC()
		return e, err
	}, statement, arguments)
}
