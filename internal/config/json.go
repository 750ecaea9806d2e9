package config

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/lazy"
)

var jsonNumber = lazy.Regexp(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

// json writes a value as JSON, with its keys in order and its numbers as they were spelt.
func (d *decoder) json(p Place) []byte {
	switch p.node.Kind { //nolint:exhaustive // A flattened tree has only these.
	case yaml.MappingNode:
		var members []exactjson.Member
		for _, m := range p.members() {
			members = append(members, exactjson.Member{Name: m.key, Value: d.json(m.Place)})
		}
		return exactjson.ObjectOf(members)
	case yaml.SequenceNode:
		var elements [][]byte
		for i := range p.node.Content {
			elements = append(elements, d.json(p.item(i)))
		}
		return exactjson.ArrayOf(elements)
	}
	switch text, tag := p.node.Value, p.node.Tag; {
	case tag == "!!null":
		return []byte("null")
	case tag == "!!bool":
		return []byte(strings.ToLower(text))
	case (p.node.Style == 0 || tag != "!!str") && jsonNumber().MatchString(text):
		return []byte(text)
	case tag == "!!int" || tag == "!!float":
		d.errors.Add(p.Errorf("%s could be a number or text; write the number as JSON does, or put the text in quotes", text))
		return nil
	}
	text, err := d.text(p, nil)
	d.errors.Add(p.Wrap(err))
	return exactjson.Quote(text)
}
