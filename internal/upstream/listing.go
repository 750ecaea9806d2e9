package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/tool"
	"github.com/yesonce/yesonce/internal/tool/schema"
)

const (
	maxTools        = 5000
	maxListingBytes = 32 << 20
)

// listing is a server's tools at one time.
type listing struct {
	hash       [sha256.Size]byte
	serverName string       // what it calls itself
	tools      []listedTool // by name
	notes      []string     // on those that are not as the server gave them
	loops      bool         // the server is this gate
}

// listedTool is a server's tool, with secrets masked.
type listedTool struct {
	tool.Listed
	own        string   // what the server calls it, with nothing masked
	arguments  []string // those that its schema names
	claimsRead bool     // the server marks it as read-only
}

// undeclared finds a name that is not among the tool's arguments. Most servers ignore such a one.
func (t listedTool) undeclared(names []string) (name string, found bool) {
	if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(t.arguments, name) }); i >= 0 {
		return names[i], true
	}
	return "", false
}

// rawListing is a listing as the server wrote it.
type rawListing struct {
	serverName string
	tools      []json.RawMessage
}

// list follows every page.
func (s *session) list(ctx context.Context) (*rawListing, error) {
	var tools []json.RawMessage
	seen, size := map[string]bool{}, 0
	for cursor := ""; !seen[cursor]; {
		seen[cursor] = true
		x := &exchange{method: "tools/list"}
		_, err := s.client.ListTools(x.within(ctx), &mcp.ListToolsParams{Cursor: cursor})
		answer := x.answer()
		if c := s.capabilities(); answer != nil && answer.Error != nil && c.Tools == nil && (c.Resources != nil || c.Prompts != nil) {
			break // It has only resources or prompts, and has shown that it answers.
		}
		if answer == nil || answer.Error != nil {
			return nil, errors.Join(err, errNoList)
		}
		page := fieldsOf(answer.Result)
		var elements []json.RawMessage
		if json.Unmarshal(page["tools"], &elements) != nil {
			return nil, errNoList
		}
		tools, size = append(tools, elements...), size+len(answer.Result)
		if len(tools) > maxTools || len(seen) > maxTools || size > maxListingBytes {
			return nil, fmt.Errorf("its list goes on past %d tools or %d MiB", maxTools, maxListingBytes>>20)
		}
		cursor = textOf(page["nextCursor"])
	}
	return &rawListing{s.serverName(), tools}, nil
}

var errNoList = errors.New("it gave no list of tools")

// adopt makes a list the server's own, and reports whether it differs from the last.
func (s *server) adopt(given *rawListing) bool {
	next := &listing{hash: sha256.Sum256(append(slices.Concat(given.tools...), given.serverName...)), serverName: given.serverName}
	if last := s.listing.Load(); last != nil && (last.hash == next.hash || last.loops) {
		return false
	}
	masker := s.masker()
	for _, raw := range given.tools {
		listed, note := readTool(s.name, fieldsOf(maskJSON(masker, raw)))
		if listed.Tool != "" {
			fields := fieldsOf(raw)
			next.tools = append(next.tools, listedTool{
				Listed: listed, own: textOf(fields["name"]), claimsRead: string(fieldsOf(fields["annotations"])["readOnlyHint"]) == "true",
				arguments: slices.Collect(maps.Keys(fieldsOf(fieldsOf(listed.Input.JSON)["properties"]))),
			})
		}
		if note != "" {
			next.notes = append(next.notes, note)
		}
	}
	// A name that needed no change comes first, so that it is the one to keep its plain form in a clash.
	changed := func(t listedTool) string {
		return fmt.Sprint(!strings.HasSuffix(tool.UpstreamName(s.name, t.Tool), t.Tool), t.Tool)
	}
	slices.SortStableFunc(next.tools, func(a, b listedTool) int { return strings.Compare(changed(a), changed(b)) })
	// Of a name that is listed twice the first entry stays, and it is a read only if every entry says so.
	for i := len(next.tools) - 1; i > 0; i-- {
		if earlier, later := &next.tools[i-1], next.tools[i]; earlier.Tool == later.Tool && !later.claimsRead {
			earlier.claimsRead = false
		}
	}
	next.tools = slices.CompactFunc(next.tools, func(a, b listedTool) bool { return a.Tool == b.Tool })
	if s.listsThisGate(next.tools) {
		next = &listing{loops: true, notes: []string{"It leads back to this gate, so its tools are left out. Remove it from mcpServers."}}
	}
	s.listing.Store(next)
	return true
}

// find looks a tool up by the server's name for it, or else by the plainer one that the gate lists it under. l may be nil.
// One that is not listed is to be called as it was named.
func (l *listing) find(name string) (listedTool, bool) {
	exact := func(t listedTool) bool { return t.Tool == name || t.own == name }
	plainer := func(t listedTool) bool {
		gated := t.Server + "_" + name
		return tool.UpstreamName(t.Server, t.Tool) == gated || tool.DistinctName(t.Server, t.Tool) == gated
	}
	if l != nil {
		for _, is := range []func(listedTool) bool{exact, plainer} {
			if i := slices.IndexFunc(l.tools, is); i >= 0 {
				return l.tools[i], true
			}
		}
	}
	return listedTool{own: name}, false
}

// listsThisGate reports whether a list holds the gate's own tools both plain and under this server's name. A pasted block
// may hold the gate's own entry, and each listing would then add a copy of every tool.
func (s *server) listsThisGate(tools []listedTool) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(tools, func(t listedTool) bool { return t.Tool == name })
	}
	own := s.gateway.Reserved
	return len(own) > 0 && has(own[0]) && has(ShortName(tool.UpstreamName(s.name, own[0])))
}

func readTool(server string, fields map[string]json.RawMessage) (listed tool.Listed, note string) {
	listed.Upstream = tool.Upstream{Server: server, Tool: textOf(fields["name"]), Title: textOf(fields["title"])}
	if listed.Tool == "" {
		return listed, "A tool that has no name is left out."
	}
	listed.Description = textOf(fields["description"])
	var err error
	if listed.Input, err = schema.CompileForeign(fields["inputSchema"]); err != nil {
		listed.Input = schema.Any()
		note = fmt.Sprintf("%.80q takes any object, because its schema cannot be used: %.200v.", listed.Tool, err)
	}
	// A client may refuse the whole list for one output schema that is no object's, or that does not compile.
	if output := fields["outputSchema"]; textOf(fieldsOf(output)["type"]) == "object" {
		if _, err := schema.CompileAsWritten(output); err == nil {
			listed.Output = output
		}
	}
	return listed, note
}

// fieldsOf returns an object's members by their exact names, and none for any other value.
// Unlike exactjson it takes a repeated key or half a character, which a server writes when it cuts text, so that one hides no tool or result.
func fieldsOf(object []byte) (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(object, &fields)
	return fields
}

func textOf(value []byte) string {
	var text string
	_ = json.Unmarshal(value, &text) // Any other value is no text.
	return text
}
