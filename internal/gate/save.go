package gate

import (
	"context"
	"errors"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/memory"
	"github.com/yesonce/yesonce/internal/store"
)

// save writes a and tells whoever waits for it. A change that approves the action also hands it to the worker,
// if that has a place for it. Otherwise some worker finds it due.
func (g *Gate) save(ctx context.Context, a *action.Action) error {
	maskResult(a)
	if a.IsStep() {
		return g.saveStep(ctx, a)
	}
	if !a.JustApproved() || a.Caller || a.After != "" || a.Obstacle != action.NoObstacle {
		return g.write(ctx, a)
	}
	if a.ContentBytes() > memory.MaxSmallBytes {
		return g.write(ctx, a) // a worker loads it once it has memory for it
	}
	job, ok, _ := g.places.Take(a.ID, a.Tool)
	if !ok {
		return g.write(ctx, a)
	}
	job.Action = g.startedIfClear(ctx, a, job)
	err := g.write(ctx, job.Action)
	switch {
	case err == nil:
		if job.Action != a {
			a.Saved() // the answer says "approved", whichever way it went
		}
	case errors.Is(err, store.ErrConflict) && job.Action != a:
		// Something may stand in its way, such as a pause. The yes counts all the same.
		g.places.Free(job)
		return g.write(ctx, a)
	case refusedByStore(err):
		g.places.Free(job)
		return err
	default:
		job.Action = nil // it may have committed, so the worker reads it
	}
	g.places.Hand(job)
	return err
}

// startedIfClear returns a running copy of a, if it can start with no look at its target, and otherwise a itself.
// Running then commits together with the yes, which saves a commit before the first byte may leave.
func (g *Gate) startedIfClear(ctx context.Context, a *action.Action, job Job) *action.Action {
	if t, err := g.toolOf(a); err == nil && !rereads(t, &a.Revision) {
		started, today := a.Clone(), g.today(ctx, t, a)
		seen, _ := lookAgain(ctx, t, a, CallersLook{}) // it reads nothing
		seen.addTo(&today)
		if started.Start(g.lease(job), today); started.State == action.Running {
			return started
		}
	}
	return a
}

// write saves a as it is. For an approved action it also finds out what that waits for, or the answer
// would say "yours to run" of one that must wait. If that read fails, a claim still checks.
func (g *Gate) write(ctx context.Context, a *action.Action) error {
	approved := a.JustApproved()
	if err := g.store.Save(ctx, a); err != nil {
		return err
	}
	if approved {
		g.noteApproved(a)
	}
	if approved && (a.Caller || a.After != "") {
		if obstacle, err := g.store.Obstacle(ctx, a.ID); err == nil {
			a.Obstacle = obstacle
		}
	}
	g.hub.Publish(a)
	return nil
}

// refusedByStore reports whether err proves that nothing was written.
func refusedByStore(err error) bool {
	return errors.Is(err, store.ErrConflict) || noteRefusal(new(action.Refused), err) || action.CodeOf(err) != ""
}

// noteRefusal reports whether a policy's limit or a grant's end refused a write, and keeps that for the next try.
func noteRefusal(refused *action.Refused, err error) bool {
	if limited, ok := errors.AsType[*store.OverLimitError](err); ok {
		refused.OverLimit = limited.Policy
		return true
	}
	ended, ok := errors.AsType[*store.GrantEndedError](err)
	if ok {
		refused.EndedGrants = append(refused.EndedGrants, ended.ID)
	}
	return ok
}
