// Package placeholder owns the templates of the configuration: text with {{args.a}} placeholders and ${NAME}
// variables. A template is parsed once, so nothing inside an argument is ever read as a placeholder or a variable,
// and each value is escaped for the place where it lands.
package placeholder

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

// Template is parsed text. It is safe for concurrent use.
type Template struct {
	source string
	parts  []part
}

// part is literal text, a variable or a placeholder.
type part struct {
	literal     string
	variable    string
	placeholder *placeholder
}

// placeholder is one {{…}} of a template.
type placeholder struct {
	name     string   // as in "args.a.b" or "action.id"
	path     []string // below args
	optional bool
	asJSON   bool
	money    *money // nil without that filter
}

func newPlaceholder(name string) *placeholder {
	h := &placeholder{name: name}
	if below, ok := strings.CutPrefix(indexToDots.Replace(name), "args."); ok {
		h.path = strings.Split(below, ".")
	}
	return h
}

// filtered reports whether a filter turns the value into text.
func (h *placeholder) filtered() bool { return h.asJSON || h.money != nil }

// literalBraces is how a template spells "{{", as Go's own templates do.
const literalBraces = `{{"{{"}}`

const argumentName = `args(?:\.[^\s.{}|?\[\]"]+|\[\d+\])*`

var (
	variablePattern    = lazy.Regexp(`^\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)
	placeholderPattern = lazy.Regexp(`^\{\{\s*(action\.id|action\.key|` + argumentName + `)\s*(\?)?\s*` +
		`(?:\|\s*(?:(json)|money\s*:\s*("\w*"|'\w*'|` + argumentName + `))\s*)?\}\}`)
	indexToDots = strings.NewReplacer("[", ".", "]", "")
)

// Parse reads a template. An error quotes the bad text.
func Parse(text string) (*Template, error) {
	t := &Template{source: text}
	for rest := text; rest != ""; {
		next, size, err := nextPart(rest)
		if err != nil {
			return nil, err
		}
		if last := len(t.parts) - 1; last >= 0 && next.literal != "" && t.parts[last].literal != "" {
			t.parts[last].literal += next.literal
		} else {
			t.parts = append(t.parts, next)
		}
		rest = rest[size:]
	}
	return t, nil
}

func nextPart(text string) (next part, size int, err error) {
	switch {
	case strings.HasPrefix(text, "$${"):
		return part{literal: "${"}, len("$${"), nil
	case strings.HasPrefix(text, literalBraces):
		return part{literal: "{{"}, len(literalBraces), nil
	case strings.HasPrefix(text, "${{"), strings.HasPrefix(text, "{{{"):
		return part{literal: text[:1]}, 1, nil // a dollar sign or a brace just before a placeholder
	case strings.HasPrefix(text, "${"):
		match := variablePattern().FindStringSubmatch(text)
		if match == nil {
			return part{}, 0, fmt.Errorf("bad variable %.80q: write ${NAME}, or $${ for a literal ${", upTo(text, "}"))
		}
		return part{variable: match[1]}, len(match[0]), nil
	case strings.HasPrefix(text, "{{"):
		return nextPlaceholder(text)
	}
	size = len(text)
	if i := strings.IndexAny(text[1:], "${"); i >= 0 {
		size = i + 1
	}
	return part{literal: text[:size]}, size, nil
}

func nextPlaceholder(text string) (part, int, error) {
	match := placeholderPattern().FindStringSubmatch(text)
	if match == nil {
		return part{}, 0, fmt.Errorf("bad placeholder %.80q: write {{args}}, {{args.a.b}}, {{args.a?}}, {{args.a | json}}, "+
			`{{args.a | money:"USD"}}, {{action.id}} or {{action.key}}, or %s for two literal braces`, upTo(text, "}}"), literalBraces)
	}
	h := newPlaceholder(match[1])
	h.optional, h.asJSON = match[2] != "", match[3] != ""
	if currency := match[4]; currency != "" {
		var err error
		if h.money, err = parseMoney(currency); err != nil {
			return part{}, 0, fmt.Errorf("bad placeholder %.80q: %w", match[0], err)
		}
	}
	return part{placeholder: h}, len(match[0]), nil
}

func upTo(text, end string) string {
	return strings.SplitAfterN(text, end, 2)[0]
}

// String returns the template as it was written.
func (t *Template) String() string { return t.source }

// Variables lists the names of the variables, in order.
func (t *Template) Variables() []string {
	var names []string
	for _, p := range t.parts {
		if p.variable != "" {
			names = append(names, p.variable)
		}
	}
	return names
}

// Paths lists the arguments that the placeholders read: ["a", "b"] for {{args.a.b}}, and an empty path for {{args}}.
func (t *Template) Paths() (paths [][]string) {
	for _, p := range t.parts {
		h := p.placeholder
		if h != nil && strings.HasPrefix(h.name, "args") {
			paths = append(paths, h.path)
		}
		if h != nil && h.money != nil && h.money.argument != nil {
			paths = append(paths, h.money.argument.path)
		}
	}
	return paths
}

// HasPlaceholder reports whether any of the text comes from the action.
func (t *Template) HasPlaceholder() bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.placeholder != nil })
}

// Lone reports whether the template is one placeholder and nothing else.
func (t *Template) Lone() bool { return len(t.parts) == 1 && t.parts[0].placeholder != nil }
