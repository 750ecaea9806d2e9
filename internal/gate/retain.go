package gate

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/yesonce/yesonce/internal/action"
)

// ActorRetention is the actor of an erasure that `retain` brought about.
const ActorRetention = "system:retention"

const (
	erasedAtOnce = 200
	// A few erasures at a time share a commit, and leave connections for requests.
	erasers = 4
)

// EraseEnded erases one batch of the actions that ended more than retain ago, and reports whether more may be due.
func (g *Gate) EraseEnded(ctx context.Context, retain time.Duration) (more bool, err error) {
	before := g.store.Now().Add(-retain)
	ids, err := g.store.EndedBefore(ctx, before, erasedAtOnce)
	if err != nil {
		return false, err
	}
	var group errgroup.Group
	group.SetLimit(erasers)
	for _, id := range ids {
		group.Go(func() error {
			_, err := g.changeByID(ctx, id, func(a *action.Action) error {
				// A person may have resolved it since it was listed.
				if a.State.Ended() && !a.Erased && a.UpdatedAt.Before(before) {
					a.Erase(ActorRetention)
				}
				return nil
			})
			return err
		})
	}
	return len(ids) == erasedAtOnce, group.Wait()
}
