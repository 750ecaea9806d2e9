// Package worker takes approved actions through their executors: it starts them, renews their leases,
// records how they ended, and recovers what a dead process left behind.
package worker

import (
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/live"
	"github.com/yesonce/yesonce/internal/tool"
)

const (
	// perTool is how many actions of one tool a process works on at once. There is no
	// limit across tools, so a slow one can use up only its own places.
	perTool       = 64
	scannedAtOnce = 256
)

// Worker sends the actions of one process.
type Worker struct {
	gate     *gate.Gate
	dispatch gate.Dispatcher
	tools    *tool.Catalogue
	log      *slog.Logger

	mu      sync.Mutex
	active  map[string]struct{} // by action id
	busy    map[string]int      // by tool
	stopped bool
	jobs    sync.WaitGroup

	stopping chan struct{}
	wake     chan struct{}
}

// New makes a worker and attaches it to the gate.
func New(g *gate.Gate, tools *tool.Catalogue, log *slog.Logger) *Worker {
	w := &Worker{
		gate: g, tools: tools, log: log,
		active: map[string]struct{}{}, busy: map[string]int{},
		stopping: make(chan struct{}), wake: make(chan struct{}, 1),
	}
	w.dispatch = g.Attach(w)
	return w
}

// Run works until ctx ends, then lets the sends under way finish and records them.
func (w *Worker) Run(ctx context.Context) {
	var sweeping sync.WaitGroup
	sweeping.Go(func() { w.sweep(ctx) })

	poll := time.NewTicker(live.PollEvery)
	defer poll.Stop()
	for ctx.Err() == nil {
		changed := w.gate.Changes()
		w.scan(ctx)
		select {
		case <-changed:
		case <-w.wake:
		case <-poll.C:
		case <-ctx.Done():
		}
	}

	w.mu.Lock()
	w.stopped = true
	if len(w.active) > 0 {
		w.log.Info("waiting for running writes to finish", "count", len(w.active))
	}
	w.mu.Unlock()
	close(w.stopping)
	sweeping.Wait()
	w.jobs.Wait()
}

func (w *Worker) sweep(ctx context.Context) {
	poll := time.NewTicker(live.PollEvery)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-poll.C:
		}
		if err := w.dispatch.Sweep(ctx); err != nil {
			w.log.Debug("cannot expire actions", "error", err)
		}
	}
}

// scan starts a job for each action that is due. The follower reports a lost database, so failures here are quiet.
func (w *Worker) scan(ctx context.Context) {
	w.mu.Lock()
	ids := slices.Collect(maps.Keys(w.active))
	var full []string
	for name, count := range w.busy {
		if count >= perTool {
			full = append(full, name)
		}
	}
	w.mu.Unlock()

	found, err := w.dispatch.Due(ctx, full, ids, scannedAtOnce)
	if err != nil {
		w.log.Debug("cannot look for due actions", "error", err)
		return
	}
	filled := false
	for _, due := range found {
		if j, ok := w.admit(due.ID, due.Tool); ok {
			go j.run(nil)
		} else {
			filled = true
		}
	}
	// Other tools' actions may lie behind those of a tool that has just filled up.
	if filled && len(found) == scannedAtOnce {
		w.rescan()
	}
}

func (w *Worker) rescan() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Offer takes an action that was just approved, sparing it the wait for the next scan.
func (w *Worker) Offer(a *action.Action) {
	if j, ok := w.admit(a.ID, a.Tool); ok {
		go j.run(a)
	}
}

// Admit sets a place aside for an action whose start is about to commit together with its yes.
func (w *Worker) Admit(a *action.Action) (string, func(*action.Action, error), bool) {
	j, ok := w.admit(a.ID, a.Tool)
	if !ok {
		return "", nil, false
	}
	return j.lease, func(started *action.Action, err error) {
		if started == nil && err == nil {
			j.leave()
		} else {
			go j.run(started)
		}
	}, true
}

// admit takes one of the tool's places. The job must be run, or left.
func (w *Worker) admit(id, toolName string) (*job, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, taken := w.active[id]; taken || w.stopped || w.busy[toolName] >= perTool {
		return nil, false
	}
	w.active[id] = struct{}{}
	w.busy[toolName]++
	w.jobs.Add(1)
	return &job{Worker: w, id: id, toolName: toolName, lease: rand.Text()}, true
}

func (j *job) leave() {
	j.mu.Lock()
	wasFull := j.busy[j.toolName] >= perTool
	delete(j.active, j.id)
	if j.busy[j.toolName]--; j.busy[j.toolName] == 0 {
		delete(j.busy, j.toolName)
	}
	j.mu.Unlock()
	if wasFull {
		j.rescan()
	}
	j.jobs.Done()
}
