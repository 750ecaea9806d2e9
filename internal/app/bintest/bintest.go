//go:build unix

// Package bintest builds the real yesonce binary and runs it as a user would, for tests of signals,
// crashes and what it prints.
package bintest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/yesonce/yesonce/internal/postgres"
)

// timeout bounds every wait. It is generous because the machine may be busy.
const timeout = time.Minute

// build keeps one binary for each checkout in the user's cache. Go links it again only when the source has changed,
// so test binaries share the work.
var build = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMOD: %w", err)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	dir := filepath.Join(cache, "yesonce-test", fmt.Sprintf("%.6x", sha256.Sum256(module)))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "yesonce")
	cmd := exec.Command("go", "build", "-race=false", "-buildvcs=false", "-ldflags=-s", "-o", binary, "./cmd/yesonce")
	cmd.Dir = filepath.Dir(strings.TrimSpace(string(module)))
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return binary, nil
})

// Path returns the binary, which the first call builds, without the race detector.
func Path(t testing.TB) string {
	t.Helper()
	binary, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// Shell is where a user runs commands: a home directory, which is also the working directory, and an
// environment with none of the real user's Yesonce settings.
type Shell struct {
	Dir string
	// Env is the environment of every later command. Append to it.
	Env []string

	t testing.TB
}

// restoreSignals keeps commands from inheriting the signals that were ignored for the tests, as under nohup or after `&`.
// A signal that is caught here starts with its default in a child.
var restoreSignals = sync.OnceFunc(func() {
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
})

// NewShell makes a shell in an empty directory that is removed after the test.
func NewShell(t testing.TB) *Shell {
	t.Helper()
	restoreSignals()
	bin, err := postgres.Programs(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "YESONCE_") || strings.HasPrefix(variable, "XDG_")
	})
	path := filepath.Dir(Path(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	env = append(env, "HOME="+dir, "PATH="+path, postgres.BinVariable+"="+bin)
	// A killed serve's Postgres is still writing its last checkpoint for a moment.
	t.Cleanup(func() { Eventually(t, "the directory can be removed", func() bool { return os.RemoveAll(dir) == nil }) })
	return &Shell{Dir: dir, Env: env, t: t}
}

// WriteFile writes a file in the shell's directory, and returns its path.
func (s *Shell) WriteFile(name, text string) string {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	// Code is the exit status, or -1 after a signal.
	Code int
}

// Run runs yesonce to its end.
func (s *Shell) Run(args ...string) Result {
	s.t.Helper()
	return s.Start(args...).Wait()
}

// Output runs yesonce, fails the test unless it succeeds, and returns what it printed, trimmed.
func (s *Shell) Output(args ...string) string {
	s.t.Helper()
	result := s.Run(args...)
	if result.Code != 0 {
		s.t.Fatalf("yesonce %s: exit %d\n%s%s", strings.Join(args, " "), result.Code, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

// Paste runs a line as if it were pasted into sh, with yesonce on PATH.
func (s *Shell) Paste(line string) Result {
	s.t.Helper()
	return s.start("sh", "-c", line).Wait()
}

// Start starts yesonce in a process group of its own. It is ended after the test if it still runs.
func (s *Shell) Start(args ...string) *Process {
	s.t.Helper()
	return s.start(Path(s.t), args...)
}

func (s *Shell) start(program string, args ...string) *Process {
	s.t.Helper()
	p := &Process{t: s.t, cmd: s.Command(program, args...), ended: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	p.cmd.WaitDelay = timeout / 2 // a child that outlives it may hold its output open
	if err := p.cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	go func() {
		if errors.Is(p.cmd.Wait(), exec.ErrWaitDelay) {
			_, _ = p.stderr.Write([]byte("\n(a child still holds this output open)\n"))
		}
		close(p.ended)
	}()
	s.t.Cleanup(p.end)
	return p
}

// Eventually waits until the condition holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeout); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (tr *transcript) Write(p []byte) (int, error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.Write(p)
}

func (tr *transcript) String() string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.String()
}

// Command prepares any program to run in the shell, in a process group of its own. The caller starts and ends it.
func (s *Shell) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.Dir, s.Env, processAttributes()
	return cmd
}
