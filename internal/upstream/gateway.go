// Package upstream owns the gate's sessions with other MCP servers: it starts them, keeps them running, turns their
// tools into gated writes and plain reads, and makes each call at most once. It also passes on their resources and prompts.
package upstream

import (
	"context"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/health"
	"github.com/yesonce/yesonce/internal/secret"
	"github.com/yesonce/yesonce/internal/sleep"
	"github.com/yesonce/yesonce/internal/tool"
	"github.com/yesonce/yesonce/internal/upstream/oauth"
)

// Identity is how the gate names itself to MCP peers.
func Identity() *mcp.Implementation {
	identity := &mcp.Implementation{Name: "yesonce", Version: "devel"}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		identity.Version = info.Main.Version
	}
	return identity
}

// Options are what a gateway needs.
type Options struct {
	Catalogue *tool.Catalogue
	Reserved  []string // names that no upstream's tool may take
	// Connections may be nil, and no server then gets OAuth.
	Connections *oauth.Manager
	Health      *health.Board
	Log         *slog.Logger
}

// Gateway holds the servers of the configuration in force. It is safe for concurrent use.
type Gateway struct {
	Options

	ctx          context.Context
	running      sync.WaitGroup
	listsChanged chan struct{}

	publishing sync.Mutex // held before mu, and for as long as a list takes to compile
	noted      []string   // the sources on the health board that are about tool lists

	mu         sync.Mutex
	file       *config.File
	secrets    *secret.Store
	configured []*tool.Entry
	servers    map[string]*server
	reads      map[string]*Read
}

// New makes a gateway with no servers. Those that it is given run until ctx ends.
func New(ctx context.Context, options Options) *Gateway {
	return &Gateway{Options: options, ctx: ctx, listsChanged: make(chan struct{}, 1)}
}

// Configure starts the file's servers, and stops those that it no longer has, once their calls have ended.
// A server whose settings are the same keeps running. configured are the file's own tools.
func (g *Gateway) Configure(file *config.File, secrets *secret.Store, configured []*tool.Entry) {
	g.mu.Lock()
	before, servers := g.servers, map[string]*server{}
	for name, settings := range file.MCPServers {
		if settings.Disabled || g.ctx.Err() != nil {
			continue
		}
		next, old := newServer(g, name, file, secrets), before[name]
		if old != nil && old.identity == next.identity {
			servers[name] = old
			continue
		}
		servers[name] = next
		g.running.Go(func() { next.run(g.ctx, old) })
	}
	for name, old := range before {
		if servers[name] != old {
			old.retire()
		}
	}
	g.file, g.secrets, g.configured, g.servers = file, secrets, configured, servers
	g.mu.Unlock()

	for _, entry := range configured {
		entry.Connect(g.senderFor(entry.Tool().Name))
	}
	g.publish()
	sleep.Wake(g.listsChanged)
}

// Wait returns once ctx has ended and every server has stopped.
func (g *Gateway) Wait(ctx context.Context) {
	<-ctx.Done()
	g.mu.Lock() // After this, Configure starts no more.
	g.servers = nil
	g.mu.Unlock()
	g.running.Wait()
}

// Settle waits until each server that was only just started has listed its tools or failed.
func (g *Gateway) Settle(ctx context.Context) {
	for _, s := range g.current() {
		sleep.Until(ctx, s.tried, time.Until(s.created.Add(startGrace)))
	}
}

// Absent names the server that a tool would belong to, if that server has never listed its tools.
func (g *Gateway) Absent(who action.Principal, toolName string) (server string, absent bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for name, s := range g.servers {
		if who.SeesAnyOf(g.file.MCPServers[name].Teams) && strings.HasPrefix(toolName, tool.UpstreamName(name, "")) && s.listing.Load() == nil {
			return name, true
		}
	}
	return "", false
}

func (g *Gateway) current() map[string]*server {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.servers
}

// Read returns one of the tools that need no yes, if it exists for who.
func (g *Gateway) Read(who action.Principal, name string) (*Read, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if read, ok := g.reads[name]; ok && who.SeesAnyOf(read.teams) {
		return read, true
	}
	return nil, false
}

// Reads returns the tools that need no yes and exist for who, in no order.
func (g *Gateway) Reads(who action.Principal) []*Read {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(g.reads)), func(r *Read) bool { return !who.SeesAnyOf(r.teams) })
}

func healthSource(server string) string { return "MCP server " + server }
