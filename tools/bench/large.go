//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	largeAtOnce  = 200
	largeDrafts  = 150
	largeOutputs = 64
	manyUnread   = 700
	// unreadFor is how long clients leave their answers unread.
	unreadFor = 8 * time.Second

	mcpHeaders = "\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream"
)

func noteOf(bytes int) string { return `,"note":"` + strings.Repeat("x", bytes) + `"` }

// startLargeTarget answers with 15 MiB, hangs at /hang, and is at /mcp a server whose one tool gives 3 MiB.
func startLargeTarget() *httptest.Server {
	text := strings.Repeat("a line of output\n", 15<<20/17)
	results := map[string]string{
		"initialize": `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"large","version":"1"}}`,
		"tools/list": `{"tools":[{"name":"look","inputSchema":{"type":"object"}}]}`,
		"tools/call": fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, text[:3<<20]),
	}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var call struct {
			ID     json.RawMessage
			Method string
		}
		_ = json.NewDecoder(r.Body).Decode(&call)
		switch {
		case r.URL.Path == "/hang":
			<-r.Context().Done()
		case r.URL.Path != "/mcp":
			_, _ = io.WriteString(w, text)
		case call.ID == nil && call.Method != "":
			w.WriteHeader(http.StatusAccepted)
		case results[call.Method] == "":
			w.WriteHeader(http.StatusMethodNotAllowed)
		default:
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":`, call.ID)
			_, _ = io.WriteString(w, results[call.Method])
			_, _ = io.WriteString(w, "}")
		}
	}))
}

func (b *bench) startWithLargeTools(ctx context.Context, url string) (*server, error) {
	s, err := b.start(ctx, contender{name: yesonce.name, settings: yesonce.settings + fmt.Sprintf(`
  previewed: {http: {url: "%[1]s"}, preview: {http: {url: "%[1]s"}}}
  hanging: {http: {url: "%[1]s"}, preview: {http: {url: "%[1]s/hang"}}}
  verbose: {http: {url: "%[1]s"}}`, url)})
	if err != nil {
		return nil, err
	}
	file := s.cmd.Args[slices.Index(s.cmd.Args, "--config")+1]
	settings, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, fmt.Appendf(settings, "mcpServers: {large: {url: '%s/mcp', read: [look]}}\n", url), 0o600)
	}
	return s, errors.Join(err, s.cmd.Process.Signal(syscall.SIGHUP))
}

func mcpCall(tool, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, submitted.Add(1), tool, args)
}

func submissionOf(tool, more string) string {
	return fmt.Sprintf(`{"tool":%q,"key":"%d","args":{"n":%[2]d}%s}`, tool, submitted.Add(1), more)
}

// atOnce posts n bodies at once, and counts those that were told to come back.
func (s *server) atOnce(ctx context.Context, what string, n int, path, header string, makeBody func() string) (string, error) {
	bodies := make(chan string, n) // made first, or the gate would close connections that stay silent meanwhile
	for range n {
		bodies <- makeBody()
	}
	var putOff atomic.Int64
	err := s.inParallel(ctx, n, times(n), func(c *client) error {
		body := <-bodies
		_, _ = fmt.Fprintf(c.conn, "POST %s HTTP/1.1\r\nHost: gate\r\n%s\r\nContent-Length: %d\r\n\r\n", path, header, len(body))
		// A refusal may come before the body has been read, and then the write fails.
		_, _ = io.WriteString(c.conn, body)
		_, _, err := c.receive()
		if isUnavailable(err) {
			putOff.Add(1)
			return nil
		}
		return err
	})
	return fmt.Sprintf("%d %s at once (told to come back: %d)", n, what, putOff.Load()), err
}

func isUnavailable(err error) bool {
	refusal, ok := errors.AsType[*statusError](err)
	return ok && refusal.status == http.StatusServiceUnavailable
}

// leaveUnread has n clients each send a request, and read nothing until hangUp is called.
func (s *server) leaveUnread(ctx context.Context, n int, send func(*client, int) error) (hangUp func(), err error) {
	var open []*client
	for i := 0; i < n && err == nil; i++ {
		var c *client
		if c, err = s.connect(ctx); err == nil {
			open, err = append(open, c), send(c, i)
		}
	}
	return func() {
		for _, c := range open {
			c.close()
		}
	}, err
}

func (s *server) holdUnread(ctx context.Context, n int, send func(*client, int) error) error {
	hangUp, err := s.leaveUnread(ctx, n, send)
	defer hangUp()
	time.Sleep(unreadFor)
	return err
}

func sendLarge(ctx context.Context, s *server) (string, error) {
	note := noteOf(4<<20 - 100)
	return s.atOnce(ctx, "requests of 4 MiB", largeAtOnce, "/v1/actions", s.asAgent, func() string { return s.submission(note) })
}

