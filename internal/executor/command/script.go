package command

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/yesonce/yesonce/internal/text/lazy"
	"github.com/yesonce/yesonce/internal/tool/placeholder"
)

var (
	shells      = []string{"sh", "ash", "bash", "dash", "ksh", "zsh"}
	shellOption = lazy.Regexp(`^(--?|[-+][A-Za-z]+)$`)
	// shellSafe is what no shell reads as more than part of one word.
	shellSafe = lazy.Regexp(`^[\pL\pN_@%+=:,./-]*$`)
)

// scriptIn returns the script of a line such as sh -c SCRIPT, if arguments are put into it. A script that is one
// placeholder is the agent's own, and is shown as such.
func scriptIn(argv []*placeholder.Template) *placeholder.Template {
	inShell, takesScript := false, false
	for i := 0; i < len(argv); i++ {
		switch word := argv[i].String(); {
		case !inShell:
			inShell = slices.Contains(shells, filepath.Base(word))
		case shellOption().MatchString(word): // The script is the first operand, and more options may follow -c.
			takesScript = takesScript || strings.Contains(word, "c")
			if strings.ContainsAny(word, "oO") {
				i++ // as in -o pipefail
			}
		case !takesScript:
		case argv[i].HasPlaceholder() && !argv[i].Lone():
			return argv[i]
		default:
			return nil
		}
	}
	return nil
}

// checkScript refuses a value that the shell would read as code, given the quotes that its placeholder stands in.
func checkScript(script *placeholder.Template, scope placeholder.Scope) error {
	var values []string
	marker := func(i int) string { return fmt.Sprintf("YESONCE%dVALUE", i) }
	scope.Resolve = nil // so that a plan and a send judge alike
	marked, err := script.Escaped(&scope, func(value string) string {
		values = append(values, value)
		return marker(len(values) - 1)
	})
	if err != nil {
		return err
	}
	singleQuoted, doubleQuoted := quotedText(marked)
	for i, value := range values {
		switch {
		case shellSafe().MatchString(value):
		case strings.Contains(singleQuoted, marker(i)) && !strings.Contains(value, "'"):
		case strings.Contains(doubleQuoted, marker(i)) && !strings.ContainsAny(value, "\"$`\\"):
		default:
			return &placeholder.ArgError{
				Name:    "An argument that this tool puts into a shell script",
				Problem: `has a space, a quote or another sign that the shell would read as code. To take any text, the tool must pass it after the script, as "$1"`,
			}
		}
	}
	return nil
}

// quotedText gathers the literal text of a script that stands in each kind of quotes.
func quotedText(script string) (single, double string) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return "", ""
	}
	syntax.Walk(parsed, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			return !node.Backquotes // a backquote ends them whatever quotes it stands in
		case *syntax.ParamExp, *syntax.ArithmExp:
			return false
		case *syntax.Redirect:
			return node.Hdoc == nil
		case *syntax.SglQuoted:
			if !node.Dollar {
				single += node.Value + "\n"
			}
		case *syntax.DblQuoted:
			for _, part := range node.Parts {
				if literal, ok := part.(*syntax.Lit); ok {
					double += literal.Value + "\n"
				}
			}
		}
		return true
	})
	return single, double
}
