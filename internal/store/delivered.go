package store

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/yesonce/yesonce/internal/action"
)

const deliveriesEvery = 50 * time.Millisecond

// deliveries gathers the notes that agents have been told how their actions ended, so that a later join starts a new action.
type deliveries struct {
	mu   sync.Mutex
	told map[string]action.State // by action id
	// writing is held while notes are on their way, so that a flush returns only once all earlier ones have committed.
	writing sync.Mutex
}

// NoteDelivered notes that the agent has been told how a ended. The note is written with others, a moment later.
// If it is lost, the worst that follows is that a join is given that result once more.
func (s *Store) NoteDelivered(a *action.Action) {
	d := &s.deliveries
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.told == nil {
		d.told = map[string]action.State{}
		time.AfterFunc(deliveriesEvery, func() { _ = s.FlushDelivered(context.Background()) })
	}
	d.told[a.ID] = a.State
}

// FlushDelivered writes the notes now.
func (s *Store) FlushDelivered(ctx context.Context) error {
	d := &s.deliveries
	d.writing.Lock()
	defer d.writing.Unlock()
	d.mu.Lock()
	told := d.told
	d.told = nil
	d.mu.Unlock()
	if len(told) == 0 {
		return nil
	}
	ctx, cancel := bounded(context.WithoutCancel(ctx))
	defer cancel()
	// In order of id, so that two processes cannot deadlock.
	ids := slices.Sorted(maps.Keys(told))
	_, err := s.pool.Exec(ctx, `INSERT INTO deliveries SELECT * FROM unnest($1::text[], $2::text[])
		ON CONFLICT (action_id) DO UPDATE SET state = excluded.state`, ids, each(ids, func(id string) string { return string(told[id]) }))
	return err
}
