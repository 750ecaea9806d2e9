package guard

import (
	"cmp"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

// visited is a file that find is looking at.
type visited struct {
	root, rest    string // the starting point as it was given, and the path from there, which starts with a slash
	node          *world.Node
	pruned, taken bool
}

// shown is the path as find prints it.
func (v *visited) shown() string {
	if v.rest == "" {
		return v.root
	}
	return strings.TrimSuffix(v.root, "/") + v.rest
}

// predicate is a part of find's expression. It is doubtful for a test that the guard cannot make.
type predicate func(*visited) status

// search is one run of find. Its actions only collect files, and are followed when the walk is over.
type search struct {
	*walker
	words, rest        []string // of the expression, and what is still to be read of them
	minDepth, maxDepth int
	ending             string
	acts               bool // it has an action other than -prune
	printed, deleted   []string
	commands           []*foundCommand
	names              []string // the patterns of -name
	negates            bool
}

type foundCommand struct {
	args           []string
	batched, inDir bool
	files          []string
}

func (w *walker) find(c call) status {
	args := c.args[1:]
	for oneOf(nth(args, 0), "-H -L -P -E -x") {
		args = args[1:]
	}
	at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || oneOf(arg, "( !") })
	if at < 0 {
		at = len(args)
	}
	roots := orElse(args[:at], ".")
	s := &search{walker: w, words: args[at:], rest: args[at:], maxDepth: math.MaxInt, ending: "\n"}
	expression := s.alternatives()
	deletes := slices.Contains(args, "-delete")
	follows := slices.ContainsFunc(s.commands, func(f *foundCommand) bool {
		return handlerFor(programName(nth(f.args, 0))) != nil && !oneOf(f.args[0], "cat ls grep echo head tail sed") || strings.Contains(nth(f.args, 0), "/")
	})
	if !deletes && !follows {
		for _, f := range s.commands {
			w.start(call{args: substituted(f.args, "{}", w.unknown("{}"))})
		}
		dir := w.dir
		w.printListing(c, s.ending, func() []string {
			s.walk(dir, roots, expression)
			return s.printed
		})
		return likely
	}
	removes := deletes || slices.ContainsFunc(s.commands, func(f *foundCommand) bool { return oneOf(programName(nth(f.args, 0)), "rm shred unlink") })
	for _, root := range roots {
		if path, ok := w.locate(root, true); ok && removes && w.world.Protected(path) != "" && w.world.ProtectsBelow(path) {
			w.ask(finding{reason: "a recursive delete outside the project always asks", effect: "Deletes what find matches in " + w.world.Show(path) + ", " + w.world.Protected(path), target: path})
			return likely
		}
	}
	walk := func() { s.walk(w.dir, roots, expression) }
	if top, _ := w.locate(roots[0], true); top == w.world.Project && w.world.Repo(top) != nil && !s.namesOnlyToolFiles() {
		w.world.Repo(top).ReadDuring(walk)
	} else {
		walk()
	}
	s.act()
	return likely
}

func (s *search) namesOnlyToolFiles() bool {
	return len(s.names) > 0 && !s.negates && !slices.ContainsFunc(s.names, func(name string) bool { return !world.ToolsOwn(name) })
}

func (s *search) walk(dir string, roots []string, expression predicate) {
	for _, root := range roots {
		top, ok := s.locate(joined(dir, root), false)
		if !ok {
			s.matchUnseen(root)
			continue
		}
		var v visited
		s.world.Walk(top, func(path string, node *world.Node) bool {
			v = visited{root: root, rest: filepath.ToSlash(path[len(top):]), node: node}
			depth := strings.Count(v.rest, "/")
			if depth >= s.minDepth && expression(&v) != fails && !s.acts {
				s.printed = append(s.printed, v.shown())
			}
			if !node.Is(world.Dir) {
				return v.taken
			}
			return !v.pruned && depth < s.maxDepth
		})
	}
}

