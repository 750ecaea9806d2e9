package guard

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

// ownScript reads a file of the project, or a temporary one. What tools install or generate is not followed.
func (w *walker) ownScript(operand string) (string, bool) {
	path, ok := w.locate(operand, true)
	own := w.world.InProject(path) && !world.ToolsOwn(w.world.Show(path)) || w.world.Temporary(path)
	if !ok || !own || oneOf(filepath.Base(path), "gradlew gradlew.bat mvnw mvnw.cmd configure config.status libtool activate activate.bat Activate.ps1") {
		return "", false
	}
	text, ok := w.world.Read(path)
	return strings.ReplaceAll(text, "\r\n", "\n"), ok && !strings.Contains(text, "\x00")
}

// startScript follows a script that is started by its path, and says whether it is one.
func (w *walker) startScript(c call) (status, bool) {
	ending := strings.ToLower(filepath.Ext(c.args[0]))
	if !strings.Contains(c.args[0], "/") && !oneOf(ending, ".bat .cmd") {
		return doubtful, false
	}
	text, ok := w.ownScript(c.args[0])
	first, _, _ := strings.Cut(text, "\n")
	follow := w.shell
	switch {
	case !ok:
		return doubtful, false
	case ending == ".ps1":
		follow = w.powerShell
	case oneOf(ending, ".bat .cmd"):
		follow = w.cmd
	case strings.HasPrefix(first, "#!"):
		if !slices.ContainsFunc(strings.Fields(first), func(word string) bool { return oneOf(programName(word), "sh bash zsh dash ksh ash") }) {
			return doubtful, false
		}
	case !oneOf(ending, ".sh .bash") && ending != "":
		return doubtful, false
	}
	return w.newShell(c.args[0], c.args[1:], text, follow), true
}

// newShell follows a text in a process of its own. The script is empty if the text is from no file.
func (w *walker) newShell(script string, params []string, text string, follow func(string) status) status {
	return w.subshell(func() status {
		clear(w.functions)
		w.evaluating = script == "" && w.script == "" || strings.IndexFunc(text, isMark) == 0 && script != ""
		w.script, w.params = cmp.Or(script, w.script), params
		w.dotGlob, w.nullGlob, w.exitOnError = false, false, false
		delete(w.vars, "0")
		if result := follow(text); !result.certain() {
			return result
		}
		return likely // an earlier exit may have been taken
	})
}

func (w *walker) startShell(c call) status {
	o := leadingOptions(c.args[1:], "-o -O --rcfile --init-file")
	if c.name() == "su" {
		o = parseOptions(c.args[1:], "-c --command -s --shell")
		o.operands = o.values("-c --command")
	}
	switch script := nth(o.operands, 0); {
	case o.has("-n --version --help"):
	case o.has("-c --command"):
		return w.newShell("", from(o.operands, 2), script, func(text string) status {
			w.setVar("0", nth(o.operands, 1))
			w.exitOnError = o.has("-e")
			return w.shell(text)
		})
	case script != "" && script != "-" && !o.has("-s"):
		if w.settled(o.operands) {
			return likely
		}
		if text, ok := w.ownScript(script); ok {
			return w.newShell(script, o.operands[1:], text, w.shell)
		}
		return w.otherProgram(c.with(o.operands))
	case w.stdin != nil:
		return w.newShell("", o.operands, w.read(w.stdin), func(text string) status {
			w.stdin = nil
			return w.shell(text)
		})
	default:
		w.askIfTypedInto(c)
	}
	return likely
}

func (w *walker) sourceFile(c call) status {
	text, ok := w.ownScript(nth(c.args, 1))
	if !ok {
		return likely
	}
	defer swap(&w.script, c.args[1])()
	defer swap(&w.params, orElse(c.args[2:], w.params...))()
	if w.shell(text); w.leaving == returning {
		w.leaving = staying
	}
	return likely
}

// packageManager follows the scripts of package.json, and the programs that npm and its kin start.
func (w *walker) packageManager(c call) status {
	const dirOptions = "--prefix -C --dir --cwd"
	const valued = dirOptions + " --workspace --filter -F --registry --loglevel"
	o := leadingOptions(c.args[1:], valued)
	verb, rest := nth(o.operands, 0), from(o.operands, 1)
	switch {
	case c.name() == "bun" && o.has("-e --eval"):
		return w.interpreter(c)
	case oneOf(verb, "exec x dlx"):
		return w.subshell(func() status {
			w.enter(o.value(dirOptions))
			return w.unwrap(c.with(append([]string{"npx"}, rest...)))
		})
	case oneOf(verb, "run run-script"):
		o = o.then(leadingOptions(rest, valued))
		verb, rest = nth(o.operands, 0), from(o.operands, 1)
	case c.name() == "npm" && verb == "t":
		verb = "test"
	case c.name() == "npm" && !oneOf(verb, "test start stop restart"), oneOf(verb, "publish install add remove"):
		return w.otherProgram(c)
	}
	if c.name() == "npm" { // which takes the options before -- as its own
		o = o.then(parseOptions(rest, valued+" -w"))
		rest = o.operands
	} else if nth(rest, 0) == "--" {
		rest = rest[1:]
	}
	dir, scripts := w.packageScripts(cmp.Or(o.value(dirOptions+" --workspace -w --filter -F"), "."))
	if _, ok := scripts[verb]; !ok {
		if oneOf(verb, "rimraf del-cli shx dotenv cross-env") {
			return w.start(c.with(append([]string{verb}, rest...)))
		}
		return w.otherProgram(c)
	}
	for _, arg := range rest {
		scripts[verb] += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	for _, name := range []string{"pre" + verb, verb, "post" + verb} {
		w.newShell(filepath.Join(dir, "package.json"), nil, scripts[name], func(text string) status {
			w.dir = dir
			return w.shell(text)
		})
	}
	return likely
}

// packageScripts reads the nearest package.json at or above a directory.
func (w *walker) packageScripts(operand string) (string, map[string]string) {
	dir, ok := w.locate(operand, true)
	for ok = ok && w.world.At(dir) != nil; ok; dir, ok = filepath.Dir(dir), dir != filepath.Dir(dir) {
		if text, found := w.world.Read(filepath.Join(dir, "package.json")); found {
			var manifest struct{ Scripts map[string]string }
			_ = json.Unmarshal([]byte(text), &manifest) // a broken file starts no script
			return dir, manifest.Scripts
		}
	}
	return "", nil
}
