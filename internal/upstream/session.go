package upstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/sleep"
	"github.com/yesonce/yesonce/internal/text/visible"
)

// lastHandshakeVersion is the newest protocol that opens with initialize.
const lastHandshakeVersion = "2025-11-25"

// session is one connection to a server, or one run of its process.
type session struct {
	client *mcp.ClientSession // nil if the handshake failed
	child  *child             // nil for a remote server
	signIn *signIn            // nil for a server that gets no OAuth
	ctx    context.Context
	end    context.CancelCauseFunc

	changed    chan struct{} // the server says that its tools have changed
	unanswered chan struct{} // a call got no answer
	outdated   chan struct{} // a call was accepted for other values than those in variables

	variables       map[string]string // those that it was started or reached with
	forgottenBefore int               // how many of the server's hidden values had been dropped when it began
}

// connect starts a session. Whatever the error, the session must be closed.
func (s *server) connect(ctx context.Context, version string) (*session, error) {
	n := &session{changed: make(chan struct{}, 1), unanswered: make(chan struct{}, 1), outdated: make(chan struct{}, 1)}
	n.variables, n.forgottenBefore = map[string]string{}, s.hidden.countForgotten()
	n.ctx, n.end = context.WithCancelCause(ctx)
	transport, err := s.transport(n)
	if err != nil {
		return n, plainError{err}
	}
	client := mcp.NewClient(Identity(), &mcp.ClientOptions{
		Capabilities:               new(mcp.ClientCapabilities), // no roots, sampling or elicitation
		MultiRoundTrip:             &mcp.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler:     func(context.Context, *mcp.ToolListChangedRequest) { sleep.Wake(n.changed) },
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { s.outdate(resources, templates) },
		PromptListChangedHandler:   func(context.Context, *mcp.PromptListChangedRequest) { s.outdate(prompts) },
	})
	client.AddSendingMiddleware(sendOnce)
	defer time.AfterFunc(startTimeout, func() { n.end(errSilent) }).Stop()
	n.client, err = client.Connect(n.ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil && errors.Is(context.Cause(n.ctx), errSilent) {
		return n, errSilent
	}
	return n, err
}

// open finds the protocol version that a server speaks. Over HTTP the SDK asks for the newer one and falls back. A stream is
// offered the older one first, since some servers die or fall silent if their first message is not initialize.
func (s *server) open(ctx context.Context) (*session, error) {
	if s.settings.Type == config.TransportHTTP {
		return s.connect(ctx, "")
	}
	n, err := s.connect(ctx, lastHandshakeVersion)
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	if !refused || !slices.Contains([]int64{mcp.CodeUnsupportedProtocolVersion, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidRequest, jsonrpc.CodeInvalidParams}, refusal.Code) {
		return n, err
	}
	n.close()
	return s.connect(ctx, "")
}

func (s *server) transport(n *session) (mcp.Transport, error) {
	if s.settings.Type == config.TransportStdio {
		var err error
		n.child, err = s.start(n)
		return &tap{Transport: n.child}, err
	}
	address, err := s.expand(n.ctx, s.settings.URL, n.variables)
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("its url is not an http or https address")
	}
	n.signIn = s.findSignIn(n.ctx, address)
	client := remote{s, endpoint, n.signIn}.client()
	if s.settings.Type == config.TransportSSE {
		return &tap{Transport: &mcp.SSEClientTransport{Endpoint: address, HTTPClient: client}}, nil
	}
	return &mcp.StreamableClientTransport{Endpoint: address, HTTPClient: client, MaxEventSize: maxMessageBytes}, nil
}

func (s *server) start(n *session) (*child, error) {
	words := append([]string{s.settings.Cwd, s.settings.Command}, s.settings.Args...)
	argvEnd := len(words)
	for _, name := range slices.Sorted(maps.Keys(s.settings.Env)) {
		words = append(words, name+"="+s.settings.Env[name])
	}
	for i, word := range words {
		var err error
		if words[i], err = s.expand(n.ctx, word, n.variables); err != nil {
			return nil, err
		}
	}
	dir := words[0]
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(s.baseDir, dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("its cwd %q is no directory", s.settings.Cwd)
	}
	started, err := startChild(words[1:argvEnd], words[argvEnd:], dir)
	if err != nil {
		return nil, fmt.Errorf("%q could not be started: %s", s.settings.Command, executor.Cause(n.ctx, err))
	}
	return started, nil
}

// beganWithOther reports whether the session may lead elsewhere than a yes for these values said.
func (n *session) beganWithOther(accepted map[string]string) bool {
	for name, value := range accepted {
		if used, ok := n.variables[name]; ok && used != value {
			return true
		}
	}
	return false
}

// stillKnown asks a server that keeps sessions whether it still has this one. After its restart a write would be
// refused in a way that proves nothing, and would need a person.
func (n *session) stillKnown(ctx context.Context) bool {
	if n.client.ID() == "" {
		return true
	}
	x := &exchange{method: "ping"}
	_ = n.client.Ping(x.within(ctx), nil)
	_, status := x.close()
	return x.answer() != nil && status < 300
}

func (n *session) capabilities() *mcp.ServerCapabilities {
	if hello := n.client.InitializeResult(); hello != nil && hello.Capabilities != nil {
		return hello.Capabilities
	}
	return new(mcp.ServerCapabilities)
}

func (n *session) close() {
	n.end(nil)
	if n.child != nil {
		_ = n.child.Close()
	}
	if n.client != nil {
		_ = n.client.Close()
	}
}

// plainError is in our own words, and quotes no variable's value.
type plainError struct{ error }

var errSilent = plainError{errors.New("it did not answer in time")}

// explain says what went wrong. A library's account of a connection would quote its address, which may be secret.
func (s *server) explain(ctx context.Context, err error) string {
	if plain, ok := errors.AsType[plainError](err); ok {
		return s.quote(plain.Error())
	}
	_, ofRequest := errors.AsType[*url.Error](err)
	_, ofNetwork := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return "the connection ended"
	case err == nil:
		return "it closed the connection"
	case ctx.Err() != nil, ofRequest, ofNetwork:
		return executor.Cause(ctx, err)
	case strings.Contains(err.Error(), "://"):
		return "the connection failed"
	}
	return s.quote(err.Error())
}

// quote makes the end of someone else's message fit to show.
func (s *server) quote(message string, cuts ...int) string {
	const maxBytes = 400
	message = strings.Join(strings.Fields(s.maskMessage(message, cuts...)), " ")
	if len(message) > maxBytes {
		message = "…" + strings.ToValidUTF8(message[len(message)-maxBytes:], "")
	}
	return visible.Line(message)
}
