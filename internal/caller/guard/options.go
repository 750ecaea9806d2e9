package guard

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// oneOf says whether word is in a list with spaces between its entries.
func oneOf(word, list string) bool {
	for entry := range strings.SplitSeq(list, " ") {
		if word == entry && word != "" {
			return true
		}
	}
	return false
}

// table gives each list of names, as oneOf takes it, a value.
type table[T any] []struct {
	names string
	value T
}

// find gives the zero value for a name that is in no list.
func (t table[T]) find(name string) (none T) {
	for _, row := range t {
		if oneOf(name, row.names) {
			return row.value
		}
	}
	return none
}

// wildcard matches as path.Match does, but * also matches slashes.
func wildcard(pattern, text string) bool { return wildcardFor(pattern)(text) }

// wildcardFor is wildcard for many texts. Most of them fail on the pattern's plain ending, which is quick to see.
func wildcardFor(pattern string) func(text string) bool {
	const slash = "\x00"
	ending := pattern[strings.LastIndexAny(pattern, `*?]\`)+1:]
	translated := strings.ReplaceAll(strings.ReplaceAll(pattern, "[!", "[^"), "/", slash)
	return func(text string) bool {
		if !strings.HasSuffix(text, ending) {
			return false
		}
		ok, _ := path.Match(translated, strings.ReplaceAll(text, "/", slash))
		return ok || pattern == text
	}
}

// programName is a program without its folder, case, Windows ending or npm version.
func programName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	if at := strings.LastIndex(name, "@"); at > 0 {
		name = name[:at]
	}
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

// options are a command's arguments, read as getopt does.
type options struct {
	given    []option
	operands []string
	dashes   int // how many operands stand before "--", or -1
}

type option struct{ name, value string }

// parseOptions reads options wherever they stand. Those in the list valued take a value.
func parseOptions(args []string, valued string) options { return scanOptions(args, valued, false) }

// leadingOptions reads options up to the first operand.
func leadingOptions(args []string, valued string) options { return scanOptions(args, valued, true) }

func scanOptions(args []string, valued string, leading bool) options {
	o := options{dashes: -1}
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			o.dashes, o.operands = len(o.operands), append(o.operands, args[i+1:]...)
			return o
		case len(arg) < 2 || arg[0] != '-':
			if leading {
				o.operands = args[i:]
				return o
			}
			o.operands = append(o.operands, arg)
		case arg[1] == '-':
			name, value, attached := strings.Cut(arg, "=")
			if !attached && oneOf(name, valued) && i+1 < len(args) {
				i++
				value = args[i]
			}
			o.given = append(o.given, option{name, value})
		default:
			for at := 1; at < len(arg); at++ {
				short := option{name: "-" + arg[at:at+1]}
				if oneOf(short.name, valued) {
					if short.value, at = arg[at+1:], len(arg); short.value == "" && i+1 < len(args) {
						i++
						short.value = args[i]
					}
				}
				o.given = append(o.given, short)
			}
		}
	}
	return o
}

// is also accepts a long option whose last word is cut short, as getopt and git do.
func (o option) is(names string) bool {
	for name := range strings.SplitSeq(names, " ") {
		if rest, ok := strings.CutPrefix(name, o.name); ok && (rest == "" || len(o.name) > 3 && rest[0] != '-') {
			return true
		}
	}
	return false
}

func (o options) has(names string) bool {
	return slices.ContainsFunc(o.given, func(given option) bool { return given.is(names) })
}

func (o options) values(names string) (values []string) {
	for _, given := range o.given {
		if given.is(names) {
			values = append(values, given.value)
		}
	}
	return values
}

func (o options) value(names string) string { return last(o.values(names)) }

// then adds the options that were read further on, and leaves only their operands.
func (o options) then(more options) options {
	more.given = append(o.given, more.given...)
	return more
}

// nth is the word at that position, or empty.
func nth(words []string, n int) string {
	if n < 0 || n >= len(words) {
		return ""
	}
	return words[n]
}

func last(words []string) string { return nth(words, len(words)-1) }

// from is the words from that position on.
func from(words []string, n int) []string { return words[min(n, len(words)):] }

// orElse is the words, or the fallback if there are none.
func orElse(words []string, fallback ...string) []string {
	if len(words) == 0 {
		return fallback
	}
	return words
}

// atoi gives 0 for what is no number.
func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
