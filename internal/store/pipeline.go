package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	maxGroup         = 128
	groupsAtOnce     = 1
	maxGroupedBytes  = 64 << 10
	patienceForGroup = 50 * time.Millisecond
)

var errClosed = errors.New("the store is closed")

// write is one statement that answers with one boolean: whether its guard held.
type write struct {
	sql  string
	args []any
	// row orders the writes of a group, so that two groups lock rows in the same order.
	row string
	// alone keeps a large write, or one that may well fail, from slowing its neighbours.
	alone bool

	applied bool
	err     error
	done    chan struct{}
}

// pipeline sends the writes that are waiting as one batch with one commit. A write that arrives
// alone leaves at once, so grouping costs nothing until there is a queue.
type pipeline struct {
	pool    *pgxpool.Pool
	queue   chan *write
	closing chan struct{}
	once    sync.Once
	running sync.WaitGroup
}

func newPipeline(pool *pgxpool.Pool) *pipeline {
	p := &pipeline{pool: pool, queue: make(chan *write), closing: make(chan struct{})}
	p.running.Go(p.dispatch)
	return p
}

func (p *pipeline) close() {
	p.once.Do(func() { close(p.closing) })
	p.running.Wait()
}

// do commits w. Once w is on its way, a caller who hangs up no longer stops it.
// After an error that Postgres itself did not send, w may or may not have committed.
func (p *pipeline) do(ctx context.Context, w *write) (applied bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	if w.alone {
		err := p.send([]*write{w})
		return w.applied && err == nil, err
	}
	w.done = make(chan struct{})
	select {
	case p.queue <- w:
	case <-p.closing:
		return false, errClosed
	case <-ctx.Done():
		return false, ctx.Err()
	}
	<-w.done
	return w.applied && w.err == nil, w.err
}

func (p *pipeline) dispatch() {
	turns := make(chan struct{}, groupsAtOnce)
	patience := time.NewTimer(0)
	for {
		var first *write
		select {
		case first = <-p.queue:
		case <-p.closing:
			return
		}
		// A group on a stalled connection must not hold up those behind it.
		patience.Reset(patienceForGroup)
		select {
		case turns <- struct{}{}:
		case <-patience.C:
			turns = make(chan struct{}, groupsAtOnce)
			turns <- struct{}{}
		}
		group, turn := p.gather(first), turns
		p.running.Go(func() {
			p.commit(group)
			<-turn
			for _, w := range group {
				close(w.done)
			}
		})
	}
}

func (p *pipeline) gather(first *write) []*write {
	group := []*write{first}
	for len(group) < maxGroup {
		select {
		case w := <-p.queue:
			group = append(group, w)
		default:
			return group
		}
	}
	return group
}

func (p *pipeline) commit(group []*write) {
	slices.SortStableFunc(group, func(a, b *write) int { return cmp.Compare(a.row, b.row) })
	err := p.send(group)
	retryApart := len(group) > 1 && rolledBack(err)
	for _, w := range group {
		if w.err = err; retryApart {
			w.err = p.send([]*write{w})
		}
	}
}

func (p *pipeline) send(group []*write) error {
	ctx, cancel := bounded(context.Background())
	defer cancel()
	var batch pgx.Batch
	for _, w := range group {
		batch.Queue(w.sql, w.args...).QueryRow(func(row pgx.Row) error { return row.Scan(&w.applied) })
	}
	return p.pool.SendBatch(ctx, &batch).Close()
}

// rolledBack reports whether Postgres refused a statement, which undoes its whole group.
// A fatal error is no such proof: it can follow the commit.
func rolledBack(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.SeverityUnlocalized == "ERROR"
}
