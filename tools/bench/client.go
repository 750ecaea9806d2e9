//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// client is one kept-alive connection. It does as little as it can, since it shares the cores with what it measures.
type client struct {
	*server
	conn   net.Conn
	reader *bufio.Reader
}

func (s *server) connect(ctx context.Context) (*client, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	return &client{server: s, conn: conn, reader: bufio.NewReader(conn)}, nil
}

func (c *client) close() { _ = c.conn.Close() }

// statusError is an answer that is neither a success nor a redirect.
type statusError struct {
	status int
	body   string
}

func (e *statusError) Error() string { return fmt.Sprintf("status %d: %.300s", e.status, e.body) }

func (c *client) send(method, path, header, body string) error {
	_, err := fmt.Fprintf(c.conn, "%s %s HTTP/1.1\r\nHost: %s\r\n%s\r\nContent-Length: %d\r\n\r\n%s", method, path, c.address, header, len(body), body)
	return err
}

func (c *client) receive() (string, http.Header, error) {
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return "", nil, err
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err == nil && response.StatusCode >= http.StatusBadRequest {
		err = &statusError{response.StatusCode, string(body)}
	}
	return string(body), response.Header, err
}

func (c *client) call(method, path, header, body string) (string, error) {
	if err := c.send(method, path, header, body); err != nil {
		return "", err
	}
	answer, _, err := c.receive()
	return answer, err
}

// callOnce makes one request on a connection of its own.
func (s *server) callOnce(ctx context.Context, method, path, header, body string) (string, error) {
	c, err := s.connect(ctx)
	if err != nil {
		return "", err
	}
	defer c.close()
	return c.call(method, path, header, body)
}

// person is a client that has signed in to the inbox.
type person struct {
	*client
	cookie string // a header line
}

const formType = "Content-Type: application/x-www-form-urlencoded"

// signIn uses the token in a header line.
func (s *server) signIn(ctx context.Context, as string) (*person, error) {
	c, err := s.connect(ctx)
	if err == nil {
		err = c.send("POST", "/login", formType, "token="+strings.TrimPrefix(as, bearer))
	}
	if err != nil {
		return nil, err
	}
	_, header, err := c.receive()
	cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	return &person{c, "Cookie: " + cookie}, err
}

func (p *person) open(path string) (string, error) { return p.call("GET", path, p.cookie, "") }

// field returns the first string member of this name in compact JSON.
func field(answer, name string) string {
	_, rest, _ := strings.Cut(answer, `"`+name+`":"`)
	value, _, _ := strings.Cut(rest, `"`)
	return value
}

var submitted atomic.Int64

// submission returns a new write. more is added to its arguments.
func (s *server) submission(more string) string {
	n := submitted.Add(1)
	key := fmt.Sprintf(`"key":"refund-%d"`, n)
	if s.keyless {
		key = `"join":true`
	}
	return fmt.Sprintf(`{"tool":"refund",%s,"reason":"Charged twice","args":{"charge":"ch_%d","cents":4200%s}}`, key, n, more)
}

func (c *client) submit() (id, digest string, err error) {
	answer, err := c.call("POST", "/v1/actions", c.asAgent, c.submission(""))
	return field(answer, "id"), field(answer, "digest"), err
}

// lifecycle submits, accepts and waits for the result. It fails unless the target saw exactly one effect.
func (c *client) lifecycle(t *target) (acceptToEffect time.Duration, err error) {
	id, digest, err := c.submit()
	if err != nil {
		return 0, err
	}
	accepted := time.Now()
	if _, err := c.call("POST", "/v1/actions/"+id+"/accept", c.asReviewer, `{"digest":"`+digest+`"}`); err != nil {
		return 0, err
	}
	answer, err := c.call("GET", "/v1/actions/"+id+"?wait=60", c.asAgent, "")
	seen := t.take(id)
	if err == nil && (field(answer, "state") != "succeeded" || seen.count != 1) {
		err = fmt.Errorf("after %d effects the answer was %s", seen.count, answer)
	}
	return seen.at.Sub(accepted), err
}

// inParallel has each of n clients repeat step for as long as more says.
func (s *server) inParallel(ctx context.Context, n int, more func() bool, step func(*client) error) error {
	var all sync.WaitGroup
	errs := make([]error, n)
	for i := range n {
		all.Go(func() {
			c, err := s.connect(ctx)
			if err == nil {
				defer c.close()
			}
			for err == nil && more() {
				err = errors.Join(step(c), ctx.Err())
			}
			errs[i] = err
		})
	}
	all.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// times makes a more that says yes n times in all.
func times(n int) func() bool {
	var asked atomic.Int64
	return func() bool { return asked.Add(1) <= int64(n) }
}

func (s *server) leavePending(ctx context.Context, n int) (ids []string, err error) {
	var mu sync.Mutex
	err = s.inParallel(ctx, clients, times(n), func(c *client) error {
		id, _, err := c.submit()
		mu.Lock()
		defer mu.Unlock()
		ids = append(ids, id)
		return err
	})
	return ids, err
}