// matchUnseen stands one operand for all that find would match below a root that cannot be looked at.
func (s *search) matchUnseen(root string) {
	names := s.names
	if len(names) == 0 || s.negates {
		names = []string{"*"}
	}
	for _, name := range names {
		file := strings.TrimSuffix(root, "/") + "/" + name
		s.printed = append(s.printed, file)
		if slices.Contains(s.words, "-delete") {
			s.deleted = append(s.deleted, file)
		}
		for _, f := range s.commands {
			f.files = append(f.files, file)
		}
	}
}

func (s *search) act() {
	for _, f := range s.commands {
		if at := slices.Index(f.args, "{}"); f.batched && !f.inDir && at >= 0 && len(f.files) > 0 {
			s.start(call{args: slices.Concat(f.args[:at], f.files, f.args[at+1:])})
			continue
		}
		for _, file := range f.files {
			s.subshell(func() status {
				if f.inDir {
					s.enter(filepath.Dir(file))
					file = "./" + filepath.Base(file)
				}
				return s.start(call{args: substituted(f.args, "{}", file)})
			})
		}
	}
	for _, file := range slices.Backward(s.deleted) {
		if !s.remove(file, false) {
			s.rmdir(call{args: []string{"rmdir", "--", file}})
		}
	}
	s.printLines(func() []string { return s.printed }, s.ending)
}

func (s *search) next() string {
	word := nth(s.rest, 0)
	s.rest = from(s.rest, 1)
	return word
}

// alternatives turns the words of an expression into a predicate.
func (s *search) alternatives() predicate {
	left := s.sequence()
	if !oneOf(nth(s.rest, 0), "-o -or ,") {
		return left
	}
	always := s.next() == ","
	right := s.alternatives()
	return func(v *visited) status {
		first := left(v)
		if first == succeeds && !always {
			return succeeds
		}
		if second := right(v); first == fails || second == succeeds {
			return second
		}
		return doubtful
	}
}

func (s *search) sequence() predicate {
	var parts []predicate
	for len(s.rest) > 0 && !oneOf(s.rest[0], "-o -or , )") {
		parts = append(parts, s.term())
	}
	return func(v *visited) status {
		result, pruned := succeeds, v.pruned
		for _, part := range parts {
			next := part(v)
			if result == doubtful {
				v.pruned = pruned
			}
			if next == fails {
				return fails
			}
			result = max(result, next)
		}
		return result
	}
}

func always(result status) predicate { return func(*visited) status { return result } }

func (s *search) term() predicate {
	collect := func(into *[]string, result status) predicate {
		s.acts = true
		return func(v *visited) status {
			*into, v.taken = append(*into, v.shown()), true
			return result
		}
	}
	switch word := s.next(); word {
	case "(":
		inner := s.alternatives()
		s.next()
		return inner
	case "!", "-not":
		s.negates = true
		inner := s.term()
		return func(v *visited) status { return negated(inner(v)) }
	case "-a", "-and", "-true", "-depth", "-xdev", "-mount", "-follow", "-daystart":
		return always(succeeds)
	case "-maxdepth":
		s.maxDepth = atoi(s.next())
		return always(succeeds)
	case "-mindepth":
		s.minDepth = atoi(s.next())
		return always(succeeds)
	case "-prune":
		ignored := slices.Contains(s.words, "-delete") || slices.Contains(s.words, "-depth")
		return func(v *visited) status {
			v.pruned = !ignored
			return succeeds
		}
	case "-print0":
		s.ending = "\x00"
		return collect(&s.printed, succeeds)
	case "-print":
		return collect(&s.printed, succeeds)
	case "-printf":
		s.next()
		return collect(&s.printed, succeeds)
	case "-delete":
		return collect(&s.deleted, succeeds)
	case "-exec", "-execdir", "-ok", "-okdir":
		f := &foundCommand{inDir: strings.HasSuffix(word, "dir")}
		for len(s.rest) > 0 && s.rest[0] != ";" && (s.rest[0] != "+" || last(f.args) != "{}") {
			f.args = append(f.args, s.next())
		}
		f.batched, s.commands = s.next() == "+", append(s.commands, f)
		return collect(&f.files, doubtful)
	case "-empty":
		return func(v *visited) status {
			if info := v.node.Info(); v.node.Is(world.File) {
				return statusOf(info == nil || info.Size() == 0)
			}
			return statusOf(v.node.Is(world.Dir) && len(v.node.Names()) == 0)
		}
	case "-ls", "-quit", "-false", "-readable", "-writable", "-executable", "-nouser", "-nogroup":
		return always(doubtful)
	default:
		return s.valuedTest(word, s.next())
	}
}

