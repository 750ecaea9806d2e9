//go:build unix

package main_test

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/app/bintest"
	"github.com/yesonce/yesonce/internal/postgres/pgtest"
)

// heldWrite is a tool that notes its start, waits for the file "release", and then has its effect.
const heldWrite = `
tools:
  write:
    timeout: 2m
    command:
      dir: .
      argv: [sh, -c, "touch started; until test -e release; do sleep 0.05; done; echo done >> effects"]
`

func TestDemoPrintsALinkAndLinesThatWork(t *testing.T) {
	t.Parallel()
	shell := bintest.NewShell(t)
	server := shell.Serve("--demo")

	jar, _ := cookiejar.New(nil)
	page, err := (&http.Client{Jar: jar}).Get(server.Await(`http://\S+/login\S+`))
	if err != nil {
		t.Fatal(err)
	}
	_ = page.Body.Close()
	if page.StatusCode != http.StatusOK {
		t.Errorf("the sign-in link answers %s", page.Status)
	}

	first, second := pasteCurl(t, shell, server.Await(`curl .*`)), pasteCurl(t, shell, server.Await(`curl .*`))
	if first.State != "pending" || first.ID != second.ID {
		t.Errorf("pasting twice made %s (%s) and %s", first.ID, first.State, second.ID)
	}

	acceptAs(t, server, shell.Output("token", "create", "rita", "--role", "reviewer", "--demo"), first)
	bintest.Eventually(t, "the printed line answers yes", func() bool {
		return strings.HasPrefix(shell.Paste(server.Await(`YESONCE_URL=.*`)).Stdout, "yes")
	})
}

func TestTheDemoStaysOutOfARealGatesDatabase(t *testing.T) {
	t.Parallel()
	result := bintest.NewShell(t).StartServe("--demo", "--database-url", apptest.Start(t, "").DatabaseURL).Wait()
	if result.Code != 1 || !strings.Contains(result.Stderr, "belongs to a real gate") {
		t.Errorf("exit %d, %q", result.Code, result.Stderr)
	}
}

func TestStoppingLetsARunningWriteFinishAndThenStopsPostgres(t *testing.T) {
	t.Parallel()
	shell := bintest.NewShell(t)
	data := filepath.Join(shell.Dir, "my data", strings.Repeat("long", 40))
	shell.Env = append(shell.Env, "YESONCE_DATA_DIR="+data)
	shell.WriteFile("yesonce.yaml", heldWrite)
	// With no serve running, token starts Postgres for itself.
	agent := shell.Output("token", "create", "bot", "--role", "agent")
	reviewer := shell.Output("token", "create", "rita", "--role", "reviewer")
	wantPostgresStopped(t, data)

	for name, stop := range map[string]func(*bintest.Server){
		"SIGTERM": func(server *bintest.Server) { server.Signal(syscall.SIGTERM) },
		"Ctrl-C":  func(server *bintest.Server) { server.Interrupt() },
	} {
		server := shell.Serve()
		acceptAs(t, server, reviewer, submitAs(t, server, agent, name))
		bintest.Eventually(t, "the write has started", func() bool { return os.Remove(filepath.Join(shell.Dir, "started")) == nil })
		stop(server)
		bintest.Eventually(t, "serve has stopped listening", func() bool { return !listening(server) })
		release := shell.WriteFile("release", "")
		if result := server.Wait(); result.Code != 0 {
			t.Fatalf("after %s: %+v", name, result)
		}
		wantPostgresStopped(t, data)
		_ = os.Remove(release)
	}

	if effects, _ := os.ReadFile(filepath.Join(shell.Dir, "effects")); string(effects) != "done\ndone\n" {
		t.Errorf("effects = %q, want one for each write", effects)
	}
	client := api.New(shell.Serve().URL, agent)
	for _, key := range []string{"SIGTERM", "Ctrl-C"} {
		if answer, err := client.HappenedByKey(t.Context(), key); err != nil || answer.Happened != "yes" {
			t.Errorf("the write that %s met: %+v, %v", key, answer, err)
		}
	}
}

