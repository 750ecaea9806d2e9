package guard

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

func (w *walker) changeDir(c call) status {
	operands := parseOptions(c.args[1:], "").operands
	target := nth(operands, 0)
	switch {
	case c.name() == "popd" || c.name() == "pushd" && len(operands) == 0:
		if len(w.dirs) == 0 {
			return doubtful
		}
		target, w.dirs = last(w.dirs), w.dirs[:len(w.dirs)-1]
	case len(operands) == 0:
		target = w.getenv("HOME")
	case target == "-":
		target = cmp.Or(w.getenv("OLDPWD"), w.unknown("$OLDPWD"))
	}
	if c.name() == "pushd" {
		w.dirs = append(w.dirs, w.dir)
	}
	w.setVar("OLDPWD", w.dir)
	return w.enter(target)
}

// enter goes even into a missing directory, since a program before it may make one. The caller goes back to stayIn
// for the commands that run whether or not this worked.
func (w *walker) enter(target string) status {
	path, ok := w.locate(target, true)
	switch {
	case target == "":
		return succeeds
	case !ok:
		w.dir = joined(w.dir, target)
		return likely
	case !w.world.At(path).Is(world.Dir):
		w.stayIn, w.dir = cmp.Or(w.stayIn, w.dir), path
		return likely
	}
	w.dir = path
	return succeeds
}

// joined is an operand's path, in words, for where it cannot be resolved.
func joined(dir, operand string) string {
	if isRooted(operand) || strings.HasPrefix(operand, "~") || strings.IndexFunc(operand, isMark) == 0 || dir == "." {
		return operand
	}
	return dir + "/" + operand
}

func (w *walker) leave(c call) status {
	w.leaving = map[string]departure{"continue": continuing, "break": breaking, "return": returning, "exit": exiting}[c.name()]
	return doubtful
}

func (w *walker) shellState(c call) status {
	o := leadingOptions(c.args[1:], "-o")
	switch c.name() {
	case "false":
		return fails
	case "set":
		w.exitOnError = w.exitOnError || o.has("-e") || o.value("-o") == "errexit"
		if strings.HasPrefix(nth(o.operands, 0), "+") {
			w.exitOnError = w.exitOnError && !strings.Contains(o.operands[0], "e")
		} else if len(o.operands) > 0 || o.dashes == 0 {
			w.params = o.operands
		}
	case "shift":
		w.params = from(w.params, max(1, atoi(nth(c.args, 1))))
	case "unset":
		for _, name := range o.operands {
			w.vars[name] = expand.Variable{}
		}
	case "shopt":
		if slices.Contains(o.operands, "dotglob") {
			w.dotGlob = o.has("-s")
		}
		if slices.Contains(o.operands, "nullglob") {
			w.nullGlob = o.has("-s")
		}
	case "export":
		w.assignAll(o.operands)
	}
	return succeeds
}

func (w *walker) readInput(c call) status {
	o := leadingOptions(c.args[1:], "-d -p -n -N -u -a")
	names := orElse(o.operands, cmp.Or(o.value("-a"), "REPLY"))
	text, ending := w.read(w.stdin), "\n"
	if o.has("-d") {
		ending = cmp.Or(o.value("-d"), "\x00")
	}
	line, rest, _ := strings.Cut(text, ending)
	switch {
	case c.name() == "getopts":
		names = append(from(c.args, 2), "OPTARG")
		fallthrough
	case w.stdin == nil || o.has("-u -a -n -N") || isUnknown(line):
		for _, name := range names {
			w.setVar(name, w.unknown("$"+name))
		}
		return doubtful
	case c.name() != "read":
		w.vars[names[0]] = expand.Variable{Set: true, Kind: expand.Indexed, List: lines(text)}
		return succeeds
	case text == "":
		return fails
	}
	w.stdin.parts = textStream(rest).parts
	values := expand.ReadFields(&expand.Config{Env: environment{walker: w}}, line, len(names), o.has("-r"))
	for i, name := range names {
		w.setVar(name, nth(values, i))
	}
	return succeeds
}

// eval also takes the command of a trap, to be followed when the shell ends.
func (w *walker) eval(c call) status {
	if c.name() == "trap" {
		if command := nth(leadingOptions(c.args[1:], "").operands, 0); command != "-" {
			w.traps = append(w.traps, command)
		}
		return succeeds
	}
	defer swap(&w.evaluating, w.script == "")()
	return w.shell(strings.Join(c.args[1:], " "))
}

func (w *walker) test(c call) status {
	args := c.args[1:]
	if c.name() == "[" && len(args) > 0 {
		args = args[:len(args)-1]
	}
	switch {
	case nth(args, 0) == "!":
		return negated(w.test(call{args: append([]string{"test"}, args[1:]...)}))
	case len(args) == 1:
		return w.unaryTest("-n", args[0])
	case len(args) == 2:
		return w.unaryTest(args[0], args[1])
	case len(args) == 3:
		return binaryTest(args[0], args[1], args[2])
	}
	return doubtful
}

func (w *walker) unaryTest(operator, operand string) status {
	if oneOf(operator, "-n -z") && !isUnknown(operand) {
		return statusOf((operand == "") == (operator == "-z"))
	}
	// A file that is missing now may be made by a program that is not followed.
	if node := w.node(operand); node != nil && oneOf(operator, "-e -f -d") {
		return statusOf(operator == "-e" || node.Is(world.Dir) == (operator == "-d"))
	}
	return doubtful
}

func binaryTest(left, operator, right string) status {
	if isUnknown(left + right) {
		return doubtful
	}
	order := cmp.Compare(atoi(left), atoi(right))
	result, ok := map[string]bool{
		"=": left == right, "==": left == right, "!=": left != right,
		"-eq": order == 0, "-ne": order != 0, "-lt": order < 0, "-le": order <= 0, "-gt": order > 0, "-ge": order >= 0,
	}[operator]
	if !ok {
		return doubtful
	}
	return statusOf(result)
}

func (w *walker) testExpression(expression syntax.TestExpr) status {
	switch e := expression.(type) {
	case *syntax.Word:
		return w.unaryTest("-n", w.literal(e))
	case *syntax.ParenTest:
		return w.testExpression(e.X)
	case *syntax.UnaryTest:
		if word, ok := e.X.(*syntax.Word); ok && e.Op != syntax.TsNot {
			return w.unaryTest(e.Op.String(), w.literal(word))
		}
		return negated(w.testExpression(e.X))
	case *syntax.BinaryTest:
		left, isWord := e.X.(*syntax.Word)
		right, _ := e.Y.(*syntax.Word)
		if !isWord || right == nil || e.Op == syntax.AndTest || e.Op == syntax.OrTest {
			if x, y := w.testExpression(e.X), w.testExpression(e.Y); x == y {
				return x
			}
			return doubtful
		}
		if text, pattern := w.literal(left), w.literal(right); !strings.ContainsAny(pattern, "*?[") {
			return binaryTest(text, e.Op.String(), pattern)
		}
	}
	return doubtful
}
