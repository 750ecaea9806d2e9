package live

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/yesonce/yesonce/internal/sleep"
	"github.com/yesonce/yesonce/internal/store"
)

const (
	// Under load, rounds are spaced out so that each covers many events.
	restPerWork = 16
	maxRest     = 100 * time.Millisecond
	readAtOnce  = 5000
)

// Follow passes on what committed events did, from position from, until ctx ends.
func (h *Hub) Follow(ctx context.Context, st *store.Store, from int64, log *slog.Logger) {
	heard := make(chan struct{}, 1)
	var listening sync.WaitGroup
	defer listening.Wait()
	listening.Go(func() { listen(ctx, st, heard) })

	f := follower{hub: h, store: st, position: from, rewinds: st.Rewinds()}
	poll := time.NewTimer(UntilPoll(0))
	defer poll.Stop()
	for failing := false; ; {
		var step func(context.Context) error
		select {
		case <-ctx.Done():
			return
		case <-heard:
			step = f.read
		case <-st.Wrote():
			step = f.announce
		case <-poll.C:
			step = f.poll
			poll.Reset(UntilPoll(0))
		}
		began := time.Now()
		err := step(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn("lost the database; nothing runs until it is back", "error", err)
		} else if err == nil && failing {
			log.Info("the database is back")
		}
		failing = err != nil
		time.Sleep(min(restPerWork*time.Since(began), maxRest))
	}
}

func listen(ctx context.Context, st *store.Store, heard chan<- struct{}) {
	for ok := true; ok; ok = sleep.For(ctx, time.Second) {
		// The poll covers for a broken listener, and reports a broken database.
		_ = st.Listen(ctx, func() { sleep.Wake(heard) })
	}
}

type follower struct {
	hub      *Hub
	store    *store.Store
	position int64
	rewinds  int64
}

// poll also keeps the clock right.
func (f *follower) poll(ctx context.Context) error {
	if err := f.store.Ping(ctx); err != nil {
		return err
	}
	return f.read(ctx)
}

// announce tells the other processes of this one's events.
func (f *follower) announce(ctx context.Context) error {
	if err := f.store.Announce(ctx); err != nil {
		return err
	}
	return f.read(ctx)
}

// restart goes on from the end of a log that has gone back, whose positions are being used again.
func (f *follower) restart(ctx context.Context, rewinds int64) error {
	size, err := f.store.LogSize(ctx)
	if err == nil {
		f.position, f.rewinds = size, rewinds
		f.hub.forget()
		f.hub.broadcast()
	}
	return err
}

func (f *follower) read(ctx context.Context) error {
	if rewinds := f.store.Rewinds(); rewinds != f.rewinds {
		return f.restart(ctx, rewinds)
	}
	for {
		touches, err := f.store.Touches(ctx, f.position, readAtOnce)
		if err != nil || touches.End == f.position {
			return err
		}
		for i, id := range touches.ActionIDs {
			f.hub.announce(id, touches.Versions[i], nil)
		}
		f.hub.broadcast()
		read := touches.End - f.position
		if f.position = touches.End; read < readAtOnce {
			return nil
		}
	}
}
