package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/memory"
	"github.com/yesonce/yesonce/internal/text/nearest"
)

// call is one request.
type call struct {
	*Server
	ctx     context.Context
	who     action.Principal
	request *mcp.CallToolRequest // nil for any other method
	// bodyBytes is the memory that the call holds to its end, since the SDK keeps the request.
	bodyBytes int
}

func (c *call) callTool(request *mcp.CallToolRequest) (mcp.Result, error) {
	c.request, c.bodyBytes = request, memory.Used(c.ctx)
	name := c.fullName(request.Params.Name)
	result, err := c.run(name, request.Params.Arguments)
	switch {
	case err != nil:
		return c.refusal(err), nil
	case result == nil:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: c.unknownTool(name).Detail + " (unknown_tool)"}
	}
	return result, nil
}

// run returns neither a result nor an error if there is no such tool.
func (c *call) run(name string, arguments []byte) (*mcp.CallToolResult, error) {
	if i := slices.IndexFunc(ownTools, func(t ownTool) bool { return t.name == name }); i >= 0 {
		in, err := ownTools[i].decode(arguments)
		if err != nil {
			return nil, err
		}
		in.Tool = c.fullName(in.Tool)
		return ownTools[i].run(c, in)
	}
	c.awaitTool(name)
	if t, ok := c.Gate.Tool(c.who, name); ok {
		a, joined, err := c.Gate.Submit(c.ctx, c.who, gate.Submission{Tool: name, Args: arguments, Join: true})
		if err != nil {
			return nil, err
		}
		return c.outcome(a, joined, t)
	}
	if read, ok := c.Upstreams.Read(c.who, name); ok {
		return c.passThrough(read, arguments)
	}
	return nil, nil
}

// awaitTool waits for the servers that were only just started, unless the tool is known already.
func (c *call) awaitTool(name string) {
	if _, isWrite := c.Gate.Tool(c.who, name); isWrite {
		return
	}
	if _, isRead := c.Upstreams.Read(c.who, name); !isRead {
		c.Upstreams.Settle(c.ctx)
	}
}

func (c *call) unknownTool(name string) *action.Error {
	var names []string
	for _, t := range c.offered(c.who) {
		names = append(names, t.Name)
	}
	names = nearest.Sorted(name, names)
	detail := fmt.Sprintf("There is no tool %.64q. The nearest are: %s.", name, strings.Join(names[:min(len(names), 5)], ", "))
	if absent, down := c.Upstreams.Absent(c.who, name); down {
		detail = fmt.Sprintf("There is no tool %.64q now: the server %s has not started, and the gate keeps trying.", name, absent)
		if held := c.Upstreams.Held(absent); held != "" {
			detail = fmt.Sprintf("There is no tool %.64q now: %s.", name, held)
		}
	}
	return action.Errorf(action.CodeUnknownTool, "%s", detail).Then("Nothing was submitted. Use the name of a listed tool.")
}
