package upstream

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/tool"
	"github.com/yesonce/yesonce/internal/tool/profile"
)

// profiled is one server with its list, as one configuration sees it. It makes the reads of its profile's previews.
type profiled struct {
	server   *server
	list     *listing
	settings config.MCPServer
	// described holds the file's own tools. One that has a read's name makes that read a gated write.
	described map[string]config.Tool
}

func (e *toolSet) profiled(s *server, list *listing) profiled {
	return profiled{server: s, list: list, settings: e.file.MCPServers[s.name], described: e.file.Tools}
}

// write is nil unless the server has a profile that knows this write.
func (p profiled) write(listed listedTool) *profile.Write {
	return profile.Named(cmp.Or(p.settings.Profile, profile.NameFor(p.list.serverName))).Write(listed.Tool, listed.arguments)
}

// complete gives a write what the profile knows of it.
func (p profiled) complete(entry *tool.Entry, listed listedTool) *tool.Entry {
	if write := p.write(listed); write != nil {
		entry.AdoptProfile(write, p)
	}
	return entry
}

// reads reports whether the operator lets a tool run without a yes. The server's word never counts for a known write.
func (p profiled) reads(listed listedTool) bool {
	return p.settings.Reads(listed.Tool) || p.settings.TrustsAnnotations() && listed.claimsRead && p.write(listed) == nil
}

// AgentMayRead implements profile.Server.
func (p profiled) AgentMayRead(team, name string) bool {
	listed, ok := p.list.find(name)
	_, gated := p.described[tool.UpstreamName(p.server.name, name)]
	return ok && !gated && p.reads(listed) && (len(p.settings.Teams) == 0 || slices.Contains(p.settings.Teams, team))
}

// Read implements profile.Server. A server ignores an argument that it does not list,
// and would then read something else or, for a dry run, write.
func (p profiled) Read(ctx context.Context, call executor.Call, name string, args []byte) (profile.Answer, error) {
	listed, ok := p.list.find(name)
	if !ok {
		return profile.Answer{}, executor.NoPreview("the server does not offer %s", name)
	}
	names := slices.Sorted(maps.Keys(fieldsOf(args)))
	if argument, found := listed.undeclared(names); found {
		return profile.Answer{}, executor.NoPreview("the server's %s takes no argument %s", name, argument)
	}
	outcome := p.server.call(ctx, executor.MCPRequest{Tool: name, Args: args, ReadOnly: true, DryRunArgs: names, Call: call}, nil)
	result, ok := ParseResult(outcome.Output)
	switch {
	case outcome.Verdict == action.SendUnknown || outcome.Verdict == action.SendTryAgain:
		return profile.Answer{}, errors.New(outcome.Detail)
	case !ok || result.unfinished || outcome.Verdict != action.SendSucceeded && !result.IsError:
		return profile.Answer{}, executor.NoPreview("%s", outcome.Detail)
	}
	return answerOf(result), nil
}

func answerOf(result *Result) profile.Answer {
	answer := profile.Answer{IsError: result.IsError}
	var texts []string
	for _, raw := range result.Content {
		block := fieldsOf(raw)
		if resource := fieldsOf(block["resource"]); resource != nil && resource["blob"] == nil {
			answer.Resource = new(textOf(resource["text"]))
		} else if text, ok := block["text"]; ok {
			texts = append(texts, textOf(text))
		}
	}
	answer.Text = strings.Join(texts, "\n")
	return answer
}

// serverName is what the server calls itself.
func (s *session) serverName() string {
	if hello := s.client.InitializeResult(); hello != nil && hello.ServerInfo != nil {
		return hello.ServerInfo.Name
	}
	return ""
}
