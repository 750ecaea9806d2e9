package placeholder

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/yesonce/yesonce/internal/exactjson"
)

// Scope holds what one action's templates are filled from. It is not safe for concurrent use.
type Scope struct {
	Args     []byte // a valid JSON object
	ActionID string
	Key      string
	// Resolve gives a variable's value. If it is nil, variables appear by name, as a plan shows them.
	Resolve func(name string) (string, error)

	children map[string][]exactjson.Member // by path, so that large arguments are split only once
}

// With returns a scope for other arguments. For the same ones it is s, which may have split them already.
func (s *Scope) With(args []byte) *Scope {
	if bytes.Equal(args, s.Args) {
		return s
	}
	return &Scope{Args: args, ActionID: s.ActionID, Key: s.Key, Resolve: s.Resolve}
}

// ArgError says that an action's own values cannot fill a template. It never quotes a value.
type ArgError struct {
	Name    string // as in "args.a.b"
	Problem string
}

func (e *ArgError) Error() string { return e.Name + " " + e.Problem }

func (h *placeholder) refuse(problem string) error { return &ArgError{Name: h.name, Problem: problem} }

func (s *Scope) variable(name string) (string, error) {
	if s.Resolve == nil {
		return "${" + name + "}", nil
	}
	value, err := s.Resolve(name)
	if err != nil {
		return "", fmt.Errorf("cannot read ${%s}: %w", name, err)
	}
	return value, nil
}

// value returns a placeholder's JSON as it was submitted, or nil if an optional one is missing.
func (s *Scope) value(h *placeholder) ([]byte, error) {
	switch h.name {
	case "action.id":
		return exactjson.Quote(s.ActionID), nil
	case "action.key":
		return exactjson.Quote(s.Key), nil
	}
	value := s.Args
	for i, name := range h.path {
		value = s.child(h.path[:i], value, name)
	}
	switch {
	case value != nil && exactjson.Kind(value) != exactjson.Null:
		return value, nil
	case h.optional:
		return nil, nil
	}
	return nil, h.refuse("is missing or null, and this tool needs a value for it")
}

// child is nil if the value at path has none of this name.
func (s *Scope) child(path []string, value []byte, name string) []byte {
	place := strings.Join(path, ".")
	if s.children == nil {
		s.children = map[string][]exactjson.Member{}
	}
	if s.children[place] == nil {
		s.children[place] = exactjson.Children(value)
	}
	for _, child := range s.children[place] {
		if child.Name == name {
			return child.Value
		}
	}
	return nil
}

// text is a value as it reads inside longer text: a string's contents, and anything else as JSON.
func (h *placeholder) text(s *Scope, value []byte) string {
	switch {
	case h.asJSON:
		return string(value)
	case h.money != nil && value != nil:
		return h.money.text(s, value)
	}
	return exactjson.Text(value)
}

// drops reports whether the template is a lone optional placeholder with no value.
func (s *Scope) drops(t *Template) bool {
	if !t.Lone() {
		return false
	}
	value, err := s.value(t.parts[0].placeholder)
	return err == nil && value == nil
}

// render joins the parts. fit escapes or refuses each placeholder's text.
func (t *Template) render(s *Scope, fit func(h *placeholder, text string) (string, error)) (string, error) {
	var out strings.Builder
	out.Grow(len(t.source))
	for _, p := range t.parts {
		text, err := s.partText(p)
		if err == nil && p.placeholder != nil && fit != nil {
			text, err = fit(p.placeholder, text)
		}
		if err != nil {
			return "", err
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

func (s *Scope) partText(p part) (string, error) {
	switch {
	case p.variable != "":
		return s.variable(p.variable)
	case p.placeholder != nil:
		value, err := s.value(p.placeholder)
		return p.placeholder.text(s, value), err
	}
	return p.literal, nil
}
