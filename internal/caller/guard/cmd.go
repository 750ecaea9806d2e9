package guard

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

// windowsPath spells a Windows path with forward slashes. On other systems a drive becomes a folder at the root.
func (w *walker) windowsPath(path string) string {
	path = strings.ReplaceAll(path, `\`, "/")
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return w.getenv("HOME") + path[1:]
	case runtime.GOOS != "windows" && len(path) > 1 && path[1] == ':':
		return "/" + path
	}
	return path
}

// windowsGlob expands wildcards as Windows programs do, to which a leading dot means nothing.
func (w *walker) windowsGlob(operands ...string) (paths []string) {
	defer swap(&w.dotGlob, true)()
	for _, operand := range operands {
		paths = append(paths, w.glob(strings.ReplaceAll(w.windowsPath(operand), "*.*", "*"))...)
	}
	return paths
}

// windowsVariable reads the environment, whose names have no case.
func (w *walker) windowsVariable(name, spelling string) string {
	name = strings.ToUpper(name)
	if v, ok := w.vars[name]; ok {
		return v.Str
	}
	value, ok := w.request.lookupEnv(name, true)
	switch {
	case w.remote != "":
	case oneOf(name, "CD PWD"):
		return w.dir
	case ok:
		return value
	case oneOf(name, "TEMP TMP"):
		return w.world.TempDir()
	case oneOf(name, "USERPROFILE HOME") && w.world.Home != "":
		return w.world.Home
	}
	return w.unknown(spelling)
}

func (w *walker) startCmd(c call) status {
	at := slices.IndexFunc(c.args, func(arg string) bool { return oneOf(strings.ToLower(arg), "/c //c /k //k") })
	if at < 0 || strings.HasSuffix(strings.ToLower(c.args[at]), "k") {
		w.askIfTypedInto(c)
	}
	if at < 0 {
		return w.newShell("", nil, w.read(w.stdin), w.cmd)
	}
	words := slices.Clone(c.args[at+1:])
	for i, word := range words {
		if len(words) > 1 && strings.Contains(word, " ") {
			words[i] = `"` + word + `"`
		}
	}
	return w.newShell("", nil, strings.Join(words, " "), w.cmd)
}

// cmd follows a line of cmd.exe, or a batch file. It takes every command to run.
func (w *walker) cmd(text string) status {
	return w.nested(func() status {
		for _, part := range splitCmd(text) {
			w.cmdStatement(strings.TrimLeft(part.text, "@ \t"))
			if w.stayIn != "" && !part.chained {
				w.dir, w.stayIn = w.stayIn, ""
			}
		}
		return likely
	})
}

type cmdPart struct {
	text    string
	chained bool // && follows it
}

// splitCmd divides at &, | and line ends, outside quotes and brackets.
func splitCmd(text string) (parts []cmdPart) {
	start, depth, quoted := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c != '\n':
		case c == '^':
			i++
		case c == '(':
			depth++
		case c == ')':
			depth = max(0, depth-1)
		case depth == 0 && (c == '\n' || c == '|' || c == '&' && (i == 0 || text[i-1] != '>')):
			if i > start {
				parts = append(parts, cmdPart{text[start:i], strings.HasPrefix(text[i:], "&&")})
			}
			start, quoted = i+1, false
		}
	}
	return append(parts, cmdPart{text: text[min(start, len(text)):]})
}

// cutWord takes the first word off a text, with its quotes.
func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	quoted := false
	for i, r := range text {
		if r == '"' {
			quoted = !quoted
		} else if !quoted && (r == ' ' || r == '\t') {
			return text[:i], strings.TrimSpace(text[i:])
		}
	}
	return text, ""
}

func (w *walker) cmdStatement(text string) {
	word, rest := cutWord(text)
	switch word = strings.ToLower(word); {
	case word == "" || word == "rem" || word[0] == ':':
	case word[0] == '(':
		inner := strings.TrimSpace(text)[1:]
		if then, otherwise, ok := strings.Cut(inner, ") else "); ok {
			w.cmd(then)
			w.cmd(otherwise)
		} else {
			w.cmd(inner[:max(0, strings.LastIndex(inner, ")"))])
		}
	case word == "if":
		for word, rest = cutWord(rest); oneOf(strings.ToLower(word), "not /i"); {
			word, rest = cutWord(rest)
		}
		if !strings.Contains(word, "==") {
			if word, rest = cutWord(rest); oneOf(strings.ToLower(word), "== equ neq lss leq gtr geq") {
				_, rest = cutWord(rest)
			}
		}
		w.perhaps(func() status { return w.cmd(rest) })
	case word == "for":
		w.cmdLoop(rest)
	case word == "call":
		w.cmd(rest)
	case word == "set":
		name, value, _ := strings.Cut(strings.Trim(w.expandPercents(rest), `"`), "=")
		w.setVar(strings.ToUpper(name), value)
	default:
		w.cmdSimple(w.expandPercents(text))
	}
}

func (w *walker) expandPercents(text string) string {
	var expanded strings.Builder
	text = strings.ReplaceAll(text, "%~dp0", filepath.Dir(w.script)+"/")
	for {
		before, rest, _ := strings.Cut(text, "%")
		name, after, closed := strings.Cut(rest, "%")
		if !closed {
			return expanded.String() + text
		}
		if expanded.WriteString(before); name == "" || strings.Contains(name, " ") {
			expanded.WriteString("%")
			text = rest
			continue
		}
		expanded.WriteString(w.windowsVariable(name, "%"+name+"%"))
		text = after
	}
}

