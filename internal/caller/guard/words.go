package guard

import (
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

// A value that cannot be worked out is one private-use character, its mark. A mark passes through quoting, variables
// and nested shells as the value would.
const (
	firstMark, lastMark = 0xF0000, 0xFFFFD
	fieldLimit          = 500_000
	spellingBytes       = 200
)

func isMark(r rune) bool { return r >= firstMark && r <= lastMark }

func isUnknown(text string) bool { return strings.ContainsFunc(text, isMark) }

// unknown makes a mark, which is shown to people by its spelling.
func (w *walker) unknown(spelling string) string {
	if len(w.unknowns) <= lastMark-firstMark {
		w.unknowns = append(w.unknowns, shortened(w.spell(spelling), spellingBytes, "…"))
	}
	return string(rune(firstMark + len(w.unknowns) - 1))
}

func (w *walker) spell(text string) string {
	if !isUnknown(text) {
		return text
	}
	var spelled strings.Builder
	for _, r := range text {
		if isMark(r) && int(r-firstMark) < len(w.unknowns) {
			spelled.WriteString(w.unknowns[r-firstMark])
		} else {
			spelled.WriteRune(r)
		}
	}
	return spelled.String()
}

func stringVariable(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (w *walker) setVar(name, value string) {
	if len(value) > valueLimit {
		value = w.unknown("$" + name)
	}
	w.vars[name] = stringVariable(value)
}

// variable finds a variable that the line, the shell or the environment has set.
func (w *walker) variable(name string) (expand.Variable, bool) {
	if v, ok := w.vars[name]; ok {
		return v, true
	}
	switch {
	case name == "@" || name == "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, w.params...)}, true
	case name == "#":
		return stringVariable(strconv.Itoa(len(w.params))), true
	case name == "0" || name == "BASH_SOURCE":
		return stringVariable(w.script), w.script != ""
	case name != "" && name[0] >= '1' && name[0] <= '9':
		if n := atoi(name); n <= len(w.params) {
			return stringVariable(nth(w.params, n-1)), true
		}
		return expand.Variable{}, true
	case oneOf(name, "$ PPID BASHPID RANDOM"):
		return stringVariable("32767"), true
	case name == "IFS":
		return expand.Variable{}, true
	case name == "PWD":
		return stringVariable(w.dir), true
	case w.remote != "":
		return stringVariable("~"), name == "HOME"
	case name == "HOME" && w.world.Home != "":
		return stringVariable(w.world.Home), true
	case strings.HasPrefix(name, "HOME "): // ~user
		return stringVariable(filepath.Join(filepath.Dir(w.world.Home), name[len("HOME "):])), true
	}
	value, ok := w.request.lookupEnv(name, runtime.GOOS == "windows")
	return stringVariable(value), ok
}

func (w *walker) getenv(name string) string {
	if v, ok := w.variable(name); ok {
		return v.String()
	}
	return ""
}

// environment answers for one expansion. A variable that is not set here may be set in the host's shell, so it is
// unknown, unless the word gives it a default.
type environment struct {
	*walker
	defaulted []string
}

func (e environment) Get(name string) expand.Variable {
	if v, ok := e.variable(name); ok {
		return v
	}
	if slices.Contains(e.defaulted, name) {
		return expand.Variable{}
	}
	return stringVariable(e.unknown("$" + name))
}

func (e environment) Set(name string, v expand.Variable) error {
	e.vars[name] = v
	return nil
}

func (e environment) Each(func(string, expand.Variable) bool) {}

func (w *walker) expansion(word *syntax.Word) *expand.Config {
	env := environment{walker: w}
	syntax.Walk(word, func(node syntax.Node) bool {
		if p, ok := node.(*syntax.ParamExp); ok && p.Exp != nil && p.Param != nil && oneOf(p.Exp.Op.String(), "- :- = := + :+") {
			env.defaulted = append(env.defaulted, p.Param.Value)
		}
		_, inner := node.(*syntax.CmdSubst)
		return !inner
	})
	config := &expand.Config{
		Env: env, GlobStar: true, ExtGlob: true, DotGlob: w.dotGlob, NullGlob: w.nullGlob,
		CmdSubst: func(out io.Writer, c *syntax.CmdSubst) error {
			read := w.readUnlisted
			if w.needsOperands {
				read = w.read
			}
			_, err := io.WriteString(out, read(w.capture(func() status { return w.statements(c.Stmts) })))
			return err
		},
		ProcSubst: func(p *syntax.ProcSubst) (string, error) {
			out, path := w.capture(func() status { return w.statements(p.Stmts) }), w.temporaryName(w.world.TempDir())
			w.world.Write(path, func() string { return w.read(out) })
			return path, nil
		},
	}
	if w.remote == "" {
		config.ReadDir2 = w.readDir
	}
	return config
}

func (w *walker) sourceOf(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(w.source))
	return w.source[min(int(node.Pos().Offset()), end):end]
}

// fields expands words as the arguments of a command.
func (w *walker) fields(words ...*syntax.Word) (fields []string) {
	for _, word := range words {
		if matches, ok := w.extendedGlob(word); ok {
			fields = append(fields, matches...)
			continue
		}
		if text := word.Lit(); text != "" && !strings.ContainsAny(text, `\*?[{~`) {
			fields = append(fields, text)
			continue
		}
		for field, err := range expand.FieldsSeq(w.expansion(word), word) {
			if err != nil || len(fields) > fieldLimit {
				fields = append(fields, w.unknown(w.sourceOf(word)))
				break
			}
			fields = append(fields, field)
		}
	}
	return fields
}

// extendedGlob expands a word with a group such as !(a|b), which package expand leaves as text. A group is taken for *.
// If it is the word's whole last name, the matches are then narrowed to those that it allows.
func (w *walker) extendedGlob(word *syntax.Word) ([]string, bool) {
	isGroup := func(part syntax.WordPart) bool { _, ok := part.(*syntax.ExtGlob); return ok }
	first := slices.IndexFunc(word.Parts, isGroup)
	if first < 0 {
		return nil, false
	}
	widened := &syntax.Word{Parts: slices.Clone(word.Parts)}
	for i, part := range widened.Parts {
		if isGroup(part) {
			widened.Parts[i] = &syntax.Lit{ValuePos: part.Pos(), ValueEnd: part.End(), Value: "*"}
		}
	}
	matches := w.fields(widened)
	group, _ := word.Parts[first].(*syntax.ExtGlob)
	before := w.literal(&syntax.Word{Parts: word.Parts[:first]})
	wholeName := first == len(word.Parts)-1 && (before == "" || strings.HasSuffix(before, "/"))
	if !wholeName || strings.ContainsAny(group.Pattern.Value, `($"'\`) || group.Op != syntax.GlobExcept && group.Op != syntax.GlobOne {
		return matches, true
	}
	return slices.DeleteFunc(matches, func(match string) bool {
		named := slices.ContainsFunc(strings.Split(group.Pattern.Value, "|"), func(pattern string) bool { return wildcard(pattern, filepath.Base(match)) })
		return !isUnknown(match) && named == (group.Op == syntax.GlobExcept)
	}), true
}

// expandWith expands a word to one text.
func (w *walker) expandWith(how func(*expand.Config, *syntax.Word) (string, error), word *syntax.Word) string {
	if word == nil {
		return ""
	}
	text, err := how(w.expansion(word), word)
	if err != nil {
		return w.unknown(w.sourceOf(word))
	}
	return text
}

func (w *walker) literal(word *syntax.Word) string { return w.expandWith(expand.Literal, word) }

// spelledOut says whether words name their files one by one, with no pattern and no expansion.
func spelledOut(words []*syntax.Word) bool {
	plain := true
	for _, word := range words {
		syntax.Walk(word, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Lit:
				plain = plain && !strings.ContainsAny(node.Value, "*?[")
			case *syntax.CmdSubst, *syntax.ExtGlob:
				plain = false
			case *syntax.ParamExp:
				plain = plain && node.Param != nil && oneOf(node.Param.Value, "HOME PWD")
			}
			return plain
		})
	}
	return plain
}

// readDir lets patterns see what the line has made and removed.
func (w *walker) readDir(dir string) ([]fs.DirEntry, error) {
	path, ok := w.locate(dir, true)
	node := w.world.At(path)
	switch {
	case node == nil && path == w.dir:
		return nil, nil
	case !ok || node == nil || w.ctx.Err() != nil:
		return nil, fs.ErrNotExist
	case !node.Is(world.Dir):
		return nil, syscall.ENOTDIR
	}
	var entries []fs.DirEntry
	for _, name := range node.Names() {
		entries = append(entries, dirEntry{name, w.world.At(filepath.Join(path, name))})
	}
	return entries, nil
}

type dirEntry struct {
	name string
	node *world.Node
}

func (e dirEntry) Name() string               { return e.name }
func (e dirEntry) IsDir() bool                { return e.node.Is(world.Dir) }
func (e dirEntry) Info() (fs.FileInfo, error) { return nil, fs.ErrInvalid }

func (e dirEntry) Type() fs.FileMode {
	switch e.node.Kind {
	case world.Dir:
		return fs.ModeDir
	case world.Link:
		return fs.ModeSymlink
	}
	return 0
}

// glob expands a pattern for a program that does so itself. With no match, it gives the pattern.
func (w *walker) glob(pattern string) []string {
	if !strings.ContainsAny(pattern, "*?{") || w.remote != "" {
		return []string{pattern}
	}
	word := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: pattern}}}
	config := w.expansion(word)
	config.NullGlob = false
	matches, err := expand.Fields(config, word)
	if err != nil {
		return []string{w.unknown(pattern)}
	}
	return matches
}

// locate resolves an operand, if it names a place on this machine that can be worked out.
func (w *walker) locate(operand string, follow bool) (string, bool) {
	if w.remote != "" || operand == "" || isUnknown(operand) || isUnknown(w.dir) && !isRooted(operand) {
		return "", false
	}
	return w.world.Resolve(w.dir, operand, follow), true
}

func isRooted(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "/") }

// node is what an operand names, with links followed, or nil.
func (w *walker) node(operand string) *world.Node {
	if path, ok := w.locate(operand, true); ok {
		return w.world.At(path)
	}
	return nil
}

func (w *walker) temporaryName(dir string) string {
	w.made++
	return filepath.Join(dir, "tmp.guard"+strconv.Itoa(w.made))
}
