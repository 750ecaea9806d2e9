package guard

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// wrapper describes a program that runs the command which follows its own arguments.
type wrapper struct {
	subcommand string // that must come first, if any
	valued     string // options that take a value
	operands   int    // of its own, before the command
	dir        string // options that name the command's directory
	line       string // options that give a line for a shell
	idle       string // options with which it runs nothing
}

var wrappers = table[*wrapper]{
	{"sudo doas gsudo", &wrapper{valued: "-u --user -g --group -h --host -p --prompt -C -R -T -U -r -t", dir: "-D --chdir", idle: "-l --list -e --edit"}},
	{"env", &wrapper{valued: "-u --unset", dir: "-C --chdir", line: "-S --split-string"}},
	{"command", &wrapper{idle: "-v -V"}},
	{"builtin nohup setsid busybox unbuffer chronic noglob nocorrect cross-env shx corepack winpty", &wrapper{}},
	{"wsl", &wrapper{valued: "-d --distribution -u --user", dir: "--cd"}},
	{"exec", &wrapper{valued: "-a"}},
	{"nice ionice", &wrapper{valued: "-n --adjustment --classdata -c --class"}},
	{"stdbuf", &wrapper{valued: "-i --input -o --output -e --error"}},
	{"time caffeinate", &wrapper{valued: "-o --output -f --format -t -w"}},
	{"timeout gtimeout", &wrapper{valued: "-s --signal -k --kill-after", operands: 1}},
	{"strace ltrace xvfb-run systemd-run runuser pkexec fakeroot proxychains torsocks", &wrapper{valued: "-o -e -p -s -u --unit -g"}},
	{"taskset chrt gosu su-exec", &wrapper{operands: 1}},
	{"flock", &wrapper{valued: "-w --timeout -E", operands: 1, line: "-c --command"}},
	{"watch", &wrapper{valued: "-n --interval"}},
	{"npx bunx pnpx", &wrapper{valued: "-p --package --prefix -w --workspace --registry", line: "-c --call"}},
	{"uvx", &wrapper{valued: "--from --with -p --python"}},
	{"dotenv env-cmd", &wrapper{valued: "-e -f --file -v -c"}},
	{"uv", &wrapper{subcommand: "run", valued: "--with -p --python --project --package --extra --group --env-file", dir: "--directory"}},
	{"poetry pipenv pdm hatch rye pipx pixi conda mamba micromamba dotenvx", &wrapper{subcommand: "run", valued: "-n --name -p --prefix --spec -e --environment -f --env-file", dir: "-C --directory --cwd"}},
	{"bundle composer rbenv pyenv asdf", &wrapper{subcommand: "exec"}},
	{"direnv", &wrapper{subcommand: "exec", operands: 1}},
}

func (w *walker) unwrap(c call) status {
	how := wrappers.find(c.name())
	valued := how.valued + " " + how.dir + " " + how.line
	o := leadingOptions(c.args[1:], valued)
	readOn := func(skipped int) { o = o.then(leadingOptions(from(o.operands, skipped), valued)) }
	if how.subcommand != "" && nth(o.operands, 0) != how.subcommand || c.name() == "wsl" && o.has("--unregister") {
		return w.otherProgram(c)
	}
	if how.subcommand != "" || c.name() == "dotenv" && nth(o.operands, 0) == "run" || nth(o.operands, 0) == "-" {
		readOn(1)
	}
	readOn(how.operands)
	if o.has(how.idle) || o.has("--help --version") {
		w.print(nth(o.operands, 0) + "\n")
		return doubtful
	}
	follow := func() status {
		w.enter(o.value(how.dir))
		args := w.assignAll(o.operands)
		switch {
		case o.has(how.line) || c.name() == "watch":
			return w.shell(o.value(how.line) + " " + strings.Join(args, " "))
		case len(args) == 0 && c.name() == "sudo" && o.has("-i -s --login --shell"):
			w.askIfTypedInto(c)
		case len(args) == 0:
			w.printUnknown(c.args)
		}
		return w.start(c.with(args))
	}
	if oneOf(c.name(), "command builtin") {
		return follow()
	}
	return w.subshell(follow)
}

