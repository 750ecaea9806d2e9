package app_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/auth"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/memory"
)

// stall begins n uploads, and never ends them.
func stall(t *testing.T, g *apptest.Gate, n int, path, header string) {
	t.Helper()
	for range n {
		conn, err := net.Dial("tcp", strings.TrimPrefix(g.URL, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: gate\r\n%s\r\nContent-Length: 100\r\n\r\n{", path, header)
	}
}

func TestNoAgentAndNoStrangerTakesTheRoomOfOthers(t *testing.T) {
	g := apptest.Start(t, "max_requests: 4")
	bearer := func(name string) string { return "Bearer " + g.Token(name, action.RoleAgent) }
	expectOK := func(path string, header ...string) {
		t.Helper()
		if answer, body := mustGet(t, g.URL+path, header...); answer.StatusCode != http.StatusOK {
			t.Errorf("%s: %s %.200s", path, answer.Status, body)
		}
	}
	stall(t, g, 10, "/v1/actions", "Authorization: "+bearer("greedy"))
	awaitMetric(t, g, `yesonce_http_overloads_total{reason="max_requests"}`, 8, 8)
	expectOverload(t, g.URL+"/v1/actions", bearer("greedy"))
	expectOK("/v1/actions", "Authorization", bearer("quiet"))

	awaitMetric(t, g, "yesonce_http_requests_in_flight", 2, 2)
	stall(t, g, 1, "/v1/actions", "Authorization: "+bearer("second"))
	stall(t, g, 1, "/v1/actions", "Authorization: "+bearer("third"))
	stall(t, g, 40, "/logout", "Content-Type: application/x-www-form-urlencoded")
	awaitMetric(t, g, "yesonce_http_requests_in_flight", 4+32, 4+32)
	expectOverload(t, g.URL+"/v1/actions", bearer("quiet"))

	token := g.Token("ana", action.RoleAdmin)
	session, err := g.App.Auth.SignInWithToken(t.Context(), token, "")
	if err != nil {
		t.Fatal(err)
	}
	expectOK("/login")
	expectOK("/", "Cookie", auth.SessionCookie+"="+session.Cookie)
	if _, err := api.New(g.URL, token, api.WithRetryFor(0)).Pause(t.Context(), ""); err != nil {
		t.Error(err)
	}
}

func TestContentFromTheDatabaseAndFromTargetsIsCounted(t *testing.T) {
	const size = 1 << 20
	large := strings.Repeat(strings.Repeat("x", 255)+" ", size/256) // few words, since each is checked for credentials, slowly under the race detector
	target := apptest.NewTarget(t, func(w http.ResponseWriter, _ *http.Request, _ int) { _, _ = io.WriteString(w, large) })
	g := apptest.Start(t, fmt.Sprintf("tools: {t: {http: {url: '%s'}, target: one, preview: {http: {url: '%[1]s'}}}}", target.URL))
	a := g.Await(g.Accept(g.Submit("t", `{"text":"`+large+`"}`)), action.Succeeded)
	core, who := g.App.Gate, apptest.Agent
	for name, c := range map[string]struct {
		atLeast int
		read    func(context.Context) error
	}{
		"an action": {3 * size, func(ctx context.Context) error { return errorOf(core.Get(ctx, who, a.ID)) }},
		"a list":    {3 * size, func(ctx context.Context) error { return errorOf(core.List(ctx, who, action.Filter{})) }},
		"happened":  {3 * size, func(ctx context.Context) error { return errorOf(core.HappenedByTarget(ctx, who, "one")) }},
		"an output": {4 * size, func(ctx context.Context) error { return errorOf(core.Output(ctx, who, a.ID)) }},
		"revisions": {6 * size, func(ctx context.Context) error { return errorOf(core.Revisions(ctx, who, a.ID)) }},
	} {
		ctx := context.WithValue(t.Context(), memory.AccountKey{}, &memory.Account{Budget: memory.NewBudget(64 * size)})
		if err := c.read(ctx); err != nil || memory.Used(ctx) < c.atLeast {
			t.Errorf("%s: %d bytes were counted: %v", name, memory.Used(ctx), err)
		}
	}
	tool, _ := core.Tool(who, "t")
	ctx := context.WithValue(t.Context(), memory.AccountKey{}, &memory.Account{Budget: memory.NewBudget(64 * size)})
	if _, err := tool.Preview(ctx, gate.CallOf(a)); err != nil || memory.Used(ctx) != size {
		t.Errorf("a preview: %d bytes were counted: %v", memory.Used(ctx), err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestAnAgentsLargeUploadsQueueAtEveryDoorAndHoldUpNobodyElse(t *testing.T) {
	g := apptest.Start(t, "tools: {t: {caller: {}}}")
	token := g.Token("greedy", action.RoleAgent)
	// The server asks for a body only once it has memory for it.
	asked := make(chan net.Conn, 3)
	for _, path := range []string{"/mcp", "/v1/actions", "/mcp"} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(g.URL, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: gate\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n",
			path, token, action.MaxRequestBytes)
		go func() {
			if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, net.ErrClosed) {
				asked <- conn
			}
		}()
	}
	first, _ := <-asked, <-asked
	for text, client := range map[string]*api.Client{"": api.New(g.URL, token), strings.Repeat("x", 1<<20): g.Client("other", action.RoleAgent)} {
		if _, err := client.Submit(t.Context(), api.Submission{Tool: "t", Join: true, Args: []byte(`{"text":"` + text + `"}`)}); err != nil {
			t.Error(err)
		}
	}
	if len(asked) > 0 {
		t.Fatal("a body was read past the agent's share")
	}
	_ = first.Close()
	<-asked
}
