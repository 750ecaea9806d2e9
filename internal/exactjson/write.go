package exactjson

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// ObjectOf writes members as an object, in their order and with their values' own bytes.
func ObjectOf(members []Member) []byte {
	out := []byte{'{'}
	for i, m := range members {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, m.Name) // as Quote does
		out = append(append(out, ':'), m.Value...)
	}
	return append(out, '}')
}

// ArrayOf writes elements as an array, with their own bytes.
func ArrayOf(elements [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(elements, []byte(",")), []byte("]"))
}

// Join is the reverse of Children: it writes an Object, or an Array of the values alone.
func Join(kind Type, children []Member) []byte {
	if kind == Object {
		return ObjectOf(children)
	}
	elements := make([][]byte, len(children))
	for i, child := range children {
		elements[i] = child.Value
	}
	return ArrayOf(elements)
}
