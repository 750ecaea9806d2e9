package rules

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

// globKeys give a rule its paths: for Claude Code and the gate, for Cursor, and for Copilot.
var globKeys = []string{"paths", "globs", "applyto"}

var (
	// listSyntax is what a YAML list or block puts around globs: comments, dashes, and the sign that opens a block.
	listSyntax = lazy.Regexp(`(?m)(^|[ \t])#([ \t].*)?$|^[ \t]*#.*|^[ \t]*-[ \t]|\A[|>][-+]?[ \t]*$|\A(null|~)\z`)
	// globText runs to the next comma, quote or line end that is not between braces. An apostrophe within a name is no quote.
	globText = lazy.Regexp(`(?:\{(?:[^{}\n]|\{[^{}\n]*\})*\}|\b'\b|[^,"'\n])+`)
	// bracketedList is [a, b], as opposed to a glob such as [Mm]akefile or app/[id].
	bracketedList = lazy.Regexp(`(?s)^["']?\[((?:[^\[\]]|\[[^\[\]]*\])*)\]["']?$`)
)

// globs reads a field in any of the ways that people list globs: bare or in quotes, with commas, in brackets, or one to a line.
func (d *document) globs(key string) []string {
	text := strings.TrimSpace(listSyntax().ReplaceAllString(d.text(key), ""))
	if list := bracketedList().FindStringSubmatch(text); list != nil {
		text = list[1]
	}
	return splitGlobs(text)
}

func splitGlobs(text string) []string { return distinct(globText().FindAllString(text, -1)) }

// checkGlob refuses what some agent's rule file could not hold as one glob.
func checkGlob(glob string) error {
	var reason string
	switch parts := splitGlobs(glob); {
	case len(parts) != 1 || parts[0] != glob:
		reason = "it holds a comma or a quote; give each glob as an item of its own"
	case strings.ContainsFunc(glob, func(r rune) bool { return !unicode.IsPrint(r) || r == '\\' }):
		reason = "it holds a backslash or a hidden character; separate folders with /"
	case listSyntax().MatchString(glob) || bracketedList().MatchString(glob) || strings.Count(glob, "[") != strings.Count(glob, "]"):
		reason = "it would be read as a list or a comment; start it with **/, and close its brackets"
	default:
		return nil
	}
	return fmt.Errorf("%.100q cannot be one of paths: %s", glob, reason)
}
