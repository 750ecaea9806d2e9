package guard

import (
	"encoding/base64"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

// printText is for the small programs whose output lines are built from.
func (w *walker) printText(c call) status {
	args := c.args[1:]
	operand := nth(parseOptions(args, "").operands, 0)
	resolved, located := w.locate(operand, true)
	switch name := c.name(); {
	case name == "echo":
		ending, escapes := "\n", false
		for ; len(args) > 0 && oneOf(args[0], "-n -e -E -ne -en"); args = args[1:] {
			if escapes = escapes || strings.Contains(args[0], "e"); strings.Contains(args[0], "n") {
				ending = ""
			}
		}
		text := strings.Join(args, " ")
		if escapes {
			text, _, _ = expand.Format(&expand.Config{}, "%b", []string{text})
		}
		w.print(text + ending)
	case name == "printf" && nth(args, 0) == "-v":
		w.setVar(nth(args, 1), w.unknown("$"+nth(args, 1)))
	case name == "printf":
		w.printLater(func() string { return w.formatted(args) })
	case name == "pwd":
		w.print(w.dir + "\n")
	case name == "date":
		w.print("20060102150405\n") // any time will do for a name
	case name == "which" && operand != "":
		w.print(operand + "\n")
		return doubtful
	case name == "dirname" && !isUnknown(path.Base(operand)):
		w.print(path.Dir(strings.TrimSuffix(operand, "/")) + "\n")
	case name == "basename" && !isUnknown(operand):
		w.print(strings.TrimSuffix(path.Base(operand), nth(args, 1)) + "\n")
	case located && (name == "realpath" || name == "readlink" && len(args) > 1):
		w.print(resolved + "\n")
	default:
		return w.printUnknown(c.args)
	}
	return succeeds
}

func (w *walker) formatted(args []string) string {
	if nth(args, 0) == "--" {
		args = args[1:]
	}
	var text strings.Builder
	for values := from(args, 1); ; {
		part, used, err := expand.Format(&expand.Config{}, nth(args, 0), values)
		if text.WriteString(part); err != nil {
			return w.unknown("$(printf " + strings.Join(args, " ") + ")")
		}
		if values = from(values, used); used == 0 || len(values) == 0 {
			return text.String()
		}
	}
}

func (w *walker) cat(c call) status {
	stdin := w.stdin
	for _, operand := range orElse(parseOptions(c.args[1:], "").operands, "-") {
		file, located := w.locate(operand, true)
		if located && w.world.At(file).Is(world.File) {
			w.stdout.files = append(w.stdout.files, file)
		}
		w.printLater(func() string {
			if operand == "/dev/null" {
				return ""
			}
			if operand == "-" && stdin != nil {
				return w.read(stdin)
			}
			if text, ok := w.world.Read(file); ok {
				return text
			}
			return w.unknown("$(cat " + operand + ")")
		})
	}
	return likely
}

func (w *walker) contents(file string) *stream {
	return w.capture(func() status { return w.cat(call{args: []string{"cat", "--", file}}) })
}

func (w *walker) ls(c call) status {
	o := parseOptions(c.args[1:], "")
	o.operands = orElse(o.operands, ".")
	if _, ok := w.locate(o.operands[0], true); !ok || o.has("-l -R") {
		return w.printUnknown(c.args)
	}
	w.printListing(c, "\n", func() (names []string) {
		for _, operand := range o.operands {
			if node := w.node(operand); node.Is(world.Dir) && !o.has("-d") {
				names = append(names, slices.DeleteFunc(node.Names(), func(name string) bool { return name[0] == '.' && !o.has("-a -A") })...)
			} else if node != nil || isUnknown(operand) {
				names = append(names, operand)
			}
		}
		return names
	})
	return likely
}

// filter is for programs that pass on some of their input. Where it cannot say which lines, it passes on all.
func (w *walker) filter(c call) status {
	valued := "-n -c -k -t -o"
	isGrep := strings.HasSuffix(c.name(), "grep")
	if isGrep {
		valued = "-e --regexp"
	}
	o, stdin := parseOptions(c.args[1:], valued), w.stdin
	patterns, files := o.values("-e --regexp"), o.operands
	if output := o.value("-o"); c.name() == "sort" && output != "" && !slices.Contains(files, output) {
		w.writeTo(output, nil, false)
	}
	if isGrep && len(patterns) == 0 {
		patterns, files = []string{nth(files, 0)}, from(files, 1)
	}
	if stdin == nil || len(files) > 0 && c.name() != "sort" || o.has("-c") || isGrep && o.has("-o -l -L -n -r -R -A -B -C") {
		return w.printUnknown(c.args)
	}
	w.stdout.listing = stdin.listing
	w.printLater(func() string {
		text := w.read(stdin)
		if c.name() == "base64" {
			decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
			if err != nil || !o.has("-d -D --decode") {
				return w.unknown("$(base64)")
			}
			return string(decoded)
		}
		if isGrep && !o.has("-z -f -P") {
			return grep(text, patterns, o, c.name() == "egrep" || o.has("-E"))
		}
		return text
	})
	return likely
}

func grep(text string, patterns []string, o options, extended bool) string {
	for i, pattern := range patterns {
		if o.has("-F") {
			patterns[i] = regexp.QuoteMeta(pattern)
		} else if !extended {
			patterns[i] = strings.NewReplacer(`\|`, "|", `\(`, "(", `\)`, ")", `\+`, "+", `\?`, "?", "|", `\|`, "(", `\(`, ")", `\)`, "+", `\+`, "?", `\?`).Replace(pattern)
		}
	}
	source := "(?:" + strings.Join(patterns, "|") + ")"
	switch {
	case o.has("-x"):
		source = "^" + source + "$"
	case o.has("-w"):
		source = `\b` + source + `\b`
	}
	if o.has("-i") {
		source = "(?i)" + source
	}
	pattern, err := regexp.Compile(source)
	if err != nil || isUnknown(source) {
		return text
	}
	var kept strings.Builder
	for _, line := range lines(text) {
		if isUnknown(line) || pattern.MatchString(line) != o.has("-v --invert-match") {
			kept.WriteString(line + "\n")
		}
	}
	return kept.String()
}
