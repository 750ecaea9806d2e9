package placeholder

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/yesonce/yesonce/internal/exactjson"
)

// Document is a JSON value whose strings are templates: a body, a form or a list of parameters.
type Document struct {
	kind     exactjson.Type
	name     string // if it is a member of an object
	raw      []byte
	template *Template
	children []*Document
}

// ParseDocument reads a JSON value, and each string in it as a template.
func ParseDocument(data []byte) (*Document, error) {
	if err := exactjson.Check(data); err != nil {
		return nil, err
	}
	return parseDocument(bytes.TrimSpace(data))
}

func parseDocument(data []byte) (*Document, error) {
	d := &Document{kind: exactjson.Kind(data), raw: data}
	if d.kind == exactjson.String {
		template, err := Parse(exactjson.Text(data))
		d.template = template
		return d, err
	}
	for _, member := range exactjson.Children(data) {
		child, err := parseDocument(member.Value)
		if err != nil {
			return nil, err
		}
		if child.name, err = parseName(member.Name); err != nil {
			return nil, err
		}
		d.children = append(d.children, child)
	}
	return d, nil
}

// parseName keeps names fixed: one made from an argument could repeat, and so override, another.
func parseName(name string) (string, error) {
	t, err := Parse(name)
	if err != nil {
		return "", err
	}
	if t.HasPlaceholder() || len(t.Variables()) > 0 {
		return "", fmt.Errorf("bad field name %q: placeholders and variables belong in values", name)
	}
	return t.Text(&Scope{})
}

// Kind is the type of the value as it was written.
func (d *Document) Kind() exactjson.Type { return d.kind }

// Template returns the document's template if it is one string, and otherwise nil.
func (d *Document) Template() *Template { return d.template }

// ReadsArgs reports whether any value comes from the action's arguments.
func (d *Document) ReadsArgs() bool {
	return d.template != nil && len(d.template.Paths()) > 0 || slices.ContainsFunc(d.children, (*Document).ReadsArgs)
}

// JSON fills the document. A placeholder that stands alone keeps its bytes. If it is optional and has no value,
// it drops its member or element; if it is the whole document, the result is nil.
func (d *Document) JSON(s *Scope) ([]byte, error) {
	if d.template != nil {
		return d.template.JSON(s)
	}
	if !d.kind.IsContainer() {
		return d.raw, nil
	}
	filled := make([]exactjson.Member, 0, len(d.children))
	for _, child := range d.children {
		value, err := child.JSON(s)
		if err != nil {
			return nil, err
		}
		if value != nil {
			filled = append(filled, exactjson.Member{Name: child.name, Value: value})
		}
	}
	return exactjson.Join(d.kind, filled), nil
}

// JSON fills the template as one JSON value: a lone placeholder's own bytes, or else a string.
// It is nil if a lone optional placeholder has no value.
func (t *Template) JSON(s *Scope) ([]byte, error) {
	if value, err := t.typed(s); err != nil || value != nil || s.drops(t) {
		return value, err
	}
	text, err := t.Text(s)
	if err != nil {
		return nil, err
	}
	return exactjson.Quote(text), nil
}

// JSONText fills a template that spells out JSON itself, as in {"note": "Hi {{args.name}}", "n": {{args.n}}}.
// Inside quotes a value is escaped; outside them it is a whole JSON value.
func (t *Template) JSONText(s *Scope) ([]byte, error) {
	var out []byte
	inString, escaped := false, false
	for _, p := range t.parts {
		text, err := s.partText(p)
		switch {
		case err != nil:
			return nil, err
		case p.literal != "":
			for _, c := range []byte(text) {
				inString = inString != (c == '"' && !escaped)
				escaped = c == '\\' && !escaped
			}
		case escaped:
			return nil, fmt.Errorf("bad JSON template %.80q: a backslash stands before a placeholder or variable", t.source)
		case inString:
			quoted := exactjson.Quote(text)
			text = string(quoted[1 : len(quoted)-1])
		case p.placeholder != nil && p.placeholder.money != nil && text != "":
			text = string(exactjson.Quote(text))
		case p.placeholder != nil:
			text = "null"
			if value, _ := s.value(p.placeholder); value != nil { // partText has reported any error
				text = string(value)
			}
		}
		out = append(out, text...)
	}
	return out, nil
}

// Param is one SQL parameter.
type Param struct {
	JSON []byte // null if an optional placeholder has no value: later parameters must keep their numbers
	// Typed says that a placeholder stood alone, so a string is a JSON string and not text that may spell JSON.
	Typed bool
}

// Params fills each element of a list, or spreads a lone placeholder's array.
func (d *Document) Params(s *Scope) ([]Param, error) {
	if d.template != nil {
		return d.template.params(s)
	}
	params := make([]Param, len(d.children))
	for i, child := range d.children {
		value, err := child.JSON(s)
		if err != nil {
			return nil, err
		}
		if value == nil {
			value = []byte("null")
		}
		params[i].JSON = value
		if t := child.template; t != nil {
			if _, _, err := t.Word(s); err != nil {
				return nil, err
			}
			params[i].Typed = t.Lone() && !t.parts[0].placeholder.filtered()
		}
	}
	return params, nil
}

func (t *Template) params(s *Scope) ([]Param, error) {
	array, err := t.typed(s)
	if err != nil || array == nil {
		return nil, err
	}
	elements, err := exactjson.Elements(array)
	if err != nil {
		return nil, t.parts[0].placeholder.refuse("must be an array, with one value for each parameter")
	}
	params := make([]Param, len(elements))
	for i, element := range elements {
		if _, err := withoutNUL(t.parts[0].placeholder, exactjson.Text(element)); err != nil {
			return nil, err
		}
		params[i] = Param{JSON: element, Typed: true}
	}
	return params, nil
}
