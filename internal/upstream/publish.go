package upstream

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/secret"
	"github.com/yesonce/yesonce/internal/tool"
)

const maxNotesShown = 5

// toolSet is the upstreams' tools, worked out from one configuration and the servers' latest lists.
type toolSet struct {
	*Gateway
	file       *config.File
	secrets    *secret.Store
	configured []*tool.Entry

	taken  map[string]bool
	writes []*tool.Entry
	reads  map[string]*Read
}

// publish puts the writes into the catalogue and the reads into the gateway. A server that is down keeps its tools.
func (g *Gateway) publish() {
	g.publishing.Lock()
	defer g.publishing.Unlock()
	g.mu.Lock()
	e := toolSet{Gateway: g, file: g.file, secrets: g.secrets, configured: g.configured, taken: map[string]bool{}, reads: map[string]*Read{}}
	servers := g.servers
	g.mu.Unlock()

	for _, name := range g.Reserved {
		e.taken[name] = true
	}
	var noted []string
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if notes := firstNotes(e.add(servers[name])); len(notes) > 0 {
			source, text := healthSource(name)+": tools", strings.Join(notes, " ")
			g.Health.Set(source, text)
			if noted = append(noted, source); !slices.Contains(g.noted, source) {
				g.Log.Warn("an MCP server's tools have a problem", "server", name, "problem", text)
			}
		}
	}
	for _, source := range g.noted {
		if !slices.Contains(noted, source) {
			g.Health.Clear(source)
		}
	}
	g.noted = noted
	g.mu.Lock()
	g.reads = e.reads
	g.mu.Unlock()
	g.Catalogue.Offer(e.writes)
}

func firstNotes(notes []string) []string {
	if more := len(notes) - maxNotesShown; more > 0 {
		return append(notes[:maxNotesShown], fmt.Sprintf("There are %d more.", more))
	}
	return notes
}

// add takes in one server's tools, and returns what an admin should know about them.
func (e *toolSet) add(s *server) (notes []string) {
	list := s.listing.Load()
	if list == nil {
		return nil
	}
	notes = slices.Clone(list.notes)
	settings := e.file.MCPServers[s.name]
	for _, name := range settings.ToolPatterns() {
		if !slices.ContainsFunc(list.tools, func(t listedTool) bool { return config.MatchesName(name, t.Tool) }) {
			notes = append(notes, fmt.Sprintf("read names %q, and the server has no such tool.", name))
		}
	}
	known := e.profiled(s, list)
	if settings.TrustsAnnotations() && !slices.ContainsFunc(list.tools, func(t listedTool) bool { return t.claimsRead }) {
		notes = append(notes, "read says annotated, and the server marks no tool as read-only; name its reads instead.")
	}
	notes = append(notes, e.refine(known)...)
	for _, listed := range list.tools {
		name, ok := e.nameFor(listed.Listed)
		if !ok {
			continue
		}
		if known.reads(listed) {
			e.reads[name] = &Read{
				Name: name, Title: listed.Title, Description: listed.Description, Input: listed.Input.JSON, Output: listed.Output,
				Deferred: settings.Defer, teams: settings.Teams, tool: listed.Tool, timeout: settings.Timeout, server: s,
			}
		} else if write, err := tool.Implied(name, listed.Listed, e.file, e.secrets, e.senderFor(name)); err == nil {
			e.writes = append(e.writes, known.complete(write, listed))
		} else {
			notes = append(notes, fmt.Sprintf("%.80q is left out: %v.", listed.Tool, err))
		}
	}
	return notes
}

// refine completes the file's own tools that call this server.
func (e *toolSet) refine(known profiled) (notes []string) {
	for _, entry := range e.configured {
		t := entry.Tool()
		if t.Upstream == nil || t.Upstream.Server != known.server.name {
			continue
		}
		if listed, ok := known.list.find(t.Upstream.Tool); !ok {
			notes = append(notes, fmt.Sprintf("tools.%s calls %q, and the server has no such tool.", t.Name, t.Upstream.Tool))
		} else if refined, err := entry.Refined(listed.Listed, e.file.Tools[t.Name]); err != nil {
			notes = append(notes, fmt.Sprintf("tools.%s does not take the server's schema: %v.", t.Name, err))
		} else if call := e.file.Tools[t.Name].MCP; call != nil && len(call.With) > 0 {
			e.writes = append(e.writes, refined) // A profile would describe the agent's arguments, and not those that are sent.
		} else {
			e.writes = append(e.writes, known.complete(refined, listed))
		}
	}
	return notes
}

// nameFor gives a tool its name. It has none if the file's own tool of that name stands in its place.
func (e *toolSet) nameFor(listed tool.Listed) (string, bool) {
	name := tool.UpstreamName(listed.Server, listed.Tool)
	if _, described := e.file.Tools[name]; described {
		return "", false
	}
	if e.taken[name] || e.Catalogue.Holds(name) {
		name = tool.DistinctName(listed.Server, listed.Tool)
	}
	e.taken[name] = true
	return name, true
}