func (s *search) valuedTest(test, value string) predicate {
	fold := func(text string) string { return text }
	if oneOf(test, "-iname -ipath -iwholename") {
		fold = strings.ToLower
	}
	switch {
	case isUnknown(value):
	case oneOf(test, "-name -iname"):
		s.names = append(s.names, value)
		matches := wildcardFor(fold(value))
		return func(v *visited) status { return statusOf(matches(fold(filepath.Base(cmp.Or(v.rest, v.root))))) }
	case oneOf(test, "-path -ipath -wholename -iwholename"):
		matches := wildcardFor(fold(value))
		return func(v *visited) status { return statusOf(matches(fold(v.shown()))) }
	case test == "-regex":
		if pattern, err := regexp.Compile("^(?:" + strings.NewReplacer(`\(`, "(", `\)`, ")", `\|`, "|").Replace(value) + ")$"); err == nil {
			return func(v *visited) status { return statusOf(pattern.MatchString(v.shown())) }
		}
	case test == "-type":
		return func(v *visited) status {
			return statusOf(strings.ContainsAny(value, []string{world.File: "f", world.Dir: "d", world.Link: "l", world.Special: "bcps"}[v.node.Kind]))
		}
	case oneOf(test, "-mtime -mmin -size"):
		return func(v *visited) status { return measure(test, value, v.node) }
	}
	return always(doubtful)
}

// measure compares a file's age or size with a value such as +30 or -10M.
func measure(test, value string, node *world.Node) status {
	info, digits := node.Info(), strings.Trim(value, "+-ckMG")
	if info == nil || strconv.Itoa(atoi(digits)) != digits {
		return doubtful
	}
	var actual float64
	switch test {
	case "-mtime":
		actual = math.Floor(time.Since(info.ModTime()).Hours() / 24)
	case "-mmin":
		actual = time.Since(info.ModTime()).Minutes()
	default:
		unit := cmp.Or(map[byte]float64{'c': 1, 'k': 1 << 10, 'M': 1 << 20, 'G': 1 << 30}[value[len(value)-1]], 512)
		actual = math.Ceil(float64(info.Size()) / unit)
	}
	switch wanted := float64(atoi(digits)); value[0] {
	case '+':
		return statusOf(actual > wanted)
	case '-':
		return statusOf(actual < wanted)
	default:
		return statusOf(math.Ceil(actual) == wanted)
	}
}

// fd is followed as the find that matches at least the same files.
func (w *walker) fd(c call) status {
	own, command := c.args[1:], []string(nil)
	if at := slices.IndexFunc(own, func(arg string) bool { return oneOf(arg, "-x -X --exec --exec-batch") }); at >= 0 {
		own, command = own[:at], own[at+1:]
	}
	o := parseOptions(own, "-e --extension -t --type -E --exclude -d --max-depth")
	args := append(append([]string{"find"}, from(o.operands, 1)...), "-mindepth", "1")
	if pattern := nth(o.operands, 0); o.has("-g --glob") {
		args = append(args, "-iname", pattern)
	} else if pattern != "" {
		args = append(args, "-regex", "(?i).*(?:"+strings.ReplaceAll(pattern, "^", "/")+")[^/]*")
	}
	if endings := o.values("-e --extension"); len(endings) > 0 {
		args = append(args, "-regex", `(?i).*\.(?:`+strings.Join(endings, "|")+")")
	}
	if len(command) > 0 {
		if args = append(append(args, "-exec"), command...); !strings.Contains(strings.Join(command, " "), "{") {
			args = append(args, "{}")
		}
	} else if o.has("-0 --print0") {
		args = append(args, "-print0")
	}
	return w.find(call{args: args})
}
