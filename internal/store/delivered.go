package store

import (
	"context"
	"sync"
	"time"

	"github.com/yesonce/yesonce/internal/action"
)

const deliveriesEvery = 50 * time.Millisecond

// deliveries gathers the notes that agents have been told how their actions ended, so that a later join starts a new action.
type deliveries struct {
	mu          sync.Mutex
	ids, states []string
	// writing is held while notes are on their way, so that a flush returns only once all earlier ones have committed.
	writing sync.Mutex
}

// NoteDelivered notes that the agent has been told how a ended. The note is written with others, a moment later.
// If it is lost, the worst that follows is that a join is given that result once more.
func (s *Store) NoteDelivered(a *action.Action) {
	d := &s.deliveries
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.ids) == 0 {
		time.AfterFunc(deliveriesEvery, func() { _ = s.FlushDelivered(context.Background()) })
	}
	d.ids, d.states = append(d.ids, a.ID), append(d.states, string(a.State))
}

// FlushDelivered writes the notes now.
func (s *Store) FlushDelivered(ctx context.Context) error {
	d := &s.deliveries
	d.writing.Lock()
	defer d.writing.Unlock()
	d.mu.Lock()
	ids, states := d.ids, d.states
	d.ids, d.states = nil, nil
	d.mu.Unlock()
	if len(ids) == 0 {
		return nil
	}
	ctx, cancel := bounded(context.WithoutCancel(ctx))
	defer cancel()
	batch := byIndex()
	batch.Queue(`UPDATE actions SET delivered = ($2::text[])[array_position($1, id)] WHERE id = ANY ($1)`, ids, states)
	return s.pool.SendBatch(ctx, batch).Close()
}
