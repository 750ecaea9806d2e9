package store

import (
	"context"
	"errors"
	"sync"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/yesonce/yesonce/internal/action"
)

const markedAtOnce = 8

// AfterRestore pauses dispatch, and makes every open action uncertain. It counts them by the state that they were in.
// The pause comes first, so nothing starts if it is cut short, and a second call finishes the work.
func (s *Store) AfterRestore(ctx context.Context, actor string) (map[action.State]int, error) {
	if err := s.SetPaused(ctx, actor, "", true); err != nil {
		return nil, err
	}
	ids, err := collect(ctx, s, pgx.RowTo[string], `SELECT id FROM actions WHERE state IN ('draft', 'pending', 'approved', 'running') ORDER BY id`)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	marked := map[action.State]int{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(markedAtOnce)
	for _, id := range ids {
		group.Go(func() error {
			was, err := s.presumeSent(ctx, actor, id)
			mu.Lock()
			defer mu.Unlock()
			if err == nil && was != "" {
				marked[was]++
			}
			return err
		})
	}
	return marked, group.Wait()
}

// presumeSent returns the state that the action was in, or "" if it is no longer open.
func (s *Store) presumeSent(ctx context.Context, actor, id string) (action.State, error) {
	for {
		a, err := s.Action(ctx, id)
		if err != nil || !a.State.Unsent() && a.State != action.Running {
			return "", err
		}
		was := a.State
		a.PresumeSent(actor)
		c := changeOf(a)
		c.presumed = true
		if err := s.commit(ctx, c); !errors.Is(err, ErrConflict) {
			return was, err
		}
	}
}
