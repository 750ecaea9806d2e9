package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/memory"
	"github.com/yesonce/yesonce/internal/upstream/oauth"
)

// pooled carries reads. A write gets a fresh HTTP/1 connection: Go's client repeats some requests when a reused
// one breaks, and only with a fresh one does "no connection" prove that nothing was sent.
var pooled, fresh = func() (*http.Transport, *http.Transport) {
	base, _ := http.DefaultTransport.(*http.Transport)
	single := &http.Transport{
		Proxy: base.Proxy, DialContext: base.DialContext, TLSHandshakeTimeout: base.TLSHandshakeTimeout,
		DisableKeepAlives: true, Protocols: new(http.Protocols),
	}
	single.Protocols.SetHTTP1(true)
	return base.Clone(), single
}()

// remote adds a server's headers to its requests, and fills in their exchanges.
type remote struct {
	*server
	endpoint *url.URL
	signIn   *signIn
}

func (r remote) client() *http.Client {
	return &http.Client{Transport: r, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// RoundTrip implements http.RoundTripper.
func (r remote) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	request = request.Clone(ctx)
	if err := r.authorize(ctx, request); err != nil {
		return nil, err
	}
	x := exchangeOf(ctx)
	// After the request itself, a POST is a notice of cancellation, and a GET resumes the stream of its answer.
	first := x != nil && request.Method == http.MethodPost && !x.posted.Swap(true)
	if !first && (x == nil || request.Method != http.MethodGet) {
		response, _, err := r.send(pooled, request)
		return response, err
	}

	// The request lasts for as long as the exchange listens, and the SDK waits for it only until its call ends.
	type arrival struct {
		response *http.Response
		err      error
	}
	arrived, ended := make(chan arrival), x.openStream()
	go func() {
		response, err := r.fetchAnswer(x, request, first, ended)
		select {
		case arrived <- arrival{response, err}:
		case <-ctx.Done():
			if err == nil {
				_, _ = io.Copy(io.Discard, response.Body)
				_ = response.Body.Close()
			}
		}
	}()
	select {
	case a := <-arrived:
		return a.response, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// fetchAnswer sends a request whose response may hold an exchange's answer. It sees to it that ended is called.
func (r remote) fetchAnswer(x *exchange, request *http.Request, first bool, ended func()) (*http.Response, error) {
	ctx, transport := x.listening, pooled
	if first {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
			if !x.beginSend() {
				_ = got.Conn.Close()
			}
		}})
		if x.writes {
			transport = fresh
		}
	}
	response, refusal, err := r.send(transport, request.WithContext(ctx))
	if err != nil {
		ended()
		return nil, err
	}
	if first { // That a resumed stream is refused says nothing of the call.
		x.update(func() { x.status, x.refusal = response.StatusCode, refusal })
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		// It brings no success, and the SDK reads it before its call returns.
		context.AfterFunc(request.Context(), x.stopListening)
	}
	if r.settings.Type == config.TransportHTTP {
		events := strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
		response.Body = &answerBody{ReadCloser: response.Body, exchange: x, events: events, ended: ended}
	} else {
		ended()
	}
	return response, nil
}

func (r remote) send(transport http.RoundTripper, request *http.Request) (*http.Response, oauth.Refusal, error) {
	response, refusal, err := r.signIn.roundTrip(transport, request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		r.secrets.Forget()
	}
	return response, refusal, err
}

func (r remote) authorize(ctx context.Context, request *http.Request) error {
	if request.URL.Scheme != r.endpoint.Scheme || request.URL.Host != r.endpoint.Host {
		return plainError{errors.New("it named another host for its messages")}
	}
	for name, template := range r.settings.Headers {
		value, err := r.expand(ctx, template, map[string]string{})
		if err != nil {
			return plainError{fmt.Errorf("the header %s has no value: %w", name, err)}
		}
		request.Header.Set(name, value)
	}
	return nil
}

// answerBody finds the answer to a request in what the SDK reads, before the SDK sees the end of it.
type answerBody struct {
	io.ReadCloser
	exchange *exchange
	events   bool
	ended    func()

	pending []byte // the body so far or, of a stream of events, the line so far
	data    []byte // the event so far
}

func (b *answerBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if len(b.pending)+len(b.data)+n > maxMessageBytes {
		return 0, errTooLong
	}
	// A write's answer is never held up: it could time out, and leave the outcome unknown.
	// A read's is never refused here, since an error would make the SDK end the whole session.
	if !b.exchange.writes {
		memory.Await(b.exchange.listening, n)
	}
	rest := buffer[:n]
	for b.events {
		line, after, ended := bytes.Cut(rest, []byte("\n"))
		if !ended {
			break
		}
		b.takeLine(append(b.pending, line...))
		b.pending, rest = b.pending[:0], after
	}
	b.pending = append(b.pending, rest...)
	if errors.Is(err, io.EOF) && b.events {
		b.takeLine(b.pending)
		b.takeLine(nil)
	} else if errors.Is(err, io.EOF) {
		b.takeMessage(b.pending)
	}
	return n, err
}

// Close implements io.Closer. The SDK first reads to the end, also after its call has timed out.
func (b *answerBody) Close() error {
	defer b.ended()
	return b.ReadCloser.Close()
}

func (b *answerBody) takeLine(line []byte) {
	if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
		b.data = append(append(b.data, data...), '\n')
	} else if len(bytes.TrimSpace(line)) == 0 {
		b.takeMessage(b.data)
		b.data = nil
	}
}

func (b *answerBody) takeMessage(data []byte) {
	message, _ := jsonrpc.DecodeMessage(data)
	if response, ok := message.(*jsonrpc.Response); ok {
		b.exchange.update(func() { b.exchange.response = response })
	} else if token, progress, ok := progressIn(message); ok && b.exchange.relay != nil && b.exchange.relay.token == token {
		b.exchange.relay.offer(progress)
	}
}
