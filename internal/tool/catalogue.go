package tool

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/yesonce/yesonce/internal/nearest"
)

// maxNearest is how many names an unknown tool's error offers.
const maxNearest = 5

// Catalogue holds the tools of every source. It is safe for concurrent use.
type Catalogue struct {
	mu      sync.RWMutex
	tools   map[string]listing
	changed chan struct{}
}

type listing struct {
	source string
	runner *Runner
}

// NewCatalogue returns an empty catalogue.
func NewCatalogue() *Catalogue {
	return &Catalogue{tools: map[string]listing{}, changed: make(chan struct{})}
}

// Set replaces all the tools of one source, such as "config" or "mcp:files". If a name is taken it changes nothing.
func (c *Catalogue) Set(source string, entries []*Entry) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	tools := maps.Clone(c.tools)
	maps.DeleteFunc(tools, func(_ string, l listing) bool { return l.source == source })
	for _, entry := range entries {
		name := entry.runner.Name
		if other, taken := tools[name]; taken {
			return fmt.Errorf("two tools are named %q, one from %s and one from %s; rename one", name, other.source, source)
		}
		tools[name] = listing{source, entry.runner}
	}
	c.tools = tools
	close(c.changed)
	c.changed = make(chan struct{})
	return nil
}

// Lookup returns a tool's read-only half.
func (c *Catalogue) Lookup(name string) (*Tool, bool) {
	runner, ok := c.Runner(name)
	if !ok {
		return nil, false
	}
	return runner.Tool, true
}

// Runner returns the half of a tool that sends.
func (c *Catalogue) Runner(name string) (*Runner, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	l, ok := c.tools[name]
	return l.runner, ok
}

// All returns the tools, ordered by name.
func (c *Catalogue) All() []*Tool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	tools := make([]*Tool, 0, len(c.tools))
	for _, name := range slices.Sorted(maps.Keys(c.tools)) {
		tools = append(tools, c.tools[name].runner.Tool)
	}
	return tools
}

// Nearest returns a few names, the most like this one first.
func (c *Catalogue) Nearest(name string) []string {
	c.mu.RLock()
	names := slices.Sorted(maps.Keys(c.tools))
	c.mu.RUnlock()
	return nearest.Sorted(name, names)[:min(len(names), maxNearest)]
}

// Changed returns a channel that is closed at the next Set. Call it again for the one after.
func (c *Catalogue) Changed() <-chan struct{} {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.changed
}
