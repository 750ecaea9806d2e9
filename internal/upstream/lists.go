package upstream

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/sleep"
)

const (
	// listWait is how long a host waits for a slow server's list. Then it gets the last one, and is told when the next has come.
	listWait = 5 * time.Second
	// anyAge takes a list for as long as its server announces no change.
	anyAge = time.Duration(math.MaxInt64)
)

// lists are a server's resources, templates and prompts. Each is fetched only when a host asks,
// since it may be long and costly, and never with the tools, which must not depend on it.
type lists struct {
	mu           sync.Mutex
	capabilities *mcp.ServerCapabilities // nil until the first session
	of           map[*kind]*list
}

type list struct {
	entries      []entry
	began, ended time.Time     // of the latest fetch
	outdated     bool          // since it began
	fetching     chan struct{} // nil unless a fetch is under way
}

// resetLists forgets the lists of the last session, which may have been another account's.
func (s *server) resetLists(capabilities *mcp.ServerCapabilities) {
	s.lists.mu.Lock()
	defer s.lists.mu.Unlock()
	s.lists.capabilities, s.lists.of = capabilities, map[*kind]*list{}
	for _, k := range kinds {
		s.gateway.Health.Clear(s.listSource(k))
		if k.declared(capabilities) {
			s.lists.of[k] = &list{outdated: true}
			sleep.Wake(s.gateway.listsChanged)
		}
	}
}

func (s *server) listSource(k *kind) string { return healthSource(s.name) + ": " + k.name }

// outdate follows a server's notice of a change. Hosts are told once, until one has asked again.
func (s *server) outdate(changed ...*kind) {
	s.lists.mu.Lock()
	defer s.lists.mu.Unlock()
	for _, k := range changed {
		if l := s.lists.of[k]; l != nil && !l.outdated {
			l.outdated = true
			sleep.Wake(s.gateway.listsChanged)
		}
	}
}

// mayOffer is true also of a server that has never answered.
func (s *server) mayOffer(declared func(*mcp.ServerCapabilities) bool) bool {
	s.lists.mu.Lock()
	defer s.lists.mu.Unlock()
	return s.lists.capabilities == nil || declared(s.lists.capabilities)
}

// entries returns one of the server's lists, and first fetches it if it is older than maxAge.
func (v view) entries(ctx context.Context, k *kind, maxAge time.Duration) []entry {
	s := v.server
	s.lists.mu.Lock()
	defer s.lists.mu.Unlock()
	l := s.lists.of[k]
	if l == nil {
		return nil
	}
	if l.fetching == nil && (l.outdated || time.Since(l.ended) > maxAge) {
		l.began, l.outdated, l.fetching = time.Now(), false, make(chan struct{})
		go v.refetch(k, l)
	}
	if fetching, limit := l.fetching, l.began.Add(listWait); fetching != nil {
		s.lists.mu.Unlock()
		sleep.Until(ctx, fetching, time.Until(limit))
		s.lists.mu.Lock()
	}
	return l.entries
}

func (v view) refetch(k *kind, l *list) {
	s := v.server
	ctx, cancel := context.WithTimeout(s.gateway.ctx, v.settings.Timeout)
	defer cancel()
	entries, err := s.listEntries(ctx, k)

	s.lists.mu.Lock()
	defer s.lists.mu.Unlock()
	close(l.fetching)
	if l.fetching, l.ended = nil, time.Now(); s.lists.of[k] != l {
		return
	}
	if err == nil || len(entries) > 0 {
		if l.entries = entries; l.outdated || time.Since(l.began) >= listWait {
			sleep.Wake(s.gateway.listsChanged)
		}
	}
	if err == nil {
		s.gateway.Health.Clear(s.listSource(k))
	} else {
		s.gateway.Health.Set(s.listSource(k), incomplete(k, err))
	}
}

func incomplete(k *kind, err error) string {
	return fmt.Sprintf("Its list of %s may be incomplete. %v", k.name, err)
}

// view is a server under the configuration in force, with the lists that one request needs.
type view struct {
	server   *server
	settings config.MCPServer
	lists    map[*kind][]entry
}

// views returns the servers that exist for who, by name.
func (g *Gateway) views(ctx context.Context, who action.Principal, maxAge time.Duration, wanted ...*kind) (views []view) {
	g.Settle(ctx)
	g.mu.Lock()
	servers, file := g.servers, g.file
	g.mu.Unlock()
	var fetching sync.WaitGroup
	var filling sync.Mutex
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		v := view{servers[name], file.MCPServers[name], map[*kind][]entry{}}
		if tools := v.server.listing.Load(); !who.SeesAnyOf(v.settings.Teams) || tools != nil && tools.loops {
			continue
		}
		// What an account held is not shown once the gate has lost or given up that account.
		if views = append(views, v); g.Held(name) != "" {
			continue
		}
		for _, k := range wanted {
			fetching.Go(func() {
				entries := v.entries(ctx, k, maxAge)
				filling.Lock()
				defer filling.Unlock()
				v.lists[k] = entries
			})
		}
	}
	fetching.Wait()
	return views
}

func (v view) find(k *kind, key string) (entry, bool) {
	i := slices.IndexFunc(v.lists[k], func(e entry) bool { return e.key == key })
	if i < 0 {
		return entry{}, false
	}
	return v.lists[k][i], true
}

// notListed refuses what read does not cover.
func (v view) notListed(what, entry string) error {
	return action.Errorf(action.CodeForbidden, "This %s of the server %s may not be read, and nothing was sent.", what, v.server.name).
		Then(fmt.Sprintf("Tell the user. An operator can allow it by adding %.300q to that server's read in yesonce.yaml.", entry))
}

// ListsChanged has a value once the resources or prompts may have changed. It is for one reader.
func (g *Gateway) ListsChanged() <-chan struct{} { return g.listsChanged }
