package upstream

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/secret"
	"github.com/yesonce/yesonce/internal/sleep"
	"github.com/yesonce/yesonce/internal/tool"
)

// server is one entry of mcpServers, for as long as the file does not change how it is reached.
type server struct {
	gateway  *Gateway
	name     string
	settings config.MCPServer
	baseDir  string
	secrets  *secret.Store
	address  string // as in its tools' digests
	identity string // the address, and where the secrets in it come from

	created time.Time
	tried   chan struct{}   // closed once the first start has worked or failed
	retired context.Context // ends once the file no longer has these settings
	retire  context.CancelFunc
	stopped chan struct{}
	listing atomic.Pointer[listing] // nil until the first
	lists   lists
	hidden  hiddenValues
	signIn  atomic.Pointer[signIn] // that of the latest session

	mu           sync.Mutex
	session      *session      // nil while it takes no calls
	problem      string        // why it is down; empty while it may yet come up
	stateChanged chan struct{} // closed when session or problem changes
	calls        map[*time.Time]bool
	idle         sync.WaitGroup
	given        map[string][]string // the last values that it was given for each variable
}

func newServer(g *Gateway, name string, file *config.File, secrets *secret.Store) *server {
	s := &server{
		gateway: g, name: name, settings: file.MCPServers[name], baseDir: file.Dir, secrets: secrets, created: time.Now(),
		tried: make(chan struct{}), stopped: make(chan struct{}), stateChanged: make(chan struct{}),
		calls: map[*time.Time]bool{}, given: map[string][]string{},
	}
	s.retired, s.retire = context.WithCancel(context.Background())
	s.address = tool.AddressOf(file, s.settings)
	s.identity = s.address
	for _, name := range slices.Sorted(maps.Keys(file.Secrets)) {
		if strings.Contains(s.address, "${"+name+"}") {
			s.identity += config.Settings(file.Secrets[name])
		}
	}
	return s
}

// set says where calls go now. With neither a session nor a problem, they wait. A retired server takes no more.
func (s *server) set(n *session, problem string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n != nil && s.retired.Err() != nil {
		return
	}
	s.session, s.problem = n, problem
	close(s.stateChanged)
	s.stateChanged = make(chan struct{})
}

// whyDown follows the server's name in a sentence. It is empty for a server that is up, or may yet come up.
func (s *server) whyDown() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.problem
}

// acquire returns the session for one call, which ends with done.
func (s *server) acquire(ctx context.Context) (n *session, done func(), err error) {
	deadline, _ := ctx.Deadline()
	for {
		s.mu.Lock()
		n, problem, stateChanged := s.session, s.problem, s.stateChanged
		if n != nil {
			s.calls[&deadline] = true
			s.idle.Add(1)
		}
		s.mu.Unlock()
		switch {
		case n != nil:
			return n, func() { s.release(&deadline) }, nil
		case problem != "":
			return nil, nil, fmt.Errorf("the server %s %s", s.name, problem)
		}
		select {
		case <-stateChanged:
		case <-ctx.Done():
			return nil, nil, fmt.Errorf("the server %s is starting, or does not answer", s.name)
		}
	}
}

func (s *server) release(deadline *time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.calls, deadline)
	s.idle.Done()
}

// busyFor is the longest that a call under way may still take.
func (s *server) busyFor() (longest time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for deadline := range s.calls {
		longest = max(longest, time.Until(*deadline))
	}
	return longest
}

// holdUntilAnswered holds new calls until the server has shown that it still answers. A write sent to one that hangs would be uncertain.
func (s *server) holdUntilAnswered(n *session) { s.holdCalls(n, n.unanswered) }

// holdCalls holds new calls, and wakes follow through the channel why.
func (s *server) holdCalls(n *session, why chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session == n {
		s.session = nil
		sleep.Wake(why)
	}
}