func TestTheNextServeTakesOverAfterKill9(t *testing.T) {
	t.Parallel()
	shell := bintest.NewShell(t)
	data := filepath.Join(shell.Dir, "data")
	shell.Env = append(shell.Env, "YESONCE_DATA_DIR="+data)
	shell.WriteFile("yesonce.yaml", heldWrite)
	server := shell.Serve()
	agent := shell.Output("token", "create", "bot", "--role", "agent") // while serve runs
	before := submitAs(t, server, agent, "kept")

	server.Kill()
	server = shell.Serve()
	if after := submitAs(t, server, agent, "kept"); after.ID != before.ID {
		t.Errorf("the key named %s before the kill and %s after it", before.ID, after.ID)
	}

	server.Kill()
	bintest.Eventually(t, "Postgres has stopped by itself", func() bool { return !postgresRuns(data) })
}

func TestProcessesStartingTogetherMigrateOneDatabase(t *testing.T) {
	t.Parallel()
	shell := bintest.NewShell(t)
	shell.Env = append(shell.Env, "YESONCE_DATABASE_URL="+pgtest.Empty(t))
	shell.WriteFile("yesonce.yaml", heldWrite)
	servers := []*bintest.Server{shell.StartServe(), shell.StartServe(), shell.StartServe(), shell.StartServe()}
	agent := shell.Output("token", "create", "bot", "--role", "agent")

	ids := map[string]bool{}
	for _, server := range servers {
		ids[submitAs(t, server.Ready(), agent, "shared").ID] = true
	}
	if len(ids) != 1 {
		t.Errorf("one key made the actions %v", ids)
	}
}

func TestAStartThatCannotWorkGetsOneSentence(t *testing.T) {
	t.Parallel()
	// This port is busy, and what listens on it is no database.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	taken := listener.Addr().String()
	shell := bintest.NewShell(t)

	for _, c := range []struct{ flag, value, want string }{
		{"--listen", taken, taken + " is already in use"},
		{"--database-url", "postgres://gate:hunter2@" + taken + "/gate", taken},
		{"--database-url", "postgres://gate:hunter2@:port/gate", "database URL"},
		{"--data-dir", shell.WriteFile("file", ""), "not a directory"},
	} {
		result := shell.StartServe(c.flag, c.value).Wait()
		said := result.Stdout + result.Stderr
		if result.Code != 1 || strings.Count(said, "\n") != 1 || !strings.Contains(said, c.want) || strings.Contains(said, "hunter2") {
			t.Errorf("%s %s: exit %d, %q; want one line with %q and no password", c.flag, c.value, result.Code, said, c.want)
		}
	}
}

// pasteCurl has a real shell split the line, then sends what curl would, so that the test needs no curl.
func pasteCurl(t *testing.T, shell *bintest.Shell, line string) *api.Action {
	t.Helper()
	var url, body string
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	words := strings.Split(strings.TrimSpace(shell.Paste(`curl() { printf '%s\n' "$@"; }; `+line).Stdout), "\n")
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-H":
			i++
			name, value, _ := strings.Cut(words[i], ": ")
			header.Set(name, value)
		case word == "-d":
			i++
			body = words[i]
		case !strings.HasPrefix(word, "-"):
			url = word
		}
	}
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = header
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	submitted := new(api.Action)
	if err := json.NewDecoder(answer.Body).Decode(submitted); err != nil || submitted.ID == "" {
		t.Fatalf("%s: %s, %v", line, answer.Status, err)
	}
	return submitted
}

func submitAs(t *testing.T, server *bintest.Server, token, key string) *api.Action {
	t.Helper()
	submitted, err := api.New(server.URL, token).Submit(t.Context(), api.Submission{Tool: "write", Key: key, Args: json.RawMessage(`{}`)})
	if err != nil {
		t.Fatal(err)
	}
	return submitted
}

func acceptAs(t *testing.T, server *bintest.Server, token string, a *api.Action) {
	t.Helper()
	if _, err := api.New(server.URL, token).Accept(t.Context(), a.ID, a.Digest, ""); err != nil {
		t.Fatal(err)
	}
}

func listening(server *bintest.Server) bool {
	conn, err := net.Dial("tcp", strings.TrimPrefix(server.URL, "http://"))
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// postgresRuns relies on Postgres removing this file as the last step of a shutdown.
func postgresRuns(data string) bool {
	_, err := os.Stat(filepath.Join(data, "postgres", "postmaster.pid"))
	return err == nil
}

func wantPostgresStopped(t *testing.T, data string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(data, "postgres", "PG_VERSION")); err != nil || postgresRuns(data) {
		t.Fatalf("want a stopped cluster in %s (%v)", data, err)
	}
}
