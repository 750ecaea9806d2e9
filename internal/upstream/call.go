package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/executor"
)

// Read is an upstream's tool that the operator lets run without a yes.
type Read struct {
	Name, Title, Description string
	Input, Output            json.RawMessage // Output is nil for none
	Deferred                 bool

	teams   []string // the only ones for which it exists; none means everyone
	tool    string
	timeout time.Duration
	server  *server
}

// Call returns the server's result, with secrets masked. The error is an *action.Error.
// follow, which may be nil, is told of the server's progress until then.
func (r *Read) Call(ctx context.Context, args []byte, follow func(Progress)) (*Result, error) {
	if len(args) == 0 || exactjson.Kind(args) == exactjson.Null {
		args = []byte("{}")
	}
	if exactjson.Kind(args) != exactjson.Object || !json.Valid(args) {
		return nil, action.Errorf(action.CodeInvalidArgs, "The arguments must be one JSON object.").Then("Correct them and call it again.")
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	progress, finish := r.server.relayTo(follow)
	defer finish()
	outcome := r.server.call(ctx, executor.MCPRequest{Tool: r.tool, Args: args, ReadOnly: true}, progress)
	if result, ok := ParseResult(outcome.Output); ok && !result.unfinished {
		return result, nil
	}
	if outcome.Output == nil {
		return nil, action.Errorf(action.CodeUnavailable, "%s", outcome.Detail).Then("This was only a read, so it is safe to call it again in a moment.")
	}
	excerpt, _ := action.Excerpt(outcome.Output, outcome.Bytes)
	block, _ := json.Marshal(map[string]string{"type": "text", "text": outcome.Detail + " It said (untrusted): " + excerpt})
	return &Result{IsError: true, Content: []json.RawMessage{block}}, nil
}

// senderFor is the executor of a tool's write, preview and check, where they call an upstream.
func (g *Gateway) senderFor(toolName string) executor.MCPSender {
	return func(ctx context.Context, request executor.MCPRequest) executor.Outcome {
		s := g.current()[request.Server]
		if s == nil || s.address != request.Address {
			return unsent(fmt.Errorf("the server %s is disabled, or its settings have changed", request.Server))
		}
		if t, ok := g.Catalogue.Lookup(toolName); ok {
			s.hidden.add(t.ValuesToMask(request.Call)...)
		}
		outcome := s.call(ctx, request, nil)
		if result, ok := ParseResult(outcome.Output); ok && request.ReadOnly {
			outcome.Output = []byte(result.Text())
			outcome.Bytes = int64(len(outcome.Output))
		}
		return outcome
	}
}

func unsent(cause error) executor.Outcome {
	return executor.Outcome{Verdict: action.SendTryAgain, Detail: fmt.Sprintf("Nothing was sent: %v.", cause)}
}

// call makes at most one call.
func (s *server) call(ctx context.Context, request executor.MCPRequest, progress *relay) executor.Outcome {
	tool, args, writes := request.Tool, request.Args, !request.ReadOnly
	session, done, err := s.acquire(ctx)
	if err != nil {
		return unsent(err)
	}
	defer done()
	if session.beganWithOther(request.Call.Variables) {
		s.holdCalls(session, session.outdated)
		return unsent(fmt.Errorf("the server %s was started with an older value of a variable, and is being started again", s.name))
	}
	listed, isListed := s.listing.Load().find(tool)
	if name, found := listed.undeclared(request.DryRunArgs); found && len(listed.arguments) > 0 {
		return executor.Outcome{Verdict: action.SendNotApplied, Detail: fmt.Sprintf(
			"Nothing was sent: the server %s lists no argument %q for %s, so this dry run could be the write itself.", s.name, name, tool)}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(session.ctx, cancel)()

	if writes && !session.stillKnown(ctx) {
		s.holdUntilAnswered(session)
		return unsent(fmt.Errorf("the server %s has ended its session", s.name))
	}
	if isListed { // The server's own schema may mark values writeOnly.
		s.hidden.add(listed.Input.HiddenValues(args)...)
	}
	x := &exchange{method: "tools/call", writes: writes, relay: progress}
	if writes {
		x.listening, x.stopListening = context.WithCancel(s.gateway.ctx)
	}
	params := &mcp.CallToolParams{Name: listed.own, Arguments: json.RawMessage(args)}
	if progress != nil {
		params.Meta = mcp.Meta{"progressToken": progress.token}
	}
	_, err = session.client.CallTool(x.within(ctx), params)
	if x.dropped.Load() {
		return executor.Outcome{Verdict: action.SendTryAgain, Detail: "The answer was not read, since " + errNoRoom.Error() + "."}
	}
	unanswered := x.answer() == nil
	if unanswered && !errors.Is(ctx.Err(), context.Canceled) {
		s.holdUntilAnswered(session)
	}
	outcome := s.masked(s.judge(ctx, x, err))
	if writes && unanswered && outcome.Verdict == action.SendUnknown {
		outcome.Late = s.awaitLateAnswer(x)
	} else {
		x.stopListening()
	}
	return outcome
}

// lateAnswerTimeout is how long after a write's timeout the gate still listens for its answer.
const lateAnswerTimeout = time.Hour

// awaitLateAnswer listens on, since a server is free to ignore a cancellation.
func (s *server) awaitLateAnswer(x *exchange) <-chan executor.Outcome {
	late := make(chan executor.Outcome, 1)
	limit := time.AfterFunc(lateAnswerTimeout, x.stopListening)
	context.AfterFunc(x.listening, func() {
		defer close(late)
		if limit.Stop(); x.answer() != nil {
			late <- s.masked(s.judge(x.listening, x, nil))
		}
	})
	return late
}

func (s *server) masked(outcome executor.Outcome) executor.Outcome {
	outcome.Output = maskJSON(s.masker(), outcome.Output)
	outcome.Bytes = int64(len(outcome.Output))
	return outcome
}

// judge goes by what crossed the wire. The SDK's errors do not tell a request that left from one that did not.
func (s *server) judge(ctx context.Context, x *exchange, err error) executor.Outcome {
	failed := func(output []byte, format string, args ...any) executor.Outcome {
		return executor.Outcome{Verdict: action.SendFailed, Output: output, Detail: fmt.Sprintf("The server %s %s.", s.name, fmt.Sprintf(format, args...))}
	}
	sent, status := x.close()
	if outcome, refused := s.refusedOutcome(x); refused {
		return outcome
	}
	answer := x.answer()
	switch {
	case answer == nil && !sent:
		return unsent(fmt.Errorf("the server %s could not be reached (%s)", s.name, s.explain(ctx, err)))
	case status >= http.StatusInternalServerError || answer == nil && (status < http.StatusBadRequest || status == http.StatusRequestTimeout):
		return executor.Outcome{Verdict: action.SendUnknown, Detail: fmt.Sprintf("The server %s gave no result (%s).", s.name, s.explain(ctx, err))}
	case answer == nil:
		return failed(nil, "answered with status %d", status)
	case answer.Error != nil:
		return failed([]byte(answer.Error.Error()), "answered with a protocol error")
	}
	switch result, ok := ParseResult(answer.Result); {
	case !ok:
		return executor.Outcome{Verdict: action.SendUnknown, Output: answer.Result, Detail: fmt.Sprintf("The answer of the server %s is no tool's result.", s.name)}
	case result.unfinished:
		return failed(answer.Result, "asked for more input, and the gate never makes a call twice")
	case result.IsError:
		return failed(answer.Result, "answered with an error")
	}
	return executor.Outcome{Verdict: action.SendSucceeded, Output: answer.Result}
}
