package exactjson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// Type is a JSON type, named as JSON Schema names it.
type Type string

// The types.
const (
	Null    Type = "null"
	Boolean Type = "boolean"
	Number  Type = "number"
	String  Type = "string"
	Array   Type = "array"
	Object  Type = "object"
)

// IsContainer reports whether the type is Object or Array.
func (t Type) IsContainer() bool { return t == Object || t == Array }

// Kind tells a value's type from its first character, without validating it. It is "" for what cannot start a value.
func Kind(data []byte) Type { return typeOf(jsontext.Value(data).Kind()) }

func typeOf(kind jsontext.Kind) Type {
	switch kind {
	case 'n':
		return Null
	case 't', 'f':
		return Boolean
	case '0':
		return Number
	case '"':
		return String
	case '[':
		return Array
	case '{':
		return Object
	}
	return ""
}

// Member is one key of an object with its value, whose bytes are those of the original.
type Member struct {
	Name  string
	Value []byte
}

// usualMembers is room for most objects.
const usualMembers = 4

// Members returns an object's members in order. It checks the syntax, but not the limits.
func Members(object []byte) ([]Member, error) {
	members := make([]Member, 0, usualMembers)
	r := open(object, Object)
	for r.More() {
		members = append(members, Member{Name: r.Name(), Value: r.Value()})
	}
	return closeWith(r, members)
}

// Elements returns an array's elements, whose bytes are those of the original. It checks the syntax, but not the limits.
func Elements(array []byte) ([][]byte, error) {
	var elements [][]byte
	r := open(array, Array)
	for r.More() {
		elements = append(elements, r.Value())
	}
	return closeWith(r, elements)
}

// Children returns an object's members, or an array's elements named by their index. Any other value has none,
// and so has invalid JSON.
func Children(value []byte) (members []Member) {
	switch Kind(value) {
	case Object:
		members, _ = Members(value)
	case Array:
		elements, _ := Elements(value)
		members = make([]Member, len(elements))
		for i, element := range elements {
			members[i] = Member{Name: strconv.Itoa(i), Value: element}
		}
	}
	return members
}

// ByName is Children as a map.
func ByName(value []byte) map[string][]byte {
	values := map[string][]byte{}
	for _, child := range Children(value) {
		values[child.Name] = child.Value
	}
	return values
}

// open returns a reader that is past the first bracket.
func open(data []byte, want Type) *Reader {
	r := NewReader(data)
	if Kind(data) != want {
		r.err = fmt.Errorf("%w: the value is not an %s", ErrInvalid, want)
	}
	r.Token()
	return r
}

// Text returns the contents of a JSON string, and any other value as it is written.
func Text(value []byte) string {
	const usualBytes = 64 // which need no allocation
	if Kind(value) == String {
		if text, err := jsontext.AppendUnquote(make([]byte, 0, usualBytes), bytes.TrimSpace(value)); err == nil {
			return string(text)
		}
	}
	return string(value)
}

// Quote returns text as a JSON string, with the fewest escapes. Invalid bytes become U+FFFD.
func Quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // its only error reports the replacement
	return quoted
}

// Indent lays a value out on several lines, and keeps its order and spelling. Invalid input comes back as it is.
func Indent(data []byte) []byte {
	var out bytes.Buffer
	// The depth limit keeps indentation from growing with the square of the input.
	if Check(data) != nil || json.Indent(&out, bytes.TrimSpace(data), "", "  ") != nil {
		return data
	}
	return out.Bytes()
}

// Decode returns a value that passes Check as maps, slices and scalars. Numbers are json.Number.
func Decode(data []byte) (any, error) {
	r := NewReader(data)
	return closeWith(r, decode(r))
}

func decode(r *Reader) any {
	switch token := r.checkedToken(); Kind(token) {
	case Object:
		object := map[string]any{}
		for r.More() {
			name := r.Name()
			object[name] = decode(r)
		}
		return object
	case Array:
		array := []any{}
		for r.More() {
			array = append(array, decode(r))
		}
		return array
	case String:
		return Text(token)
	case Number:
		return json.Number(token)
	case Boolean:
		return token[0] == 't'
	}
	return nil
}

// Fold maps names that differ only in letter case to one string. It also joins what some decoders join,
// such as the Kelvin sign with k and the dotless ı with i.
func Fold(name string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, name)
}

// CaseTwins finds two keys of one object that differ only in case, which a target may read as one key.
// The path, with dots, leads to the second.
func CaseTwins(data []byte) (path string, found bool) {
	r := NewReader(data)
	defer r.Close()
	if !stopAtTwin(r) {
		return "", false
	}
	return dotted(r.Pointer()), true
}

// stopAtTwin reads a value, unless it meets such a key.
func stopAtTwin(r *Reader) bool {
	kind, seen := Kind(r.Token()), map[string]bool{}
	for kind.IsContainer() && r.More() {
		if kind == Object {
			name := Fold(r.Name())
			if seen[name] {
				return true
			}
			seen[name] = true
		}
		if stopAtTwin(r) {
			return true
		}
	}
	return false
}
