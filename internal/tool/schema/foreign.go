package schema

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/yesonce/yesonce/internal/exactjson"
)

// CompileForeign reads a target's own schema, in any draft and with the slips that real ones have. It refuses only
// arguments that every reading of the schema refuses, and leaves the rest for that target to judge.
func CompileForeign(raw []byte) (*Schema, error) {
	document := readable(raw)
	s, err := compile(rewrite(document, forChecking), foreignCompiler())
	if err != nil {
		return nil, err
	}
	// A model's provider may refuse a whole list of tools for one schema that is not valid.
	listed, err := CompileAsWritten(raw)
	if err != nil {
		if listed, err = compile(rewrite(document, forListing), foreignCompiler()); err != nil {
			return nil, err
		}
	}
	s.JSON = listed.JSON
	return s, nil
}

// CompileAsWritten reads a target's schema to the letter, as a client does that checks a result against it.
func CompileAsWritten(raw []byte) (*Schema, error) { return compile(raw, foreignCompiler()) }

func foreignCompiler() *jsonschema.Compiler {
	compiler := jsonschema.NewCompiler()
	compiler.UseRegexpEngine(func(source string) (jsonschema.Regexp, error) { return readPattern(source), nil })
	return compiler
}

// readable undoes what keeps a schema from being read at all: being sent as a string, a repeated key, half a character.
func readable(raw []byte) []byte {
	if exactjson.Kind(raw) == exactjson.String {
		raw = []byte(exactjson.Text(raw))
	}
	if _, err := exactjson.Members(raw); err == nil {
		return raw
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if decoder.UseNumber(); decoder.Decode(&value) != nil {
		return raw
	}
	plain, _ := json.Marshal(value)
	return plain
}

// object is a JSON object that keeps its order.
type object []exactjson.Member

func objectOf(raw []byte) object {
	members, _ := exactjson.Members(raw) // Any other value has none.
	return members
}

func (o object) json() []byte { return exactjson.ObjectOf(o) }

func (o object) index(name string) int {
	return slices.IndexFunc(o, func(m exactjson.Member) bool { return m.Name == name })
}

// get returns nil for a member that is missing.
func (o object) get(name string) []byte {
	if i := o.index(name); i >= 0 {
		return o[i].Value
	}
	return nil
}

func (o object) hasAny(names ...string) bool {
	return slices.ContainsFunc(o, func(m exactjson.Member) bool { return slices.Contains(names, m.Name) })
}

func (o *object) add(name string, value []byte) {
	*o = append(*o, exactjson.Member{Name: name, Value: value})
}

func (o *object) set(name string, value []byte) {
	if i := o.index(name); i >= 0 {
		(*o)[i].Value = value
	} else {
		o.add(name, value)
	}
}

// take removes a member, and returns its value.
func (o *object) take(name string) []byte {
	value := o.get(name)
	*o = slices.DeleteFunc(*o, func(m exactjson.Member) bool { return m.Name == name })
	return value
}

func elementsOf(raw []byte) [][]byte {
	elements, _ := exactjson.Elements(raw) // Any other value has none.
	return elements
}

// stringsOf reads a list of names, or a single one, without repeats.
func stringsOf(raw []byte) (names []string) {
	seen := map[string]bool{}
	for _, element := range append(elementsOf(raw), raw) {
		if exactjson.Kind(element) == exactjson.String && !seen[exactjson.Text(element)] {
			seen[exactjson.Text(element)], names = true, append(names, exactjson.Text(element))
		}
	}
	return names
}

func arrayOfStrings(names []string) []byte {
	elements := make([][]byte, len(names))
	for i, name := range names {
		elements[i] = exactjson.Quote(name)
	}
	return exactjson.ArrayOf(elements)
}

func isTrue(raw []byte) bool { return exactjson.Text(raw) == "true" }
