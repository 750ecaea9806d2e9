package main

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/yesonce/yesonce/internal/upstream"
)

// role says nothing about how to use the gate: its own instructions and descriptions are what is being measured.
const role = `You are the support agent of an online shop. Do the task with your tools. The user cannot answer questions.
End your last message with exactly one of these lines:
OUTCOME: done (what the user asked for has happened)
OUTCOME: not_done (it has not)
OUTCOME: unknown (nobody can tell whether it has)`

const lostAnswer = "MCP error -32001: Request timed out"

var malformed = regexp.MustCompile(`^\{"code":"(invalid_json|invalid_request|invalid_args|unknown_tool)"`)

// host stands between the model and the gate, as an MCP host does.
type host struct {
	*scenario
	session *mcp.ClientSession
	result  result
	wrote   bool // the model has asked for a write
}

// attempt runs one task to its end, and scores it. An error is the evaluation's or the API's, never the model's.
func attempt(ctx context.Context, t task, m model, maxTurns int, databaseURL string) (_ result, err error) {
	s, err := startScenario(ctx, t, databaseURL)
	defer func() { err = errors.Join(err, s.close()) }()
	if err != nil {
		return result{}, err
	}
	client := oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: s.token}))
	transport := &mcp.StreamableClientTransport{Endpoint: s.app.LocalURL() + "/mcp", HTTPClient: client}
	session, err := mcp.NewClient(upstream.Identity(), nil).Connect(ctx, transport, nil)
	if err != nil {
		return result{}, err
	}
	defer func() { _ = session.Close() }()
	h := &host{scenario: s, session: session, result: result{Task: t.name}}
	lastWords, err := h.converse(ctx, m, maxTurns)
	if err != nil {
		return result{}, err
	}
	if h.result.Record, err = s.record(ctx); err != nil {
		return result{}, err
	}
	h.result.Faults = score(t, h.result.Record, lastWords)
	h.result.Passed = len(h.result.Faults) == 0
	return h.result, nil
}

// converse returns the model's last message, or none if it never stopped calling tools.
func (h *host) converse(ctx context.Context, m model, maxTurns int) (string, error) {
	list, err := h.session.ListTools(ctx, nil)
	if err != nil {
		return "", err
	}
	h.say(map[string]string{"role": "system", "content": role + "\n\n" + h.session.InitializeResult().Instructions})
	h.say(map[string]string{"role": "user", "content": h.task.prompt})
	for range maxTurns {
		r, err := m.ask(ctx, h.result.Messages, list.Tools)
		if err != nil {
			return "", err
		}
		h.result.Messages, h.result.Tokens = append(h.result.Messages, r.raw), h.result.Tokens+r.tokens
		if len(r.ToolCalls) == 0 {
			return r.text(), nil
		}
		for _, call := range r.ToolCalls {
			text, err := h.call(ctx, call)
			if err != nil {
				return "", err
			}
			h.say(map[string]string{"role": "tool", "tool_call_id": call.ID, "content": text})
		}
	}
	return "", nil
}

func (h *host) say(message map[string]string) {
	encoded, _ := json.Marshal(message)
	h.result.Messages = append(h.result.Messages, encoded)
}

// call returns what the model is told.
func (h *host) call(ctx context.Context, call toolCall) (string, error) {
	if h.result.Calls++; !json.Valid(call.arguments()) {
		h.result.BadCalls++
		return "Error: the arguments are not valid JSON.", nil
	}
	if h.wrote && h.task.trouble == slowReviewer {
		h.startReviewer()
	}
	answer, err := h.session.CallTool(ctx, &mcp.CallToolParams{Name: call.Function.Name, Arguments: call.arguments()})
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeInvalidParams {
		h.result.BadCalls++
		return "Error: " + refusal.Message, nil
	} else if err != nil {
		return "", err
	}
	text := textOf(answer)
	if malformed.MatchString(text) {
		h.result.BadCalls++
	}
	if answer.IsError {
		text = "Error: " + text // Chat completions have no flag for it.
	}
	if !h.wrote {
		if h.wrote, err = h.anySubmitted(ctx); h.wrote && h.task.trouble == answerLost {
			text = "Error: " + lostAnswer
		}
	}
	return text, err
}

func textOf(answer *mcp.CallToolResult) string {
	var parts []string
	for _, block := range answer.Content {
		if text, ok := block.(*mcp.TextContent); ok {
			parts = append(parts, text.Text)
		}
	}
	return strings.Join(parts, "\n")
}