func sendLargeOverMCP(ctx context.Context, s *server) (string, error) {
	call := mcpCall("draft_action", `{"tool":"verbose","args":{"n":1`+noteOf(4<<20-100)+`}}`)
	return s.atOnce(ctx, "MCP calls of 4 MiB", largeAtOnce, "/mcp", s.asAgent+mcpHeaders, func() string { return call })
}

func draftWithLargePreviews(ctx context.Context, s *server) (string, error) {
	return s.atOnce(ctx, "drafts with a 15 MiB preview", largeDrafts, "/v1/actions", s.asAgent, func() string { return submissionOf("previewed", `,"draft":true`) })
}

func holdMCPWaiters(ctx context.Context, s *server) (string, error) {
	ids, err := s.leavePending(ctx, manyWaiters)
	if err == nil {
		err = s.holdUnread(ctx, manyWaiters, func(c *client, i int) error {
			return c.send("POST", "/mcp", c.asAgent+mcpHeaders, mcpCall("check_action", `{"id":"`+ids[i]+`","wait":45}`))
		})
	}
	return fmt.Sprintf("%d MCP calls waiting", manyWaiters), err
}

func leaveWaitsUnread(ctx context.Context, s *server) (string, error) {
	name := fmt.Sprintf("%d waits that end at once, and do not read a 3 MiB answer", manyUnread)
	answer, err := s.callOnce(ctx, "POST", "/v1/actions", s.asAgent, s.submission(noteOf(3<<20)))
	if err != nil {
		return name, err
	}
	path := "/v1/actions/" + field(answer, "id")
	hangUp, err := s.leaveUnread(ctx, manyUnread, func(c *client, _ int) error { return c.send("GET", path+"?wait=60", c.asAgent, "") })
	defer hangUp()
	if err == nil {
		time.Sleep(2 * unreadFor)
		_, err = s.callOnce(ctx, "POST", path+"/reject", s.asReviewer, "")
		time.Sleep(unreadFor)
	}
	return name, err
}

func leaveReadsUnread(ctx context.Context, s *server) (string, error) {
	name := fmt.Sprintf("%d unread lists, `happened` answers and 15 MiB outputs, by an agent and a person", manyUnread)
	answer, err := s.callOnce(ctx, "POST", "/v1/actions", s.asAgent, `{"tool":"verbose","key":"large","args":{"n":1`+noteOf(3<<20)+`}}`)
	path := "/v1/actions/" + field(answer, "id")
	if err == nil {
		err = s.runToSuccess(ctx, answer)
	}
	if err != nil {
		return name, err
	}
	return name, s.holdUnread(ctx, manyUnread, func(c *client, i int) error {
		return c.send("GET", []string{"/v1/actions", "/v1/happened?key=large", path + "/output"}[i%3], []string{c.asAgent, c.asReviewer}[i%2], "")
	})
}

func leaveMCPReadsUnread(ctx context.Context, s *server) (string, error) {
	name := fmt.Sprintf("%d unread MCP reads of 3 MiB", manyUnread)
	err := eventually(ctx, "read from the upstream", func() error {
		answer, err := s.callOnce(ctx, "POST", "/mcp", s.asAgent+mcpHeaders, mcpCall("large_look", "{}"))
		if err == nil && len(answer) < 3<<20 {
			err = fmt.Errorf("the answer was %.300s", answer)
		}
		return err
	})
	if err != nil {
		return name, err
	}
	return name, s.holdUnread(ctx, manyUnread, func(c *client, _ int) error {
		return c.send("POST", "/mcp", c.asAgent+mcpHeaders, mcpCall("large_look", "{}"))
	})
}

func runWithLargeOutputs(ctx context.Context, s *server) (string, error) {
	return fmt.Sprintf("%d writes at once, each with a 15 MiB output", largeOutputs), s.inParallel(ctx, largeOutputs, times(largeOutputs), func(c *client) error {
		answer, err := c.call("POST", "/v1/actions", c.asAgent, submissionOf("verbose", ""))
		if err != nil {
			return err
		}
		return s.runToSuccess(ctx, answer)
	})
}

func (s *server) runToSuccess(ctx context.Context, pending string) error {
	path := "/v1/actions/" + field(pending, "id")
	if _, err := s.callOnce(ctx, "POST", path+"/accept", s.asReviewer, `{"digest":"`+field(pending, "digest")+`"}`); err != nil {
		return err
	}
	answer, err := s.callOnce(ctx, "GET", path+"?wait=300", s.asAgent, "")
	if state := field(answer, "state"); err == nil && state != "succeeded" {
		err = fmt.Errorf("a write with a large output is %s", state)
	}
	return err
}
