package guard

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/caller/guard/programs"
)

// call is one program about to start.
type call struct {
	args       []string
	spelledOut bool // no pattern or expansion made its operands
}

func (c call) name() string { return programName(c.args[0]) }

func (c call) with(args []string) call { return call{args, c.spelledOut} }

// handlerFor finds what follows a program that the guard understands itself. All others are for package programs.
func handlerFor(name string) func(*walker, call) status {
	switch {
	case strings.HasPrefix(name, "python3."):
		return (*walker).interpreter
	case wrappers.find(name) != nil:
		return (*walker).unwrap
	}
	return table[func(*walker, call) status]{
		{"cd chdir pushd popd", (*walker).changeDir},
		{"exit return break continue", (*walker).leave},
		{"true : false set shift unset shopt export", (*walker).shellState},
		{"read mapfile readarray getopts", (*walker).readInput},
		{"test [", (*walker).test},
		{"eval trap", (*walker).eval},
		{"source .", (*walker).sourceFile},
		{"sh bash zsh dash ksh ash fish su", (*walker).startShell},
		{"powershell pwsh", (*walker).startPowerShell},
		{"cmd", (*walker).startCmd},
		{"rd del erase robocopy", (*walker).cmdCommand},
		{"remove-item clear-content", (*walker).cmdletFromShell},
		{"xargs parallel", (*walker).xargs},
		{"npm pnpm yarn bun", (*walker).packageManager},
		{"python python2 python3 py node nodejs tsx ts-node deno ruby perl php", (*walker).interpreter},
		{"go", (*walker).goProgram},
		{"git", (*walker).git},
		{"rm unlink shred srm rimraf del-cli", (*walker).rm},
		{"rmdir", (*walker).rmdir},
		{"mv cp install ln", (*walker).moveOrCopy},
		{"mkdir touch", (*walker).create},
		{"mktemp", (*walker).mktemp},
		{"tee", (*walker).tee},
		{"truncate", (*walker).truncate},
		{"dd", (*walker).dd},
		{"sed", (*walker).sed},
		{"tar gtar bsdtar", (*walker).tar},
		{"zip", (*walker).zip},
		{"unzip", (*walker).unzip},
		{"gzip gunzip bzip2 bunzip2 xz unxz", (*walker).compress},
		{"patch", (*walker).patch},
		{"chmod chown chgrp", (*walker).changeAccess},
		{"scp", (*walker).scp},
		{"rsync", (*walker).rsync},
		{"find", (*walker).find},
		{"fd fdfind", (*walker).fd},
		{"echo printf pwd dirname basename realpath readlink date which seq", (*walker).printText},
		{"cat", (*walker).cat},
		{"ls", (*walker).ls},
		{"grep egrep sort uniq head tail base64", (*walker).filter},
	}.find(name)
}

func (w *walker) start(c call) status {
	if len(c.args) == 0 || c.args[0] == "" {
		return likely
	}
	if w.settled(c.args) {
		return w.printUnknown(c.args)
	}
	w.mention(c.args[1:]...)
	return w.nested(func() status {
		if result, ok := w.startScript(c); ok {
			return result
		}
		if handle := handlerFor(c.name()); handle != nil {
			return handle(w, c)
		}
		if isUnknown(c.name()) {
			return w.unknownProgram(c)
		}
		return w.otherProgram(c)
	})
}

// unknownProgram is for a command whose first word cannot be worked out.
func (w *walker) unknownProgram(c call) status {
	spelling := w.spell(c.args[0])
	setsVariables := slices.ContainsFunc(strings.Fields(strings.Trim(spelling, "$()")), func(word string) bool {
		return oneOf(word, "ssh-agent init env shellenv hook shell.bash export activate completion dircolors docker-env export-credentials")
	})
	switch next := nth(c.args, 1); {
	case len(c.args) == 1 && w.evaluating && !setsVariables:
		w.ask(finding{reason: "the guard cannot read the commands in " + spelling, effect: "Runs the commands in " + spelling + ", which could not be worked out"})
	case oneOf(next, "-rf -fr -Rf -fR"):
		return w.rm(c.with(append([]string{"rm"}, c.args[1:]...)))
	case handlerFor(next) != nil && !oneOf(next, "install test"): // as after $SUDO
		return w.start(c.with(c.args[1:]))
	}
	return w.otherProgram(c)
}

