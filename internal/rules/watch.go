package rules

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/sleep"
)

const (
	scanEvery = 500 * time.Millisecond
	// scanPauseFactor is how many times longer than a scan took the next one waits, so that a huge library costs little.
	scanPauseFactor = 20
	pullEvery       = 10 * time.Second
	// pullTimeout bounds how long a pull in the background can keep a commit waiting.
	pullTimeout = 20 * time.Second
	// maxRefreshed is how many pending actions of each tool are kept up to date.
	maxRefreshed = 10_000
)

// Watcher is told what Watch finds.
type Watcher struct {
	// Refresh has a pending action previewed again.
	Refresh func(ctx context.Context, id string) error
	// Cancel ends a pending action that still has these arguments.
	Cancel func(ctx context.Context, id, fingerprint, reason string) error
	// Report is given the library's problems whenever they change.
	Report func([]Problem)
}

// Prepare makes the library's directory a repository if it is none. After an error, Watch reports it and tries again.
func (l *Library) Prepare(ctx context.Context) error {
	err := l.repo.Prepare(ctx)
	l.setRepoProblem(err)
	return err
}

// AwaitFirstPull returns once Watch has tried the remote, so that a new clone does not pass for an empty library.
func (l *Library) AwaitFirstPull(ctx context.Context) {
	if l.options.Remote != nil {
		select {
		case <-l.pulledOnce:
		case <-ctx.Done():
		}
	}
}

// Watch keeps the library in step with its files and its remote, and pending proposals in step with the library,
// until ctx ends. It is called once.
func (l *Library) Watch(ctx context.Context, w Watcher) {
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { l.syncRepository(ctx) })

	var seen *contents
	var reported []Problem
	// A proposal that was previewed before a change may be stored after it, so each change gets a second look.
	looksLeft := 0
	for {
		began := time.Now()
		library := l.directory.rescan().contents
		pause := max(scanEvery, min(scanPauseFactor*time.Since(began), 4*scanEvery))
		if library != seen {
			seen, looksLeft = library, 2
			library.index() // so that no search has to make it
		}
		if looksLeft > 0 && l.refreshPending(ctx, w) == nil {
			looksLeft--
		}
		if problems := l.problemsWith(library); !slices.Equal(problems, reported) {
			reported = problems
			w.Report(problems)
		}
		if !sleep.Until(ctx, l.scanRequested, pause) {
			return
		}
	}
}

// refreshPending keeps the pending actions in step with the library.
func (l *Library) refreshPending(ctx context.Context, w Watcher) error {
	var failures error
	for _, tool := range []string{ProposeTool, RetireTool} {
		outlines, err := l.options.Actions.Outlines(ctx, tool, action.Pending, maxRefreshed)
		failures = errors.Join(failures, err)
		for _, o := range outlines {
			if err := l.refresh(ctx, w, o); err != nil && action.CodeOf(err) == "" {
				failures = err
			}
		}
	}
	return failures
}

// refresh ends an action that was overtaken. It asks for a new preview only where that would differ, so that a long queue costs no writes.
func (l *Library) refresh(ctx context.Context, w Watcher, o action.Outline) error {
	request, err := l.requestOf(ctx, o.ID, o.Fingerprint)
	if err != nil {
		return err
	}
	compared := ""
	c, planErr := l.plan(request, authorship{action: o.ID, agent: o.Agent})
	if planErr == nil {
		if compared = action.Hash([]byte(c.compared)); compared == o.Compared {
			return nil
		}
	}
	switch reason, err := l.overtaken(ctx, o.ID, request); {
	case err != nil:
		return err
	case reason != "":
		return w.Cancel(ctx, o.ID, o.Fingerprint, reason)
	case compared != o.Compared:
		return w.Refresh(ctx, o.ID)
	default:
		return nil
	}
}

// syncRepository finishes the commits of processes that died. It pulls regularly, and at once when a rule has been written.
func (l *Library) syncRepository(ctx context.Context) {
	var pulled time.Time
	writes := 0
	for {
		due := l.repo.Interrupted()
		if l.options.Remote != nil {
			count, err := l.options.Actions.Successes(ctx, ProposeTool, RetireTool)
			if err == nil && count != writes {
				writes, due = count, true
			}
			due = due || time.Since(pulled) > pullEvery
		} else if l.repoProblem.Load() != nil {
			due = true
		}
		if due {
			limited, cancel := context.WithTimeout(ctx, pullTimeout)
			l.setRepoProblem(l.pull(limited))
			cancel()
			if pulled.IsZero() {
				close(l.pulledOnce)
			}
			pulled = time.Now()
			sleep.Wake(l.scanRequested)
		}
		if !sleep.For(ctx, scanEvery) {
			return
		}
	}
}

func (l *Library) pull(ctx context.Context) error {
	tx, err := l.repo.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.End()
	return tx.Pull(ctx)
}

func (l *Library) setRepoProblem(err error) {
	if err == nil {
		l.repoProblem.Store(nil)
	} else {
		l.repoProblem.Store(&Problem{Reason: "The library's repository needs attention: " + err.Error() + "."})
	}
}
