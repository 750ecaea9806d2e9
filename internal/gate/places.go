package gate

import (
	"crypto/rand"
	"maps"
	"slices"
	"sync"

	"github.com/yesonce/yesonce/internal/action"
)

// placesPerTool is how many actions of one tool a process works on at once. There is no
// limit across tools, so a slow one can use up only its own places.
const placesPerTool = 64

// Job is the right to take one action a step further in this process. Its holder must free it.
type Job struct {
	ID, Tool  string
	LeaseName string
	// Action is as it was last saved, or nil if it must be read.
	Action *action.Action
}

// Places holds the jobs of one process. The gate takes one when it approves an action, and the worker when it finds one due.
type Places struct {
	mu     sync.Mutex
	open   bool
	run    func(Job)
	active map[string]struct{} // by action id
	busy   map[string]int      // by tool
	taken  sync.WaitGroup
}

// Open lets places be taken. Each job that is handed over is run in a goroutine of its own.
func (p *Places) Open(run func(Job)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open, p.run, p.active, p.busy = true, run, map[string]struct{}{}, map[string]int{}
}

// Close gives out no more places, and waits until all are free.
func (p *Places) Close() {
	p.mu.Lock()
	p.open = false
	p.mu.Unlock()
	p.taken.Wait()
}

// Take returns a job for the action. It fails if the action has one already, or with full if its tool has no free place.
func (p *Places) Take(id, tool string) (job Job, ok, full bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, taken := p.active[id]; taken {
		return job, false, false
	}
	if !p.open || p.busy[tool] >= placesPerTool {
		return job, false, true
	}
	p.active[id] = struct{}{}
	p.busy[tool]++
	p.taken.Add(1)
	return Job{ID: id, Tool: tool, LeaseName: rand.Text()}, true, false
}

// Hand passes a job to the worker.
func (p *Places) Hand(job Job) { go p.run(job) }

// Free gives a job's place back.
func (p *Places) Free(job Job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.active, job.ID)
	if p.busy[job.Tool]--; p.busy[job.Tool] == 0 {
		delete(p.busy, job.Tool)
	}
	p.taken.Done()
}

// Active returns the ids of the actions that have a job.
func (p *Places) Active() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.active))
}