// goProgram judges `go run PACKAGE` and `go tool NAME` as the program that they build.
func (w *walker) goProgram(c call) status {
	operands := from(c.args, 2)
	for strings.HasPrefix(nth(operands, 0), "-") { // Go's long flags have one dash, which getopt would split
		if oneOf(operands[0], "-C -tags -ldflags -gcflags -mod -modfile -exec -p") {
			operands = operands[1:]
		}
		operands = from(operands, 1)
	}
	if !oneOf(nth(c.args, 1), "run tool") || len(operands) == 0 {
		return w.otherProgram(c)
	}
	importPath, _, _ := strings.Cut(operands[0], "@")
	if dir, version := path.Split(importPath); strings.HasPrefix(version, "v") && atoi(version[1:]) > 1 {
		importPath = dir
	}
	return w.otherProgram(c.with(append([]string{path.Base(importPath)}, operands[1:]...)))
}

// xargs also stands for GNU parallel.
func (w *walker) xargs(c call) status {
	o := leadingOptions(c.args[1:], "-I -J -n -P -L -s -d -E -a -j --jobs --max-args --max-procs --delimiter --arg-file")
	command, placeholder, text := orElse(o.operands, "echo"), o.value("-I -J --replace"), ""
	switch at := slices.Index(command, ":::"); {
	case at >= 0:
		command, text = command[:at], strings.Join(command[at+1:], "\n")
	case o.has("-a --arg-file"):
		text = w.read(w.contents(o.value("-a --arg-file")))
	case w.stdin == nil:
		text = w.unknown("the input of " + c.name())
	case handlerFor(programName(command[0])) == nil:
		text = w.readUnlisted(w.stdin)
	default:
		text = w.read(w.stdin)
	}
	if c.name() == "parallel" || o.has("-i --replace") {
		placeholder = cmp.Or(placeholder, "{}")
	}
	if c.name() == "parallel" && !strings.Contains(strings.Join(command, " "), placeholder) {
		command = append(slices.Clone(command), placeholder)
	}
	var items []string
	switch {
	case o.has("-0 --null"):
		items = strings.FieldsFunc(strings.TrimSuffix(text, "\n"), func(r rune) bool { return r == 0 })
	case o.has("-d --delimiter") && !oneOf(o.value("-d --delimiter"), "\\n \n"):
		items = strings.Split(strings.TrimSpace(text), o.value("-d --delimiter"))
	case placeholder != "" || o.has("-d --delimiter"):
		for _, line := range lines(text) {
			items = append(items, strings.TrimSpace(line))
		}
	default:
		items = splitQuoted(text, `"'`)
	}
	return w.subshell(func() status {
		w.stdin = nil
		if placeholder != "" {
			for _, item := range items {
				if args := substituted(command, placeholder, item); c.name() == "parallel" && len(args) > 0 && strings.Contains(command[0], " ") {
					w.shell(strings.Join(args, " "))
				} else {
					w.start(call{args: args})
				}
			}
			return likely
		}
		if len(items) == 0 && !o.has("-r --no-run-if-empty") {
			w.start(call{args: command})
		}
		for batch := range slices.Chunk(items, max(1, cmp.Or(atoi(o.value("-n --max-args")), len(items)))) {
			w.start(call{args: slices.Concat(command, batch)})
		}
		return likely
	})
}

func substituted(command []string, placeholder, item string) []string {
	args := make([]string, len(command))
	for i, arg := range command {
		args[i] = strings.ReplaceAll(arg, placeholder, item)
	}
	return args
}

// splitQuoted splits at white space outside the given quotes, and takes the quotes off.
func splitQuoted(text, quotes string) (words []string) {
	var word strings.Builder
	var quote rune
	for _, r := range text + " " {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && strings.ContainsRune(quotes, r):
			quote = r
		case quote != 0 || !strings.ContainsRune(" \t\r\n", r):
			word.WriteRune(r)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	if word.Len() > 0 {
		words = append(words, strings.TrimSpace(word.String()))
	}
	return words
}