// otherProgram asks package programs, and follows the commands and paths that it finds inside.
func (w *walker) otherProgram(c call) status {
	command := programs.Command{Dir: w.spell(w.dir), Remote: w.remote, Getenv: func(name string) string { return w.spell(w.getenv(name)) }}
	for _, arg := range c.args {
		command.Args = append(command.Args, w.toArg(arg))
	}
	command.ReadFile = func(path string) ([]byte, error) {
		path, located := w.locate(path, true)
		if text, ok := w.world.Read(path); located && ok {
			return []byte(w.spell(text)), nil
		}
		return nil, fs.ErrNotExist
	}
	if w.stdin != nil {
		command.Stdin = new(w.toArg(w.readUnlisted(w.stdin)))
	}
	found := programs.Judge(command)
	w.programRan = true
	if found.Ask {
		w.ask(finding{reason: found.Reason, effect: found.Effect, target: found.Target})
	}
	for _, path := range found.Deletes {
		w.remove(w.pathFromArg(path), true)
	}
	for _, path := range found.Overwrites {
		w.writeTo(w.pathFromArg(path), nil, false)
	}
	// A program that has no entry may be a wrapper, as in `acmectl run -- rm -r notes`.
	if at := slices.Index(c.args, "--"); !found.Known && at > 0 && at < len(c.args)-1 {
		w.subshell(func() status { return w.start(c.with(c.args[at+1:])) })
	}
	for _, inner := range found.Inner {
		w.subshell(func() status { return w.inner(inner) })
	}
	if len(found.Inner) == 0 && opensSession(c) {
		w.askIfTypedInto(c)
	}
	return w.printUnknown(c.args)
}

// readUnlisted reads input for a program that is not followed, which is not worth a look at the disk.
func (w *walker) readUnlisted(s *stream) string {
	if s.listing != nil {
		return w.unknown(strings.Join(s.listing, " "))
	}
	return w.read(s)
}

func (w *walker) toArg(word string) programs.Arg {
	return programs.Arg{Text: w.spell(word), Unknown: isUnknown(word)}
}

// fromArg puts back the marks of a word that has been through package programs.
func (w *walker) fromArg(arg programs.Arg) string {
	if !arg.Unknown {
		return arg.Text
	}
	text := arg.Text
	for i, spelling := range slices.Backward(w.unknowns) {
		if strings.HasPrefix(spelling, "$") {
			text = strings.ReplaceAll(text, spelling, string(rune(firstMark+i)))
		}
	}
	if !isUnknown(text) {
		return w.unknown(text)
	}
	return text
}

// pathFromArg reads a backslash as the program that got the path would.
func (w *walker) pathFromArg(arg programs.Arg) string {
	if w.onWindows {
		return w.windowsPath(w.fromArg(arg))
	}
	return w.fromArg(arg)
}

func (w *walker) inner(inner programs.Inner) status {
	if inner.Remote != "" && inner.Remote != w.remote {
		w.remote, w.dir = inner.Remote, "."
		clear(w.vars)
	}
	if w.stdin = nil; inner.Stdin != nil {
		w.stdin = textStream(w.fromArg(*inner.Stdin))
	}
	if len(inner.Args) == 0 {
		clear(w.functions)
		return w.shell(inner.Line)
	}
	var c call
	for _, arg := range inner.Args {
		c.args = append(c.args, w.fromArg(arg))
	}
	return w.start(c)
}

// opensSession says whether a client is given nothing to run, so that it waits for commands.
func opensSession(c call) bool {
	has := func(names string) bool {
		return slices.ContainsFunc(c.args[1:], func(arg string) bool {
			name, _, _ := strings.Cut(arg, "=")
			short := len(arg) > 1 && arg[0] == '-' && arg[1] != '-'
			return oneOf(name, names+" --help --version -V") || short && (oneOf(arg[:2], names) || len(arg) < 6 && oneOf("-"+arg[len(arg)-1:], names))
		})
	}
	switch c.name() {
	case "psql", "pgcli":
		return !has("-c --command -f --file -l --list")
	case "mysql", "mariadb", "mycli":
		return !has("-e --execute")
	case "mongosh", "mongo":
		return !has("--eval -f --file") && !strings.HasSuffix(last(c.args), ".js")
	case "sqlcmd", "cqlsh", "clickhouse-client":
		return !has("-Q -i -e -f -q --query --execute")
	case "sqlite3", "duckdb", "litecli":
		return !has("-c -version") && len(parseOptions(c.args[1:], "").operands) < 2
	case "redis-cli", "valkey-cli":
		return !has("--scan --eval --stat") && len(leadingOptions(c.args[1:], "-h -p -a -u -n -s --user --pass").operands) == 0
	case "ssh", "mosh", "sftp":
		return !has("-N -G -T -O -b") && len(parseOptions(c.args[1:], "-p -P -i -l -o -F -J -L -R -D").operands) == 1
	case "irb", "ipython", "tmux", "screen":
		return len(c.args) == 1
	}
	return len(c.args) > 1 && len(c.args) < 5 && oneOf(last(c.args), "console dbconsole shell dbshell tinker pg:psql")
}

func (w *walker) askIfTypedInto(c call) {
	if !w.request.TypedInto || w.stdin != nil {
		return
	}
	effect := "Opens a " + c.name() + " session"
	if w.remote != "" {
		effect += " on " + w.remote
	}
	w.ask(finding{reason: "the guard cannot see what is typed into it later; give the commands on the line instead", effect: effect + ", in which anything can be typed unasked", target: c.name()})
}
