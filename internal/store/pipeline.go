package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	maxGroup        = 128
	maxGroupedBytes = 64 << 10
	ownConnections  = 2
	// stalledAfter is how long a group may take before the next one leaves on another connection.
	stalledAfter = 50 * time.Millisecond
)

var (
	errClosed   = errors.New("the store is closed")
	errBrokeOff = errors.New("the commit broke off")
)

// pipeline sends the changes that are waiting as one batch with one commit. Their callers take turns to send,
// so a change that arrives alone leaves at once, and grouping costs nothing until there is a queue.
type pipeline struct {
	// own has few connections, so that their server processes keep their plans and caches warm. shared serves when those are taken.
	own, shared *pgxpool.Pool
	sending     atomic.Int32
	history     *historyWatch
	deliveries  deliveries
	turn        chan struct{} // full while a group is on its way
	queue       chan *change  // whoever has the turn takes its group from here

	inUse  sync.RWMutex // each group holds it for reading
	closed bool
}

func newPipeline(own, shared *pgxpool.Pool, history *historyWatch) *pipeline {
	return &pipeline{own: own, shared: shared, history: history, turn: make(chan struct{}, 1), queue: make(chan *change)}
}

// close waits for the groups under way.
func (p *pipeline) close() {
	p.inUse.Lock()
	defer p.inUse.Unlock()
	p.closed = true
	p.own.Close()
}

// do commits c. Once c is on its way, a caller who hangs up no longer stops it.
// After an error that Postgres itself did not send, c may or may not have committed.
func (p *pipeline) do(ctx context.Context, c *change) error {
	c.sent = make(chan bool, 1)
	for ctx.Err() == nil {
		if c.alone() {
			return p.send([]*change{c})
		}
		select {
		case p.turn <- struct{}{}:
			p.lead(c)
		case p.queue <- c:
		case <-ctx.Done():
			return ctx.Err()
		}
		if <-c.sent {
			return c.err
		}
	}
	return ctx.Err()
}

// lead commits first together with the changes that wait, and passes the turn on. One that clashes with the group queues again.
func (p *pipeline) lead(first *change) {
	waiting := []*change{first}
	for more := true; more && len(waiting) < maxGroup; {
		select {
		case c := <-p.queue:
			waiting = append(waiting, c)
		default:
			more = false
		}
	}
	group, later := withoutClashes(waiting)
	for _, c := range later {
		c.sent <- false
	}
	// Two groups that share rows should lock them in the same order.
	slices.SortStableFunc(group, func(a, b *change) int { return cmp.Compare(a.id(), b.id()) })

	stalled, finished := time.AfterFunc(stalledAfter, func() { <-p.turn }), false
	defer func() { // a door recovers from a panic, which must not leave the others waiting
		if stalled.Stop() {
			<-p.turn
		}
		for _, c := range group {
			if !finished {
				c.err = errBrokeOff
			}
			c.sent <- true
		}
	}()
	p.commit(group)
	finished = true
}

// withoutClashes divides changes into those that can share a commit, and those that must wait for it.
func withoutClashes(changes []*change) (group, later []*change) {
	for _, c := range changes {
		if slices.ContainsFunc(group, c.clashes) {
			later = append(later, c)
		} else {
			group = append(group, c)
		}
	}
	return group, later
}

// commit sends a group. If Postgres refuses it, each change gets a try of its own, so that one cannot fail the others.
func (p *pipeline) commit(group []*change) {
	err := p.send(group)
	retryApart := len(group) > 1 && rolledBack(err)
	for _, c := range group {
		if c.err = err; retryApart {
			c.err = p.send([]*change{c})
		}
	}
}

func (p *pipeline) send(group []*change) error { return p.sendWith(group, func(*pgx.Batch) {}) }

// sendWith commits a group together with the statements that more adds after it.
func (p *pipeline) sendWith(group []*change, more func(*pgx.Batch)) error {
	p.inUse.RLock()
	defer p.inUse.RUnlock()
	if p.closed {
		return errClosed
	}
	ctx, cancel := bounded(context.Background())
	defer cancel()
	var batch pgx.Batch
	group, finish := p.history.guard(&batch, group)
	delivered := p.deliveries.wantedBy(group)
	queueGroup(&batch, group, delivered)
	more(&batch)
	pool := p.shared
	if p.sending.Add(1) <= ownConnections {
		pool = p.own
	}
	err := sendBatchOn(ctx, pool, &batch)
	p.sending.Add(-1)
	if err == nil {
		p.deliveries.forget(delivered)
		for _, c := range group {
			c.applied = c.applied || c.Action == nil
		}
	}
	return finish(ctx, err)
}

// rolledBack reports whether Postgres refused a statement, which undoes its whole group.
// A fatal error is no such proof: it can follow the commit.
func rolledBack(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.SeverityUnlocalized == "ERROR"
}
