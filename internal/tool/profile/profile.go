// Package profile owns what the gate knows of well-known MCP servers: how to word each write, what it writes to,
// which reads show its effect, and which errors mean that nothing happened. That knowledge is the data in servers/.
package profile

import (
	"bytes"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/yesonce/yesonce/internal/tool/expr"
)

//go:embed servers/*.yaml
var files embed.FS

// byServerName maps what a server calls itself to its file.
var byServerName = map[string]string{
	"secure-filesystem-server": "filesystem", "memory-server": "memory", "mcp-git": "git", "github-mcp-server": "github",
}

// None is the name with which an operator turns a server's profile off.
const None = "none"

// Names lists the profiles.
func Names() []string { return slices.Sorted(maps.Values(byServerName)) }

// NameFor returns the name of the profile for a server that calls itself so, or "".
func NameFor(serverName string) string { return byServerName[serverName] }

// Profile is one file of servers/. Its patterns are matched against the text of an error. Each starts with ^,
// since an error may quote the agent's arguments.
type Profile struct {
	// NoEffect holds the errors that the server gives before it changes anything, for any of its writes.
	NoEffect []string `yaml:"no_effect"`
	// Refusals are the errors of a read that the write would meet too.
	Refusals []pattern `yaml:"refusals"`
	// Outages are the errors of a read that may pass.
	Outages []pattern `yaml:"outages"`
	// Paths names the arguments that hold the path of a file, which has many spellings.
	Paths []string `yaml:"paths"`
	Cases []*Case  `yaml:"writes"`
}

// Case is one use of some tools. A call takes the first one whose When holds and whose templates it can fill.
type Case struct {
	Tools   []string   `yaml:"tools"`
	When    expression `yaml:"when"`
	Summary template   `yaml:"summary"`
	Target  template   `yaml:"target"`
	// Omit names the arguments that the line need not show. It shows all others that Summary leaves out.
	Omit     []string  `yaml:"omit"`
	NoEffect []string  `yaml:"no_effect"`
	Steps    []step    `yaml:"steps"`
	Outcomes []outcome `yaml:"outcomes"`
}

var loaded sync.Map // of func() *Profile, by name

// Named returns a profile, or nil if none has that name. It is compiled when it is first needed.
func Named(name string) *Profile {
	if !slices.Contains(Names(), name) {
		return nil
	}
	load, _ := loaded.LoadOrStore(name, sync.OnceValue(func() *Profile {
		text, _ := files.ReadFile("servers/" + name + ".yaml")
		decoder, p := yaml.NewDecoder(bytes.NewReader(text)), new(Profile)
		decoder.KnownFields(true)
		if err := decoder.Decode(p); err != nil {
			panic(fmt.Sprintf("the built-in profile %s: %v", name, err))
		}
		return p
	}))
	return load.(func() *Profile)()
}

// Write is what a profile knows of one tool of one server.
type Write struct {
	profile  *Profile
	cases    []*Case
	declared []string
}

// Write returns nil for a tool that the profile does not know, and for a nil profile. declared names the arguments in
// the tool's schema. The server ignores any other, so no other may shape what a reviewer is told.
func (p *Profile) Write(tool string, declared []string) *Write {
	if p == nil {
		return nil
	}
	cases := slices.DeleteFunc(slices.Clone(p.Cases), func(c *Case) bool { return !slices.Contains(c.Tools, tool) })
	if len(cases) == 0 {
		return nil
	}
	return &Write{p, cases, declared}
}

// FailedWhen is a condition that holds for the errors which have no effect, in the form of a tool's failed_when.
func (w *Write) FailedWhen() *expr.Program {
	matches := func(patterns []string) string {
		return "result.json.content[0].text.matches(" + strconv.Quote(strings.Join(patterns, "|")) + ")"
	}
	either := []string{"false"}
	if len(w.profile.NoEffect) > 0 {
		either = append(either, matches(w.profile.NoEffect))
	}
	for _, c := range w.cases {
		if len(c.NoEffect) > 0 {
			either = append(either, "("+c.When.source()+") && "+matches(c.NoEffect))
		}
	}
	condition, err := env().Value("result.json.isError && (" + strings.Join(either, " || ") + ")")
	if err != nil {
		panic(fmt.Sprintf("the no_effect of a built-in profile: %v", err))
	}
	return condition
}
