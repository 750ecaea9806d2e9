package tool

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/executor/mcp"
	"github.com/yesonce/yesonce/internal/secret"
	"github.com/yesonce/yesonce/internal/text/lazy"
	"github.com/yesonce/yesonce/internal/tool/schema"
)

// maxListedName is the longest name that the makers of models take.
const maxListedName = 64

var unsafeInName = lazy.Regexp(`^-|[^A-Za-z0-9_-]`)

// UpstreamName is server_tool, in the characters and the length that every model takes.
func UpstreamName(server, tool string) string {
	name := unsafeInName().ReplaceAllString(server+"_"+tool, "_")
	if len(name) > maxListedName {
		return DistinctName(server, tool)
	}
	return name
}

// DistinctName is for an upstream's tool whose plain name is too long or is taken.
func DistinctName(server, tool string) string {
	name := unsafeInName().ReplaceAllString(server+"_"+tool, "_")
	suffix := fmt.Sprintf("_%.4x", sha256.Sum256([]byte(server+"\x00"+tool)))
	return name[:min(len(name), maxListedName-len(suffix))] + suffix
}

// Listed is what an MCP server says of one of its tools. Its schemas compile.
type Listed struct {
	Upstream
	Description string
	Input       *schema.Schema
}

// Implied makes the write for an upstream's tool that the file does not describe.
func Implied(name string, listed Listed, file *config.File, secrets *secret.Store, send executor.MCPSender) (*Entry, error) {
	server := file.MCPServers[listed.Server]
	call, address := mcp.Settings{Server: listed.Server, Tool: listed.Tool}, AddressOf(file, server)
	write, err := call.Build(executor.Site{Upstream: func(string) (string, executor.MCPSender, error) { return address, send, nil }})
	if err != nil {
		return nil, err
	}
	entry, err := Define(Definition{
		Name: name, Description: listed.Description, Timeout: server.Timeout, Executor: write, Secrets: secrets,
		Deferred: server.Defer, Teams: server.Teams, Upstream: &listed.Upstream, Settings: fmt.Sprintf("mcp %q %s", listed.Tool, address),
	})
	if err == nil {
		entry.runner.schema, entry.runner.Input = listed.Input, listed.Input.JSON
		entry.runner.variables = variablesOf(file, server.MCPAddress, true)
	}
	return entry, err
}

// Refined returns a configured write with what its server says in the places that the file leaves empty.
// Offer it to the catalogue that holds e.
func (e *Entry) Refined(listed Listed, configured config.Tool) (*Entry, error) {
	runner, t := *e.runner, *e.runner.Tool
	runner.Tool, t.Upstream, t.Description = &t, &listed.Upstream, cmp.Or(t.Description, listed.Description)
	if configured.Input == nil {
		var with []byte
		if configured.MCP != nil {
			with = configured.MCP.With
		}
		if input, ok := inputLeftBy(with, listed.Input); ok {
			if t.targetIsHiddenBy(input) {
				return nil, errors.New("its target reads a value that the server marks writeOnly")
			}
			t.schema, t.Input = input, input.JSON
		}
	}
	return &Entry{runner: &runner, refines: e.runner}, nil
}
