package config

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

// appendJSON writes a value as JSON, with its keys in order and its numbers as they were spelt.
func (d *decoder) appendJSON(out []byte, p Place) []byte {
	switch p.node.Kind { //nolint:exhaustive // A flattened tree has only these.
	case yaml.MappingNode:
		out = append(out, '{')
		for i, m := range p.members() {
			out = append(appendString(comma(out, i), m.key), ':')
			out = d.appendJSON(out, m.Place)
		}
		return append(out, '}')
	case yaml.SequenceNode:
		out = append(out, '[')
		for i := range p.node.Content {
			out = d.appendJSON(comma(out, i), p.item(i))
		}
		return append(out, ']')
	default:
		return d.appendScalar(out, p)
	}
}

func (d *decoder) appendScalar(out []byte, p Place) []byte {
	text, tag := p.node.Value, p.node.Tag
	switch {
	case tag == "!!null":
		return append(out, "null"...)
	case tag == "!!bool":
		return append(out, strings.ToLower(text)...)
	case (p.node.Style == 0 || tag != "!!str") && jsonNumber.MatchString(text):
		return append(out, text...)
	case tag == "!!int" || tag == "!!float":
		d.errors.Add(p.Errorf("%s could be a number or text; write the number as JSON does, or put the text in quotes", text))
		return out
	default:
		text, err := d.text(p, nil)
		if err != nil {
			d.errors.Add(p.Errorf("%w", err))
		}
		return appendString(out, text)
	}
}

func comma(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ',')
	}
	return out
}

func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // The parser yields only valid UTF-8.
	return out
}
