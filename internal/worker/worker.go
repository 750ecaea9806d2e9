// Package worker takes approved actions through their executors: it starts them, renews their leases,
// records how they ended, and recovers what a dead process left behind. Package action decides each step.
package worker

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/live"
	"github.com/yesonce/yesonce/internal/memory"
	"github.com/yesonce/yesonce/internal/sleep"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/tool"
)

const (
	// restPerRow spaces out the scans of a long backlog, so that they take a few percent of a core at most.
	restPerRow = 60 * time.Microsecond
	// quietRestPerRow takes its place while nothing changes and nothing falls due.
	quietRestPerRow = 5 * restPerRow
	budgetBytes     = 36 << 20
	minRest         = 25 * time.Millisecond
)

// Worker sends the actions of one process.
type Worker struct {
	gate     *gate.Gate
	dispatch gate.Dispatcher
	tools    *tool.Catalogue
	log      *slog.Logger
	budget   *memory.Budget // for the arguments and outputs of all jobs, shared out by tool

	mu sync.Mutex
	// waiting holds, by tool, the ids of actions that were found due while the tool had no free place.
	waiting map[string][]string

	late     sync.WaitGroup // the waits for answers that come after a timeout
	stopping chan struct{}
	wake     chan struct{}
}

// New makes a worker.
func New(g *gate.Gate, tools *tool.Catalogue, log *slog.Logger) *Worker {
	return &Worker{
		gate: g, dispatch: g.Dispatcher(), tools: tools, log: log, budget: memory.NewBudget(budgetBytes),
		waiting: map[string][]string{}, stopping: make(chan struct{}), wake: make(chan struct{}, 1),
	}
}

// Run works until ctx ends, then lets the sends under way finish and records them.
func (w *Worker) Run(ctx context.Context) {
	w.dispatch.Open(func(next gate.Job) { (&job{Worker: w, Job: next}).run() })
	var sweeping sync.WaitGroup
	sweeping.Go(func() { w.keepSweeping(ctx) })
	w.keepScanning(ctx)

	if running := len(w.dispatch.Active()); running > 0 {
		w.log.Info("waiting for running writes to finish", "count", running)
	}
	close(w.stopping)
	w.dispatch.Close()
	sweeping.Wait()
	w.late.Wait()
}

// keepScanning gives a job to each action that is due. The follower reports a lost database, so failures here are quiet.
func (w *Worker) keepScanning(ctx context.Context) {
	for ctx.Err() == nil {
		changed := w.gate.Changes()
		w.mu.Lock()
		fullTools := slices.Collect(maps.Keys(w.waiting))
		w.mu.Unlock()
		scan, err := w.dispatch.ScanDue(ctx, fullTools)
		if err != nil {
			w.log.Debug("cannot look for due actions", "error", err)
		}
		w.offer(scan.Due)

		quietRest := time.Duration(scan.Effort) * quietRestPerRow
		if !scan.NextDue.IsZero() {
			quietRest = max(0, min(quietRest, scan.NextDue.Sub(w.gate.Now())))
		}
		polled := time.After(live.UntilPoll(quietRest))
		if woken := w.await(ctx, time.After(max(minRest, time.Duration(scan.Effort)*restPerRow)), nil); !woken {
			w.await(ctx, polled, changed)
		}
	}
}

// await returns when one of the channels is ready or ctx ends, or with true when a job has asked for a scan.
func (w *Worker) await(ctx context.Context, timer <-chan time.Time, changed <-chan struct{}) (woken bool) {
	select {
	case <-w.wake:
		return true
	case <-timer:
	case <-changed:
	case <-ctx.Done():
	}
	return false
}

func (w *Worker) keepSweeping(ctx context.Context) {
	for rest := live.UntilPoll(0); sleep.For(ctx, rest); {
		found, effort, err := w.dispatch.Sweep(ctx)
		rest = live.UntilPoll(time.Duration(effort) * quietRestPerRow)
		if err != nil {
			w.log.Debug("cannot expire actions", "error", err)
		} else if found > 0 {
			rest = minRest // there may be more
		}
	}
}

// offer gives each action a job, or a turn at the next free place of its tool.
func (w *Worker) offer(due []store.Due) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, found := range due {
		w.waiting[found.Tool] = append(w.waiting[found.Tool], found.ID)
	}
	for toolName := range w.waiting {
		w.fillPlaces(toolName)
	}
}

// free gives a job's place to the next action that waits for one.
func (w *Worker) free(done gate.Job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dispatch.Free(done)
	if len(w.waiting[done.Tool]) > 0 && w.fillPlaces(done.Tool) {
		sleep.Wake(w.wake)
	}
}

// fillPlaces is called with mu held. It reports whether nothing of the tool is left waiting.
func (w *Worker) fillPlaces(toolName string) (emptied bool) {
	for ids := w.waiting[toolName]; len(ids) > 0; ids = ids[1:] {
		next, ok, full := w.dispatch.Take(ids[0], toolName)
		if full {
			w.waiting[toolName] = ids
			return false
		}
		if ok {
			w.dispatch.Hand(next)
		}
	}
	delete(w.waiting, toolName)
	return true
}
