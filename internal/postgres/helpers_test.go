//go:build unix

package postgres

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// holderVariable turns the test binary into another process that uses the cluster in the directory it names.
const holderVariable = "POSTGRES_TEST_HOLD"

func TestMain(m *testing.M) {
	if dir := os.Getenv(holderVariable); dir != "" {
		os.Exit(hold(dir))
	}
	// No test may reach the real source of downloads.
	mirror := httptest.NewServer(http.NotFoundHandler())
	_ = os.Setenv(MirrorVariable, mirror.URL)
	os.Exit(m.Run())
}

func hold(dir string) int {
	cluster, err := Start(context.Background(), Options{Dir: dir, Temporary: len(os.Args) > 1})
	if err == nil {
		fmt.Println("ready")
		_, _ = io.Copy(io.Discard, os.Stdin)
		err = cluster.Close()
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

type holder struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

func startHolder(t *testing.T, dir string, adjust ...func(*exec.Cmd)) *holder {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), holderVariable+"="+dir, "GORACE=atexit_sleep_ms=0")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	for _, change := range adjust {
		change(cmd)
	}
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = input.Close(), cmd.Wait() })
	return &holder{cmd, input, bufio.NewReader(output)}
}

func (h *holder) ready(t *testing.T) *holder {
	t.Helper()
	if line, _ := h.output.ReadString('\n'); line != "ready\n" {
		t.Fatalf("the other process said %q", line)
	}
	return h
}

func (h *holder) leave(t *testing.T) {
	t.Helper()
	must(t, h.input.Close())
	must(t, h.Wait())
}

func (h *holder) kill(t *testing.T) {
	t.Helper()
	must(t, syscall.Kill(-h.Process.Pid, syscall.SIGKILL))
	_ = h.Wait()
}

func start(t *testing.T, dir string) *Cluster {
	t.Helper()
	cluster, err := Start(t.Context(), Options{Dir: dir})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Close()) })
	return cluster
}

func tryQuery(url, sql string) (string, error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(ctx) }()
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil || len(results[len(results)-1].Rows) == 0 {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func wantQuery(t *testing.T, c *Cluster, sql, want string) {
	t.Helper()
	if got, err := tryQuery(c.URL(), sql); err != nil || got != want {
		t.Fatalf("%s = %q, %v; want %q", sql, got, err, want)
	}
}

func wantSentence(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v, want an error on one line", err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q does not mention %q", err, part)
		}
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