// cmdLoop follows `for [/d] [/r [root]] %x in (set) do command`.
func (w *walker) cmdLoop(text string) {
	head, rest, _ := strings.Cut(text, "(")
	set, rest, _ := strings.Cut(rest, ")")
	_, body := cutWord(rest)
	words := splitQuoted(head, `"`)
	variable, switches := nth(words, len(words)-2), strings.ToLower(strings.Join(words, " "))
	items := splitQuoted(strings.ReplaceAll(w.expandPercents(set), ",", " "), `"`)
	if strings.Contains(switches, "/r") {
		root := nth(words, len(words)-3)
		if strings.HasPrefix(root, "/") {
			root = "."
		}
		for i, item := range items {
			items[i] = root + "/**/" + item
		}
	}
	if items = w.windowsGlob(items...); strings.Contains(switches, "/f") {
		items = []string{w.unknown(variable)}
	}
	for _, item := range items {
		if variable != "" && (!strings.Contains(switches, "/d") || !w.node(item).Is(world.File)) {
			w.cmd(strings.ReplaceAll(body, variable, item))
		}
	}
}

// redirectWord stands for a > outside quotes, once the quotes are gone.
const redirectWord = "\x02"

func (w *walker) cmdSimple(text string) {
	var spaced strings.Builder
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '^' && !quoted && i+1 < len(text):
			i++
		case c == '"':
			quoted = !quoted
		case c == '>' && !quoted:
			spaced.WriteString(" " + redirectWord + " ")
			continue
		}
		spaced.WriteByte(text[i])
	}
	var args []string
	for words := splitQuoted(spaced.String(), `"`); len(words) > 0; words = from(words, 1) {
		if words[0] != redirectWord {
			if nth(words, 1) != redirectWord || !oneOf(words[0], "1 2") {
				args = append(args, words[0])
			}
			continue
		}
		appending := nth(words, 1) == redirectWord
		if words = words[1:]; appending {
			words = words[1:]
		}
		w.windowsWrite(nth(words, 0), appending)
	}
	if len(args) > 0 {
		w.cmdCommand(call{args: args, spelledOut: !strings.ContainsAny(text, "*?")})
	}
}

func (w *walker) windowsWrite(target string, appending bool) {
	if target != "" && target[0] != '&' && !strings.EqualFold(target, "nul") {
		w.writeTo(w.windowsPath(target), nil, appending)
	}
}

// cmdCommand follows the file commands of cmd.exe, and starts any other as a program.
func (w *walker) cmdCommand(c call) status {
	var switches, operands []string
	for _, arg := range c.args[1:] {
		if parts := strings.Split(strings.ToLower(strings.TrimLeft(arg, "/")), "/"); strings.HasPrefix(arg, "/") && (len(parts[0]) < 2 || strings.Contains(arg, ":") && len(parts) == 1 || oneOf(parts[0], "mir purge -y")) {
			switches = append(switches, parts...)
		} else {
			operands = append(operands, w.windowsPath(arg))
		}
	}
	has := func(name string) bool { return slices.Contains(switches, name) }
	name := c.name()
	if !oneOf(name, "cd chdir pushd popd rd rmdir del erase move copy xcopy robocopy md mkdir echo echo. type dir") {
		w.onWindows = true
		return w.start(c.with(append([]string{w.windowsPath(c.args[0])}, c.args[1:]...)))
	}
	if has("?") || w.settled(c.args) {
		return likely
	}
	switch name {
	case "cd", "chdir", "pushd", "popd":
		return w.changeDir(c.with([]string{name, strings.Join(operands, " ")}))
	case "md", "mkdir":
		return w.create(c.with(append([]string{"mkdir", "-p"}, operands...)))
	case "rd", "rmdir":
		for _, operand := range operands {
			w.remove(operand, has("s"))
		}
	case "del", "erase":
		if c.spelledOut && !has("s") {
			w.clearOwn(operands)
		}
		w.cmdDelete(operands, has("s"))
	case "move", "copy", "xcopy":
		if nth(operands, 0) == "nul" {
			operands[0] = "/dev/null"
		}
		if len(operands) == 2 && name == "xcopy" && w.node(operands[0]).Is(world.Dir) {
			w.mirror(operands[0], operands[1], mirror{})
		} else if len(operands) == 2 {
			w.transferAll(w.windowsGlob(operands[0]), operands[1], transfer{move: name == "move", keep: has("-y")})
		}
	case "robocopy":
		if len(operands) > 1 && !has("l") {
			w.mirror(operands[0], operands[1], mirror{deleting: has("mir") || has("purge")})
		}
	}
	return likely
}

// cmdDelete deletes files: those that match, or those in a directory, and with below also further down.
func (w *walker) cmdDelete(operands []string, below bool) {
	for _, operand := range operands {
		if w.node(operand).Is(world.Dir) {
			operand += "/*"
		}
		if dir, name := filepath.Split(operand); below {
			if path, ok := w.locate(cmp.Or(dir, "."), true); ok && w.world.ProtectsBelow(path) {
				w.askIfProtected(path)
				continue
			}
			operand = dir + "**/" + name
		}
		for _, file := range w.windowsGlob(operand) {
			w.remove(file, false)
		}
	}
}
