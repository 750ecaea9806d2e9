package upstream

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/memory"
	"github.com/yesonce/yesonce/internal/upstream/oauth"
)

// exchange follows one request below the SDK, where it can be seen whether a byte left, and where the answer
// still has its numbers, its order and the content that the SDK does not know.
type exchange struct {
	method string
	writes bool
	relay  *relay // nil unless someone follows its progress

	// listening lasts for as long as its answer is wanted. A write's outlasts the call, for the sake of a late success.
	listening     context.Context
	stopListening context.CancelFunc

	begun   atomic.Bool // the SDK has made its one attempt
	posted  atomic.Bool
	dropped atomic.Bool // the answer to a read came, and there was no memory for it

	mu       sync.Mutex
	closed   bool // it has been judged, so nothing may leave any more
	sent     bool
	status   int // of the HTTP answer, if any
	streams  int // how many may still bring the answer
	response *jsonrpc.Response
	refusal  oauth.Refusal
}

type (
	offeredKey  struct{}
	exchangeKey struct{}
)

func (x *exchange) within(ctx context.Context) context.Context {
	if x.listening == nil {
		x.listening, x.stopListening = ctx, func() {}
	}
	return context.WithValue(ctx, offeredKey{}, x)
}

// exchangeOf is for transports. It is nil for the requests that the SDK makes by itself.
func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// beginSend notes that bytes are about to go out. It is false if they must not.
func (x *exchange) beginSend() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.sent = x.sent || !x.closed
	return !x.closed
}

func (x *exchange) update(change func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	change()
	if x.closed && (x.response != nil || x.streams == 0) {
		x.stopListening()
	}
}

// openStream notes a stream that may bring the answer, until ended is called.
func (x *exchange) openStream() (ended func()) {
	x.update(func() { x.streams++ })
	return sync.OnceFunc(func() { x.update(func() { x.streams-- }) })
}

func (x *exchange) close() (sent bool, status int) {
	x.update(func() { x.closed, sent, status = true, x.sent, x.status })
	return sent, status
}

func (x *exchange) answer() *jsonrpc.Response {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.response
}

var (
	errSecondSend = errors.New("the gate makes no call twice")
	errNoRoom     = plainError{errors.New("the gate is busy with other large answers")}
)

// sendOnce hands an exchange to the transport, and refuses the second call that the SDK makes after some errors.
func sendOnce(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if x, ok := ctx.Value(offeredKey{}).(*exchange); ok && x.method == method {
			if x.begun.Swap(true) {
				return nil, errSecondSend
			}
			ctx = context.WithValue(ctx, exchangeKey{}, x)
		}
		result, err := next(ctx, method, request)
		if err == nil {
			keepOutOfCache(result)
		}
		return result, err
	}
}

// keepOutOfCache makes each request reach the server. An answer from the SDK's cache would pass no exchange,
// and a list of tools also shows that the server answers.
func keepOutOfCache(result mcp.Result) {
	switch result := result.(type) {
	case *mcp.ListToolsResult:
		result.TTLMs = 0
	case *mcp.ListResourcesResult:
		result.TTLMs = 0
	case *mcp.ListResourceTemplatesResult:
		result.TTLMs = 0
	case *mcp.ListPromptsResult:
		result.TTLMs = 0
	case *mcp.ReadResourceResult:
		result.TTLMs = 0
	}
}

// tap fills in the exchanges of a transport on which all answers share one stream.
type tap struct {
	mcp.Transport
	mcp.Connection

	waiting sync.Map // exchanges by request id, and relays by progress token

	reading     context.Context // ends with the stream
	stopReading context.CancelFunc
}

// Connect implements mcp.Transport.
func (t *tap) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	t.reading, t.stopReading = context.WithCancel(context.Background())
	t.Connection, err = t.Transport.Connect(ctx)
	return t, err
}

// Write implements mcp.Connection.
func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && exchangeOf(ctx) != nil {
		x := exchangeOf(ctx)
		t.waiting.Store(request.ID, x)
		context.AfterFunc(x.listening, func() { t.waiting.Delete(request.ID) })
		stop := context.AfterFunc(t.reading, x.openStream())
		context.AfterFunc(x.listening, func() { stop() })
		if r := x.relay; r != nil {
			t.waiting.Store(r.token, r)
			context.AfterFunc(ctx, func() { t.waiting.Delete(r.token) })
		}
	}
	return t.Connection.Write(ctx, message)
}

// Read implements mcp.Connection.
func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	if err != nil {
		t.stopReading()
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		waiting, _ := t.waiting.LoadAndDelete(response.ID)
		switch x, ok := waiting.(*exchange); {
		case ok && !x.writes && !memory.TryReserve(x.listening, len(response.Result)):
			// A wait would hold up every other answer on the stream, and a read is safe to repeat.
			x.dropped.Store(true)
			return &jsonrpc.Response{ID: response.ID, Error: errNoRoom}, nil
		case ok:
			x.update(func() { x.response = response })
		}
	} else if token, progress, ok := progressIn(message); ok {
		waiting, _ := t.waiting.Load(token)
		if r, ok := waiting.(*relay); ok {
			r.offer(progress)
		}
	}
	return message, err
}
