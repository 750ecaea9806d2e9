package tool

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/secret"
)

// fileOf wraps the settings of one tool, named t, which start on line 3. Text after "\n\n" stays at the top level.
func fileOf(settings string) []byte {
	settings, rest, _ := strings.Cut(settings, "\n\n")
	return []byte("tools:\n  t:\n    " + strings.ReplaceAll(settings, "\n", "\n    ") + "\n" + rest)
}

func compileIn(dir, settings string) (*Runner, error) {
	file, err := config.Parse(filepath.Join(dir, "f.yaml"), fileOf(settings))
	if err != nil {
		return nil, err
	}
	entries, err := Compile(file, secret.New(file))
	if err != nil {
		return nil, err
	}
	return entries[0].Runner(), nil
}

func compile(t *testing.T, settings string) *Runner {
	t.Helper()
	runner, err := compileIn(t.TempDir(), settings)
	if err != nil {
		t.Fatal(err)
	}
	return runner
}

func call(args string) executor.Call {
	return executor.Call{ActionID: "act_1", Key: "k", Agent: "bot", Args: []byte(args)}
}

func describe(t *testing.T, r *Runner, args string) Description {
	t.Helper()
	d, err := r.Describe(call(args))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// target is a server whose answer a test sets. Status 0 hangs up, and the body "echo" sends the request back.
type target struct {
	mu     sync.Mutex
	status int
	body   string
}

// newTarget puts the server's address in ${TARGET}.
func newTarget(t *testing.T) *target {
	t.Helper()
	target := &target{status: http.StatusOK}
	server := httptest.NewServer(target)
	t.Cleanup(server.Close)
	t.Setenv("TARGET", server.URL)
	return target
}

func (s *target) answer(status int, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status, s.body = status, body
}

func (s *target) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	request, _ := io.ReadAll(r.Body)
	if s.status == 0 {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("X-Left", "0")
	w.Header().Set("Content-Type", "text/plain")
	w.WriteHeader(s.status)
	body := s.body
	if body == "echo" {
		body = strings.Join([]string{r.Method, r.URL.String(), "auth=" + r.Header.Get("Authorization"), string(request)}, " ")
	}
	_, _ = io.WriteString(w, body) //nolint:gosec // An echo is the point.
}
