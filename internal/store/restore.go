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
		// Not Update, whose guard keeps a paused action from passing through running.
		var st statement
		st.add(`WITH changed AS (UPDATE actions SET slot = NULL, (` + stateColumns + `) = (`)
		st.addState(a)
		st.add(`) WHERE id = ? AND version = ? RETURNING id, agent, tool, version)`, a.ID, a.Version)
		if was == action.Draft {
			// A draft is nobody's twin, but what may have run is.
			st.add(`, numbered AS (
				UPDATE revisions r SET twin = (SELECT coalesce(max(twin), 0) + 1 FROM revisions WHERE fingerprint = r.fingerprint)
				FROM changed WHERE r.action_id = changed.id AND r.number = ?)`, a.Revision.Number)
		}
		if err := s.commit(ctx, a, &st); !errors.Is(err, ErrConflict) {
			return was, err
		}
	}
}
