package world

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Git asks the git program questions, once each. It takes no lock, and starts nothing that a repository configures.
type Git struct {
	ctx context.Context
	env []string

	mu      sync.Mutex
	answers map[string]string
	err     error
}

// NewGit keeps, of git's own variables in env, only those that say where the user's configuration is.
func NewGit(ctx context.Context, env []string, home string) *Git {
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasPrefix(name, "GIT_") && !named("GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM", name)
	})
	env = append(env, "HOME="+home, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_TERMINAL_PROMPT=0")
	return &Git{ctx: ctx, env: env, answers: map[string]string{}}
}

// Err is the first failure. The answers after one are incomplete.
func (g *Git) Err() error { return g.err }

// ask runs git in dir, with the given configuration keys emptied. Exit status 1 is git's "nothing found".
func (g *Git) ask(dir string, emptied []string, input string, args ...string) string {
	key := strings.Join(append([]string{dir, input}, args...), "\x00")
	g.mu.Lock()
	answer, known := g.answers[key]
	g.mu.Unlock()
	if known {
		return answer
	}
	fixed := []string{"--no-pager", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.quotePath=false"}
	cmd := exec.CommandContext(g.ctx, "git", append(fixed, args...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(slices.Clone(g.env), fmt.Sprint("GIT_CONFIG_COUNT=", len(emptied)))
	for i, name := range emptied {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, name), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
	}
	var out, complaint bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &complaint
	err := cmd.Run()

	g.mu.Lock()
	defer g.mu.Unlock()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && g.err == nil && (!ok || exit.ExitCode() != 1) {
		first, _, _ := strings.Cut(complaint.String(), "\n")
		g.err = fmt.Errorf("git %s in %s: %w %s", args[0], dir, err, first)
	}
	g.answers[key] = out.String()
	return g.answers[key]
}

func records(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}

// GitConfig reads the configuration that applies in dir. Of several values, the last counts.
func (w *World) GitConfig(dir string) map[string]string {
	for info, err := os.Stat(dir); (err != nil || !info.IsDir()) && dir != filepath.Dir(dir); info, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	config := map[string]string{}
	for _, record := range records(w.git.ask(dir, nil, "", "config", "-z", "--list")) {
		name, value, _ := strings.Cut(record, "\n")
		config[name] = value
	}
	return config
}

// Branch is the branch that is checked out around dir, or empty. It starts no process.
func Branch(dir string) string {
	root := repositoryRoot(dir)
	if root == "" {
		return ""
	}
	gitDir := filepath.Join(root, ".git")
	if target, ok := strings.CutPrefix(firstLine(gitDir), "gitdir: "); ok {
		if gitDir = target; !filepath.IsAbs(target) {
			gitDir = filepath.Join(root, target)
		}
	}
	if branch, ok := strings.CutPrefix(firstLine(filepath.Join(gitDir, "HEAD")), "ref: refs/heads/"); ok {
		return branch
	}
	return ""
}

func firstLine(path string) string {
	text, _ := readText(path)
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(line)
}
