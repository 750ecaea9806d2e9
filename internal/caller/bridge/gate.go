package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/sleep"
)

const (
	// sessionlessVersion is the protocol in which each request stands alone.
	sessionlessVersion = "2026-07-28"
	connectTimeout     = 10 * time.Second
	retryEvery         = 200 * time.Millisecond
)

// gate is the other end.
type gate struct{ Options }

type request struct {
	method        string
	params        map[string]any
	progressToken any
	notify        func(*jsonrpc.Request) // may be nil
}

// failure is a request that the gate's MCP server did not answer. Its text is for a model and for its user.
type failure struct {
	text   string
	unsent bool
}

func (f *failure) Error() string { return f.text }

// ask returns a request's result. It tries again only while nothing has been sent.
func (g gate) ask(ctx context.Context, r request) (mcp.Result, error) {
	for giveUp := time.Now().Add(g.RetryFor); ; {
		raw, err := g.askOnce(ctx, r)
		if err == nil {
			return &rawResult{json: raw}, nil
		}
		if failed, ok := errors.AsType[*failure](err); !ok || !failed.unsent || time.Now().After(giveUp) || !sleep.For(ctx, retryEvery) {
			return nil, err
		}
	}
}

func (g gate) askOnce(ctx context.Context, r request) (json.RawMessage, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	message, err := r.message()
	if err != nil {
		return nil, err
	}
	traced := &tracingTransport{token: g.Token}
	transport := &mcp.StreamableClientTransport{
		Endpoint:   strings.TrimSuffix(strings.TrimRight(g.URL, "/"), "/mcp") + "/mcp",
		HTTPClient: &http.Client{Transport: traced, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		MaxRetries: -1, MaxEventSize: 2 * maxMessageBytes,
	}
	connection, err := transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close() }()
	for err = connection.Write(ctx, message); err == nil; {
		var received jsonrpc.Message
		received, err = connection.Read(ctx)
		switch received := received.(type) {
		case *jsonrpc.Request:
			if r.notify != nil {
				r.notify(received)
			}
		case *jsonrpc.Response:
			if err = received.Error; err == nil {
				return received.Result, nil
			}
		}
	}
	return nil, g.explain(r, traced, err)
}

func (r request) message() (*jsonrpc.Request, error) {
	meta := map[string]any{mcp.MetaKeyProtocolVersion: sessionlessVersion, mcp.MetaKeyClientCapabilities: struct{}{}}
	if r.progressToken != nil {
		meta["progressToken"] = r.progressToken
	}
	params := map[string]any{"_meta": meta}
	maps.Copy(params, r.params)
	encoded, err := api.Marshal(params)
	if err != nil {
		return nil, err
	}
	id, err := jsonrpc.MakeID("bridge")
	return &jsonrpc.Request{ID: id, Method: r.method, Params: encoded}, err
}

func (g gate) explain(r request, t *tracingTransport, err error) error {
	switch {
	case t.answer != nil:
		return t.answer
	case t.problem.Code == api.CodeUnauthenticated:
		return &failure{text: fmt.Sprintf("%s (unauthenticated) %s Tell the user to check YESONCE_TOKEN and YESONCE_URL.", t.problem.Detail, t.problem.Next)}
	case t.problem.Code != "":
		return &failure{text: fmt.Sprintf("%s (%s) %s", t.problem.Detail, t.problem.Code, t.problem.Next)}
	case !t.connected.Load():
		return &failure{unsent: true, text: fmt.Sprintf("The Yesonce gate at %s cannot be reached, so nothing was submitted and nothing ran. "+
			"Do not work around it: try again later, or tell the user to start `yesonce serve` or to correct YESONCE_URL.", g.URL)}
	}
	mayWrite := r.method == "tools/call"
	answer, ok := err.(*jsonrpc.Error) //nolint:errorlint // The SDK wraps its own errors, and not the gate's.
	if ok && (answer.Code == jsonrpc.CodeInvalidParams || answer.Code == jsonrpc.CodeInternalError && !mayWrite) {
		return answer
	}
	if !mayWrite {
		return &failure{text: fmt.Sprintf("The Yesonce gate at %s gave no answer (%v). This was only a read, so it is safe to ask again.", g.URL, err)}
	}
	return &failure{text: fmt.Sprintf("The Yesonce gate at %s gave no answer (%v). A write may have been submitted: "+
		"once the gate is back, ask check_action whether it happened before you try again.", g.URL, err)}
}

// tracingTransport adds the token to one request, and notes how far it came.
type tracingTransport struct {
	token     string
	connected atomic.Bool
	problem   api.Problem    // if the gate refused it before MCP
	answer    *jsonrpc.Error // if MCP refused it with an HTTP status
}

// unpooled gives each request a new connection, so that one which the gate's restart has closed leaves no doubt.
var unpooled = &http.Transport{
	Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true,
	DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext, TLSHandshakeTimeout: connectTimeout,
}

// RoundTrip implements http.RoundTripper.
func (t *tracingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { t.connected.Store(true) }}
	request = request.Clone(httptrace.WithClientTrace(request.Context(), trace))
	request.Header.Set("Authorization", "Bearer "+t.token)
	response, err := unpooled.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	var refusal struct{ Error *jsonrpc.Error }
	if strings.HasPrefix(response.Header.Get("Content-Type"), "application/problem+json") {
		_ = json.Unmarshal(body, &t.problem)
	} else if json.Unmarshal(body, &refusal) == nil && refusal.Error != nil && refusal.Error.Code != 0 {
		t.answer = refusal.Error
	}
	return response, nil
}
