// Package guard says whether a command line would destroy something that nothing else holds, and what.
// It runs no part of the line, changes nothing, and opens no connection.
package guard

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

const (
	// LineLimit is the size in bytes above which a line asks, unread.
	LineLimit = 256 << 10
	// TimeLimit is how long a look may take, unless the context has a deadline of its own.
	TimeLimit = 5 * time.Second
)

// Shell is the language of a line.
type Shell string

// The shells that the guard reads. The zero value is POSIX.
const (
	POSIX      Shell = "" // sh, bash and zsh
	PowerShell Shell = "powershell"
	Cmd        Shell = "cmd"
)

// Request is a command that is about to run.
type Request struct {
	Line  string   // as a shell would get it
	Argv  []string // or a program and its arguments, which no shell reads
	Shell Shell
	Dir   string   // where it runs; the working directory if empty
	Env   []string // NAME=value, as from os.Environ
	Home  string   // HOME or USERPROFILE of Env if empty

	// SessionBegan lets an agent remove files made since then. If it is zero, no file counts as the agent's own.
	SessionBegan time.Time
	// TypedInto says that the host can type into the running command later, unseen by the hook.
	TypedInto bool
}

// Verdict is what the guard found. All but Reason and Branch are empty for a line that passes.
type Verdict struct {
	Ask      bool
	Reason   string // why it asks or passes
	Effect   string // one sentence on what would be lost
	Target   string // where: a path, a branch, a host
	Preview  string // the detail; never the content of an ignored file, or a password
	Compared string // changes when there is more to lose
	Branch   string // checked out in Dir, if that is in a repository
}

// Judge fails closed: whatever keeps it from an answer makes it ask, and Reason says what.
func Judge(ctx context.Context, request Request) Verdict {
	if _, limited := ctx.Deadline(); !limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, TimeLimit)
		defer cancel()
	}
	dir, err := filepath.Abs(request.Dir)
	if err != nil {
		return undecided("the guard cannot find the working directory: " + err.Error())
	}
	// A disk that hangs heeds no context, so the look runs beside the wait.
	looked := make(chan Verdict, 1)
	go func() { looked <- look(ctx, request, dir) }()
	select {
	case verdict := <-looked:
		if ctx.Err() == nil {
			return verdict
		}
	case <-ctx.Done():
	}
	return undecided("the look at what this would destroy ran out of time")
}

func look(ctx context.Context, request Request, dir string) (verdict Verdict) {
	defer func() {
		if problem := recover(); problem != nil {
			verdict = undecided(fmt.Sprint("the guard failed on this line: ", problem))
		}
		verdict.Branch = world.Branch(dir)
	}()
	if size := len(request.Line) + len(strings.Join(request.Argv, " ")); size > LineLimit {
		return undecided(fmt.Sprintf("the line has %d bytes, and the guard reads at most %d", size, LineLimit))
	}
	home := cmp.Or(request.Home, request.getenv("HOME"), request.getenv("USERPROFILE"))
	places := world.FindPlaces(dir, home, request.getenv)
	settings, err := readSettings(places)
	if err != nil {
		return undecided(err.Error())
	}
	places.Rebuilt = settings.rebuilt
	git := world.NewGit(ctx, request.Env, places.Home)

	// What `git commit` or `git stash` saves matters only if the line also destroys something, so the first pass
	// leaves those out, and starts no process for them.
	w := newWalker(ctx, request, settings, world.New(ctx, places, git))
	if w.followWatchingSettings(); w.skippedGit && w.world.AtRisk() {
		w = newWalker(ctx, request, settings, world.New(ctx, places, git))
		w.followsGit = true
		w.followWatchingSettings()
	}
	losses := w.world.Losses()
	if err := git.Err(); err != nil {
		w.ask(finding{reason: "the guard cannot look at the repository: " + err.Error(), effect: unknownEffect})
	}
	return w.verdict(losses)
}

func (r Request) getenv(name string) string {
	value, _ := r.lookupEnv(name, runtime.GOOS == "windows")
	return value
}

func (r Request) lookupEnv(name string, anyCase bool) (string, bool) {
	for _, pair := range slices.Backward(r.Env) {
		if key, value, _ := strings.Cut(pair, "="); key == name || anyCase && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}
