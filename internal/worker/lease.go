package worker

import (
	"context"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/sleep"
)

// heldUntil is the time, on this machine's clock, by which a send must have stopped unless the lease is renewed.
func (j *job) heldUntil(a *action.Action) time.Time {
	now := time.Now() // read first, so that a freeze between the two readings makes the answer earlier
	return now.Add(a.Dispatch.DueAt.Sub(j.gate.Now()) - j.lease.Length/20)
}

// keepLease renews the lease, whenever this job holds it, until stop is called.
func (j *job) keepLease(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	lease := j.lease.Length
	j.renewed = make(chan time.Time, 1)
	// Most jobs end before the first renewal, and so never start the goroutine.
	first := time.AfterFunc(lease/4, func() {
		for pause := time.Duration(0); sleep.For(ctx, pause); {
			if pause = lease / 4; !j.renew(ctx) {
				pause = min(pause, retryDatabaseEvery)
			}
		}
	})
	return func() {
		first.Stop()
		cancel()
	}
}

// renew reports whether the database answered.
func (j *job) renew(ctx context.Context) bool {
	a, err := j.dispatch.Load(ctx, j.ID)
	if err == nil {
		a, err = j.dispatch.Change(ctx, a, func(a *action.Action) { a.Renew(j.lease) })
	}
	if err == nil && a.HeldBy(j.lease) {
		select {
		case <-j.renewed: // only the latest counts
		default:
		}
		j.renewed <- j.heldUntil(a)
	}
	return err == nil
}
