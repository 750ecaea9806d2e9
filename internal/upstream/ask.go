package upstream

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/action"
)

// codeResourceNotFound is how servers of the earlier protocols say so. Later ones use the code for invalid parameters.
const codeResourceNotFound = -32002

// errNoSuchMethod is the answer of a server that declares more than it has.
var errNoSuchMethod = action.Errorf(action.CodeNotFound, "The server does not offer this.")

// question is a request that changes nothing, and calls no tool.
type question struct {
	method string
	send   func(context.Context, *mcp.ClientSession) error
}

func questionOf[P, R any](method string, send func(*mcp.ClientSession, context.Context, P) (R, error), params P) question {
	return question{method, func(ctx context.Context, client *mcp.ClientSession) error {
		_, err := send(client, ctx, params)
		return err
	}}
}

// ask returns the server's result in its own bytes, with nothing masked. The error is an *action.Error.
func (s *server) ask(ctx context.Context, q question) (json.RawMessage, error) {
	unavailable := func(format string, args ...any) error {
		return action.Errorf(action.CodeUnavailable, format, args...).Then("This was only a read, so it is safe to ask again in a moment.")
	}
	session, done, err := s.acquire(ctx)
	if err != nil {
		return nil, unavailable("%s", unsent(err).Detail)
	}
	defer done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(session.ctx, cancel)()

	x := &exchange{method: q.method}
	err = q.send(x.within(ctx), session.client)
	if x.dropped.Load() {
		return nil, unavailable("The answer was not read, since %v.", errNoRoom)
	}
	answer := x.answer()
	if answer == nil && !errors.Is(ctx.Err(), context.Canceled) {
		s.holdUntilAnswered(session)
	}
	if outcome, refused := s.refusedOutcome(x); refused {
		return nil, action.Errorf(action.CodeUnavailable, "%s", outcome.Detail).Then("Tell the user if it happens again.")
	}
	switch {
	case answer == nil:
		return nil, unavailable("The server %s gave no answer (%s).", s.name, s.explain(ctx, err))
	case answer.Error != nil:
		return nil, s.refusalIn(answer.Error)
	}
	return answer.Result, nil
}

func (s *server) refusalIn(answered error) error {
	code := action.CodeUnavailable
	if refusal, ok := errors.AsType[*jsonrpc.Error](answered); ok {
		switch refusal.Code {
		case jsonrpc.CodeMethodNotFound:
			return errNoSuchMethod
		case jsonrpc.CodeInvalidParams, codeResourceNotFound:
			code = action.CodeInvalidArgs
		}
	}
	return action.Errorf(code, "The server %s answered with an error (untrusted): %q.", s.name, s.quote(answered.Error()))
}

// Fields are the members of a server's result, or of an entry in its lists, in its own bytes and with secrets masked.
type Fields map[string]json.RawMessage

// fetch asks for a result that has the member wanted, and masks it.
func (v view) fetch(ctx context.Context, q question, wanted string) (Fields, error) {
	ctx, cancel := context.WithTimeout(ctx, v.settings.Timeout)
	defer cancel()
	raw, err := v.server.ask(ctx, q)
	if err != nil {
		return nil, err
	}
	result := fieldsOf(maskJSON(v.server.masker(), raw))
	if result[wanted] == nil {
		return nil, action.Errorf(action.CodeUnavailable, "The answer of the server %s has no %s. It may want more input, which the gate does not pass on.", v.server.name, wanted)
	}
	return result, nil
}
