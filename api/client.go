package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	defaultRetryFor = 30 * time.Second
	firstBackOff    = 100 * time.Millisecond
	maxBackOff      = 5 * time.Second
	// answerTimeout is what one attempt gets beyond its wait, so that a dead connection cannot hang a caller.
	answerTimeout = 2 * time.Minute
	// waitStep is the longest wait that the gate accepts in one request.
	waitStep = 300 * time.Second
)

// Client calls one gate with one token. It is safe for concurrent use.
//
// A refusal is a *Problem, and a gate that does not answer an *UnreachableError.
// The client repeats a request only where that cannot cause a second effect.
type Client struct {
	url      string
	token    string
	http     http.Client
	retryFor time.Duration
}

// Option changes a Client.
type Option func(*Client)

// WithHTTPClient sends requests through a copy of client that follows no redirect.
func WithHTTPClient(client *http.Client) Option { return func(c *Client) { c.http = *client } }

// WithRetryFor sets how long a failing request is retried: 30 seconds unless set, and not at all for zero.
func WithRetryFor(limit time.Duration) Option { return func(c *Client) { c.retryFor = limit } }

// sharedTransport keeps more idle connections than the default two, since every request goes to one host.
var sharedTransport = &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
	TLSHandshakeTimeout: 10 * time.Second,
	ForceAttemptHTTP2:   true,
	MaxIdleConnsPerHost: 128,
	IdleConnTimeout:     60 * time.Second,
}

// New returns a client of the gate at gateURL, such as "http://127.0.0.1:8080".
func New(gateURL, token string, options ...Option) *Client {
	c := &Client{
		url:      strings.TrimRight(strings.TrimSpace(gateURL), "/"),
		token:    strings.TrimSpace(token),
		http:     http.Client{Transport: sharedTransport},
		retryFor: defaultRetryFor,
	}
	for _, option := range options {
		option(c)
	}
	// A redirect would turn a POST into a GET, or carry the token and the arguments elsewhere.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c
}

// call is one request. A method for a new route fills one in and passes it to fetch, or to Client.do for plain bytes.
type call struct {
	method string
	path   string
	query  url.Values // empty values are left out
	body   any
	// waitUntil asks the gate to hold its answer, and keeps retries going, up to that time.
	waitUntil time.Time
	// unrepeatable marks a request that must not be sent again once it may have arrived.
	unrepeatable bool
}

// reply is an answer with a 2xx status.
type reply struct {
	status int
	body   []byte
}

// fetch makes a call and decodes its answer.
func fetch[T any](ctx context.Context, c *Client, request call) (*T, error) {
	value, _, err := fetchWithStatus[T](ctx, c, request)
	return value, err
}

func fetchWithStatus[T any](ctx context.Context, c *Client, request call) (*T, int, error) {
	answer, err := c.do(ctx, request)
	if err != nil {
		return nil, 0, err
	}
	var value T
	if err := json.Unmarshal(answer.body, &value); err != nil {
		return nil, 0, fmt.Errorf("%s does not answer like a Yesonce gate; check the URL: %w", c.url, err)
	}
	return &value, answer.status, nil
}

// do makes a call, with retries.
func (c *Client) do(ctx context.Context, request call) (reply, error) {
	var body []byte
	if request.body != nil {
		var err error
		if body, err = Marshal(request.body); err != nil {
			return reply{}, err
		}
	}
	var giveUp time.Time
	for backOff := firstBackOff; ; backOff = min(2*backOff, maxBackOff) {
		answer, err := c.attempt(ctx, request, body)
		if err == nil {
			return answer, nil
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(c.retryFor)
		}
		retryAfter, retry := request.retryable(err)
		pause := max(retryAfter, backOff/2+rand.N(backOff/2)) //nolint:gosec // jitter needs no secrecy
		resume := time.Now().Add(pause)
		if !retry || c.retryFor <= 0 || resume.After(giveUp) && resume.After(request.waitUntil) {
			return reply{}, err
		}
		if stopped := sleep(ctx, pause); stopped != nil {
			return reply{}, fmt.Errorf("%w: %w", stopped, err)
		}
	}
}

func (request call) retryable(err error) (retryAfter time.Duration, retry bool) {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.RetryAfter, problem.Code == CodeUnavailable || problem.Code == CodeTooManyOpen
	}
	unreachable, ok := errors.AsType[*UnreachableError](err)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); !ok || untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return 0, false
	}
	network, ok := errors.AsType[*net.OpError](err)
	neverSent := ok && network.Op == "dial"
	return unreachable.retryAfter, neverSent || !request.unrepeatable
}

func (c *Client) attempt(ctx context.Context, request call, body []byte) (reply, error) {
	wait := min(max(time.Until(request.waitUntil), 0), waitStep)
	limited, cancel := context.WithTimeout(ctx, wait+answerTimeout)
	defer cancel()

	outgoing, err := http.NewRequestWithContext(limited, request.method, c.url+request.target(wait), bytes.NewReader(body))
	if err != nil || outgoing.URL.Host == "" || outgoing.URL.Scheme != "http" && outgoing.URL.Scheme != "https" {
		return reply{}, fmt.Errorf("%q is not the URL of a gate; write it like http://127.0.0.1:8080", c.url)
	}
	if strings.ContainsFunc(c.token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return reply{}, errors.New("the token holds a space or a character that no token has; copy it again")
	}
	outgoing.Header.Set("Authorization", "Bearer "+c.token)
	if body != nil {
		outgoing.Header.Set("Content-Type", "application/json")
	}

	response, err := c.http.Do(outgoing)
	if err != nil {
		return reply{}, c.unreachable(ctx, err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{}, c.unreachable(ctx, err)
	}
	if response.StatusCode/100 != 2 {
		return reply{}, c.refusal(response, answer)
	}
	return reply{status: response.StatusCode, body: answer}, nil
}

func (request call) target(wait time.Duration) string {
	query := url.Values{}
	for name := range request.query {
		if value := request.query.Get(name); value != "" {
			query.Set(name, value)
		}
	}
	if wait > 0 {
		query.Set("wait", strconv.FormatFloat(wait.Seconds(), 'f', 3, 64))
	}
	if len(query) == 0 {
		return request.path
	}
	return request.path + "?" + query.Encode()
}

func (c *Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	return &UnreachableError{URL: c.url, Err: err}
}

// refusal reads an answer that is not 2xx. Without a problem document, it comes from something in front of the gate.
func (c *Client) refusal(response *http.Response, body []byte) error {
	status, retryAfter := response.StatusCode, parseRetryAfter(response.Header.Get("Retry-After"))
	problem := &Problem{RetryAfter: retryAfter}
	switch {
	case json.Unmarshal(body, problem) == nil && problem.Code != "" && problem.Status == status:
		return problem
	case status >= 500, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return &UnreachableError{URL: c.url, Err: fmt.Errorf("HTTP %s", response.Status), retryAfter: retryAfter}
	case status/100 == 3:
		return fmt.Errorf("%s redirects to %q, and the client follows no redirect; use the gate's own URL", c.url, response.Header.Get("Location"))
	default:
		return fmt.Errorf("%s answered HTTP %s, which did not come from a Yesonce gate; check the URL and any proxy", c.url, response.Status)
	}
}

func parseRetryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
