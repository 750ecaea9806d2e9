package guard

import (
	"context"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

const (
	depthLimit = 64      // of commands that start commands
	valueLimit = 8 << 20 // bytes in a variable or a command's output
)

// walker follows a line as a shell would, and does to a picture of the world what the line would do to the real one.
type walker struct {
	scope
	ctx      context.Context
	request  Request
	settings settings
	world    *world.World

	findings []finding
	found    map[string]bool // effects
	unknowns []string        // the spelling of each mark
	depth    int
	made     int // temporary names handed out

	programRan  bool                       // one that is not followed, which may have made files
	contentRead []string                   // files that PowerShell has read
	archives    map[string]func() []string // the members of those that git has written, by path

	followsGit, skippedGit bool
	switched, rewritten    bool // the line has changed branch; has fetched or rewritten commits
}

// scope is what a subshell gets a copy of.
type scope struct {
	vars      map[string]expand.Variable // over the request's environment
	functions map[string]function
	params    []string
	traps     []string
	source    string // the text that is being followed
	script    string // its file, if it has one

	dir    string
	dirs   []string // of pushd
	stayIn string   // where the shell really is, after a cd to a missing directory
	remote string   // the machine or container, if not this one

	stdin, stdout *stream
	mentioned     *[]string // collects the paths named while output goes to a file

	dotGlob, nullGlob, exitOnError bool

	onWindows     bool // PowerShell or cmd started the command
	evaluating    bool // the text was put together by the line
	needsOperands bool // output is for a command that the guard follows itself
	leaving       departure
}

type function struct {
	body   *syntax.Stmt
	source string
}

// departure is a jump that is under way.
type departure int

const (
	staying departure = iota
	continuing
	breaking
	returning
	exiting
)

// status is what is known of how a command ends.
type status int

const (
	succeeds status = iota
	fails
	likely // a program that is not followed: what comes after && is taken to run
	doubtful
)

func (s status) certain() bool { return s == succeeds || s == fails }

func statusOf(ok bool) status {
	if ok {
		return succeeds
	}
	return fails
}

func newWalker(ctx context.Context, request Request, settings settings, picture *world.World) *walker {
	return &walker{
		ctx: ctx, request: request, settings: settings, world: picture, found: map[string]bool{}, archives: map[string]func() []string{},
		scope: scope{vars: map[string]expand.Variable{}, functions: map[string]function{}, dir: picture.Dir, stdout: &stream{}},
	}
}

func (w *walker) follow() status {
	switch {
	case len(w.request.Argv) > 0:
		return w.start(call{args: w.request.Argv, spelledOut: true})
	case w.request.Shell == PowerShell:
		return w.powerShell(w.request.Line)
	case w.request.Shell == Cmd:
		return w.cmd(w.request.Line)
	}
	return w.shell(w.request.Line)
}

func (s scope) clone() scope {
	s.vars, s.functions, s.dirs = maps.Clone(s.vars), maps.Clone(s.functions), slices.Clone(s.dirs)
	return s
}

// swap sets a variable, and gives the function that sets it back.
func swap[T any](variable *T, value T) (restore func()) {
	old := *variable
	*variable = value
	return func() { *variable = old }
}

// subshell follows something whose variables, directory and exit stay its own, and then the traps that it has set.
func (w *walker) subshell(follow func() status) status {
	defer swap(&w.scope, w.scope.clone())()
	w.traps = nil
	result := follow()
	for _, command := range w.traps {
		w.leaving = staying
		w.shell(command)
	}
	return result
}

// perhaps follows something that may or may not run. What it changes in the shell is unknown afterwards.
func (w *walker) perhaps(follow func() status) {
	defer swap(&w.world.Unsure, true)()
	before := w.scope.clone()
	if follow(); w.leaving != staying {
		w.scope = before
		return
	}
	for name, now := range w.vars {
		if old, set := before.vars[name]; !set || old.Str != now.Str || !slices.Equal(old.List, now.List) {
			w.setVar(name, w.unknown("$"+name))
		}
	}
	if w.dir != before.dir && w.stayIn == "" {
		w.dir = w.unknown("$PWD")
	}
}

// nested counts a level of commands that start commands, and stops a line that has no end.
func (w *walker) nested(follow func() status) status {
	if w.ctx.Err() != nil || w.found[unknownEffect] {
		return doubtful
	}
	if w.depth == depthLimit {
		w.ask(finding{reason: "its commands are nested too deeply for the guard to follow", effect: unknownEffect})
		return doubtful
	}
	defer swap(&w.depth, w.depth+1)()
	return follow()
}

// stream is a command's output. It is worked out only if something reads it.
type stream struct {
	parts   []func() string
	files   []string        // that were copied into it whole
	listing []string        // the command, if it takes a look at the disk to work out
	members func() []string // if it is an archive from git
	reading bool
}

func textStream(text string) *stream {
	return &stream{parts: []func() string{func() string { return text }}}
}

func (w *walker) print(text string) { w.printLater(func() string { return text }) }

func (w *walker) printLater(text func() string) { w.stdout.parts = append(w.stdout.parts, text) }

func (w *walker) printLines(lines func() []string, ending string) {
	w.printLater(func() string {
		if all := lines(); len(all) > 0 {
			return strings.Join(all, ending) + ending
		}
		return ""
	})
}

// printUnknown ends a program whose output is not known.
func (w *walker) printUnknown(args []string) status {
	w.printLater(func() string { return w.unknown("$("+strings.Join(args, " ")+")") + "\n" })
	return likely
}

// unfollowed ends such a program that may also have made files.
func (w *walker) unfollowed(c call) status {
	w.programRan = true
	return w.printUnknown(c.args)
}

func (w *walker) read(s *stream) string {
	if s == nil {
		return ""
	}
	if s.reading { // a file that is written from itself
		return w.unknown("its own output")
	}
	defer swap(&s.reading, true)()
	var text strings.Builder
	for _, part := range s.parts {
		if text.WriteString(part()); text.Len() > valueLimit || w.ctx.Err() != nil {
			return w.unknown("a very long output")
		}
	}
	s.parts = textStream(text.String()).parts
	return text.String()
}

// capture follows something in a subshell, and gives its output.
func (w *walker) capture(follow func() status) *stream {
	out := &stream{}
	w.subshell(func() status {
		w.stdout = out
		return follow()
	})
	return out
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// printListing prints what takes a look at the disk, which happens only if a command that is followed reads it.
func (w *walker) printListing(c call, ending string, list func() []string) {
	w.stdout.listing = c.args
	w.printLines(list, ending)
}
