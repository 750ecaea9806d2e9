//go:build unix

package main_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/yesonce/yesonce/internal/app/bintest"
	"github.com/yesonce/yesonce/internal/postgres/pgtest"
)

const callersTool = "tools: {refund: {caller: {}}}\n"

func webhookAt(address string) string {
	return fmt.Sprintf("notify: [{webhook: {url: '%s/private-path', secret: whsec_c2VjcmV0LW9mLXRoZS10ZXN0cw==}}]\n", address)
}

// inboxOf signs in with a token, and returns the page that this leads to.
func inboxOf(t *testing.T, server *bintest.Server, token string) string {
	t.Helper()
	jar, _ := cookiejar.New(nil)
	response, err := (&http.Client{Jar: jar}).PostForm(server.URL+"/login", url.Values{"token": {token}})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatal(response.Status, err)
	}
	return string(page)
}

func TestSIGHUPAddsAWebhookWhoseFailureOnlyAdminsAndDoctorSee(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer endpoint.Close()
	shell := bintest.NewShell(t)
	shell.Env = append(shell.Env, "YESONCE_DATABASE_URL="+pgtest.Empty(t))
	shell.WriteFile("yesonce.yaml", callersTool)
	server := shell.Serve()
	token := func(role string) string { return shell.Output("token", "create", "the-"+role, "--role", role) }
	admin, reviewer := token("admin"), token("reviewer")
	shell.Env = append(shell.Env, "YESONCE_URL="+server.URL, "YESONCE_TOKEN="+token("agent"))

	shell.WriteFile("yesonce.yaml", callersTool+webhookAt("no-scheme"))
	server.Signal(syscall.SIGHUP)
	server.Await(`the old one is still in force.*yesonce.yaml:2.*not a URL`)
	shell.WriteFile("yesonce.yaml", callersTool+webhookAt(endpoint.URL))
	server.Signal(syscall.SIGHUP)
	server.Await(`reloaded the configuration`)
	if report := shell.Run("doctor").Stdout; !strings.Contains(report, "can be reached; no message was sent") || requests.Load() > 0 {
		t.Errorf("after %d requests, doctor says:\n%s", requests.Load(), report)
	}

	shell.Output("submit", "refund", "--key", "first")
	const banner = "the endpoint answered 502"
	bintest.Eventually(t, "an admin sees the failure", func() bool { return strings.Contains(inboxOf(t, server, admin), banner) })
	if strings.Contains(inboxOf(t, server, reviewer), banner) {
		t.Error("a reviewer sees the failure")
	}
	if pending := shell.Output("list", "--state", "pending"); !strings.Contains(pending, "refund") {
		t.Error("the action is no longer pending:", pending)
	}

	server.Stop()
	endpoint.Close()
	report := shell.Run("doctor")
	if report.Code != 1 || !strings.Contains(report.Stdout, "Notifications wait until it works") || strings.Contains(report.Stdout, "private-path") {
		t.Errorf("doctor exits %d and says:\n%s", report.Code, report.Stdout)
	}
}
