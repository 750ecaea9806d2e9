package upstream

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/tool"
)

// prompt is one server's prompt.
type prompt struct {
	view
	entry
}

func (p prompt) mayBeRead() bool {
	return p.settings.ReadsPrompt(p.key) || p.settings.ReadsPrompt(p.own)
}

// promptsByName names prompts as tools are named.
func (g *Gateway) promptsByName(ctx context.Context, who action.Principal, maxAge time.Duration) map[string]prompt {
	named := map[string]prompt{}
	for _, v := range g.views(ctx, who, maxAge, prompts) {
		// In a clash, the order of a server's list must not decide which prompt a name means.
		for _, e := range slices.SortedFunc(slices.Values(v.lists[prompts]), func(a, b entry) int { return strings.Compare(b.key, a.key) }) {
			name := tool.UpstreamName(v.server.name, e.key)
			if _, taken := named[name]; taken {
				name = tool.DistinctName(v.server.name, e.key)
			}
			named[name] = prompt{v, e}
		}
	}
	return named
}

// Prompts lists the prompts of the servers that exist for who.
func (g *Gateway) Prompts(ctx context.Context, who action.Principal) []Fields {
	named, listed := g.promptsByName(ctx, who, listEvery), []Fields{}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		listed = append(listed, named[name].listedAs(prompts, name))
	}
	return listed
}

func (g *Gateway) findPrompt(ctx context.Context, who action.Principal, name string) (prompt, error) {
	for _, maxAge := range []time.Duration{anyAge, listEvery} {
		if p, ok := g.promptsByName(ctx, who, maxAge)[name]; ok {
			return p, nil
		}
	}
	for _, v := range g.views(ctx, who, anyAge) {
		if !strings.HasPrefix(name, tool.UpstreamName(v.server.name, "")) {
			continue
		}
		if problem := v.server.whyDown(); problem != "" {
			return prompt{}, action.Errorf(action.CodeUnavailable, "There is no prompt %.64q now: the server %s %s.", name, v.server.name, problem)
		}
	}
	return prompt{}, action.Errorf(action.CodeNotFound, "There is no prompt %.64q.", name).Then("Use the name of a listed prompt.")
}

// GetPrompt returns a prompt's messages, if its server's read names it. The error is an *action.Error.
func (g *Gateway) GetPrompt(ctx context.Context, who action.Principal, asked *mcp.GetPromptParams) (Fields, error) {
	p, err := g.findPrompt(ctx, who, asked.Name)
	if err != nil {
		return nil, err
	}
	if !p.mayBeRead() {
		return nil, p.notListed("prompt", config.ReadPrompt+p.key)
	}
	return p.fetch(ctx, questionOf("prompts/get", (*mcp.ClientSession).GetPrompt, &mcp.GetPromptParams{Name: p.own, Arguments: asked.Arguments}), "messages")
}
