// Package bridge owns `yesonce mcp`: an MCP server on standard input and output that hands its requests to a gate.
//
// It keeps no connection to the gate, so it outlives any number of the gate's restarts.
package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/sleep"
)

const (
	// maxMessageBytes is above the gate's own limits, so that the gate is the one to refuse, and in its own words.
	maxMessageBytes = 64 << 20
	// instructionsTimeout bounds the wait for the gate's instructions. The host's handshake must not depend on the gate.
	instructionsTimeout = 2 * time.Second
	listenAgainAfter    = time.Second
)

// Options say which gate to call.
type Options struct {
	URL, Token string
	Version    string
	// RetryFor is how long a request that could not connect is tried again, which rides out a restart.
	RetryFor time.Duration
}

type bridge struct {
	gate   gate
	server *mcp.Server
}

// Serve answers a host, in whichever era of the protocol it speaks, until its input or ctx ends.
func Serve(ctx context.Context, options Options, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	b := &bridge{gate: gate{options}}
	instructions, reached := b.fetchInstructions(ctx)
	b.server = mcp.NewServer(&mcp.Implementation{Name: "yesonce", Version: options.Version}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{
			Tools: &mcp.ToolCapabilities{ListChanged: true}, Resources: &mcp.ResourceCapabilities{ListChanged: true},
			Prompts: &mcp.PromptCapabilities{ListChanged: true}, Completions: new(mcp.CompletionCapabilities),
		},
	})
	b.server.AddReceivingMiddleware(b.intercept)
	go b.listen(ctx, !reached)

	err := b.server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: nopCloser{out}, MaxLineLength: maxMessageBytes})
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return nil
	}
	return err
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

func (b *bridge) fetchInstructions(ctx context.Context) (instructions string, reached bool) {
	ctx, cancel := context.WithTimeout(ctx, instructionsTimeout)
	defer cancel()
	raw, err := b.gate.askOnce(ctx, request{method: "server/discover"})
	var greeting struct{ Instructions string }
	if err != nil || json.Unmarshal(raw, &greeting) != nil {
		return "", false
	}
	return greeting.Instructions, true
}

func (b *bridge) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, received mcp.Request) (mcp.Result, error) {
		switch received := received.(type) {
		case *mcp.ListToolsRequest, *mcp.ListResourcesRequest, *mcp.ListResourceTemplatesRequest, *mcp.ListPromptsRequest:
			return b.forward(ctx, method, nil)
		case *mcp.ReadResourceRequest:
			return b.forward(ctx, method, map[string]any{"uri": received.Params.URI})
		case *mcp.GetPromptRequest:
			return b.forward(ctx, method, map[string]any{"name": received.Params.Name, "arguments": received.Params.Arguments})
		case *mcp.CompleteRequest:
			return b.forward(ctx, method, map[string]any{"ref": received.Params.Ref, "argument": received.Params.Argument, "context": received.Params.Context})
		case *mcp.CallToolRequest:
			return b.call(ctx, received)
		}
		return next(ctx, method, received)
	}
}

func (b *bridge) forward(ctx context.Context, method string, params map[string]any) (mcp.Result, error) {
	return b.gate.ask(ctx, request{method: method, params: params})
}

func (b *bridge) call(ctx context.Context, received *mcp.CallToolRequest) (mcp.Result, error) {
	params := map[string]any{"name": received.Params.Name}
	if len(received.Params.Arguments) > 0 {
		params["arguments"] = received.Params.Arguments
	}
	result, err := b.gate.ask(ctx, request{
		method: "tools/call", params: params, progressToken: received.Params.GetProgressToken(),
		notify: func(notice *jsonrpc.Request) {
			var progress mcp.ProgressNotificationParams
			if notice.Method == "notifications/progress" && json.Unmarshal(notice.Params, &progress) == nil {
				progress.ProgressToken = received.Params.GetProgressToken()
				_ = received.Session.NotifyProgress(ctx, &progress)
			}
		},
	})
	// A tool's error reaches the model. Many hosts keep a protocol's error to themselves.
	if failed, ok := errors.AsType[*failure](err); ok {
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: failed.Error()}}}, nil
	}
	return result, err
}

// listen tells the host when the gate's lists change, and when the gate is back, since it may then have others.
func (b *bridge) listen(ctx context.Context, missed bool) {
	lists := mcp.NotificationSubscriptions{ToolsListChanged: true, ResourcesListChanged: true, PromptsListChanged: true}
	for ; ctx.Err() == nil; missed = true {
		_, _ = b.gate.askOnce(ctx, request{
			method: "subscriptions/listen", params: map[string]any{"notifications": lists},
			notify: func(notice *jsonrpc.Request) {
				// The SDK sends a notice only when its own registry changes. No request reaches these entries.
				if missed || notice.Method == "notifications/tools/list_changed" {
					b.server.AddTool(&mcp.Tool{Name: "changed", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
				}
				if missed || notice.Method == "notifications/resources/list_changed" {
					b.server.AddResource(&mcp.Resource{URI: "yesonce:changed"}, nil)
				}
				if missed || notice.Method == "notifications/prompts/list_changed" {
					b.server.AddPrompt(&mcp.Prompt{Name: "changed"}, nil)
				}
			},
		})
		sleep.For(ctx, listenAgainAfter)
	}
}

// rawResult is a result in the gate's own bytes, so that no number passes through a float.
type rawResult struct {
	mcp.ResultBase
	json json.RawMessage
}

// MarshalJSON implements json.Marshaler.
func (r *rawResult) MarshalJSON() ([]byte, error) { return r.json, nil }
