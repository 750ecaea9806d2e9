package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// Record stores events that go with no change, such as a refusal.
func (s *Store) Record(ctx context.Context, events ...action.Event) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	defer s.signalWrote()
	return s.pool.SendBatch(ctx, eventBatch(events)).Close()
}

// withEvents runs change, and stores the events that it returns, in one transaction.
func (s *Store) withEvents(ctx context.Context, change func(tx pgx.Tx) ([]action.Event, error)) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	defer s.signalWrote()
	// The timeout frees the locks of a process that freezes half-way.
	options := pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '15s'`}
	return pgx.BeginTxFunc(ctx, s.pool, options, func(tx pgx.Tx) error {
		events, err := change(tx)
		if err != nil || len(events) == 0 {
			return err
		}
		return tx.SendBatch(ctx, eventBatch(events)).Close()
	})
}

func eventBatch(events []action.Event) *pgx.Batch {
	var batch pgx.Batch
	for _, e := range events {
		batch.Queue(`INSERT INTO events (action_id, agent, actor, type, data) VALUES ($1, $2, $3, $4, $5)`,
			nullIfZero(e.ActionID), nullIfZero(e.Agent), plainText(e.Actor), string(e.Type), []byte(e.Data))
	}
	return &batch
}

const eventColumns = `e.id, e.at, coalesce(e.action_id, ''), coalesce(e.agent, ''), e.actor, e.type, e.data`

// scanEvent reads eventColumns and a position.
func scanEvent(row pgx.CollectableRow) (action.Event, error) {
	var e action.Event
	err := row.Scan(&e.ID, &e.At, &e.ActionID, &e.Agent, &e.Actor, (*string)(&e.Type), (*[]byte)(&e.Data), &e.Position)
	e.At = e.At.UTC()
	return e, err
}

// Events returns an action's events, oldest first.
func (s *Store) Events(ctx context.Context, actionID string) ([]action.Event, error) {
	return collect(ctx, s, scanEvent, `SELECT `+eventColumns+`, 0 FROM events e WHERE action_id = $1 ORDER BY id`, actionID)
}
