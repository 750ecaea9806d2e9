package exactjson

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Canonical returns bytes that two values share exactly when they are equal: when they differ only in key order,
// white space, string escapes or number spelling. The form is for comparing and hashing, not for sending.
func Canonical(data []byte) ([]byte, error) {
	c := canonicalizer{Reader: NewReader(data)}
	if Kind(data).IsContainer() { // A long answer that is no JSON needs no room.
		c.out = make([]byte, 0, len(data))
	}
	c.value()
	return closeWith(c.Reader, c.out)
}

// Equal reports whether a and b both pass Check and hold the same value.
func Equal(a, b []byte) bool {
	first, err := Canonical(a)
	if err != nil {
		return false
	}
	second, err := Canonical(b)
	return err == nil && bytes.Equal(first, second)
}

type canonicalizer struct {
	*Reader
	out, scratch []byte
}

// span is where one element or member lies in the output.
type span struct{ start, end int }

func (c *canonicalizer) value() {
	switch token := c.checkedToken(); {
	case Kind(token) == Object:
		c.container('{', '}')
	case Kind(token) == Array:
		c.container('[', ']')
	case Kind(token) == Number:
		c.out = splitNumber(token).appendCanonical(c.out)
	case bytes.IndexByte(token, '\\') >= 0:
		c.scratch, _ = jsontext.AppendUnquote(c.scratch[:0], token) // The reader has checked the string.
		c.out, _ = jsontext.AppendQuote(c.out, c.scratch)
	default:
		c.out = append(c.out, token...)
	}
}

func (c *canonicalizer) container(opener, closer byte) {
	c.out = append(c.out, opener)
	members := make([]span, 0, usualMembers)
	for first := true; c.More(); first = false {
		if !first {
			c.out = append(c.out, ',')
		}
		start := len(c.out)
		if c.value(); opener == '{' {
			c.out = append(c.out, ':')
			c.value()
			members = append(members, span{start, len(c.out)})
		}
	}
	c.sort(members)
	c.out = append(c.out, closer)
}

// sort orders the members at the end of the output. Names are unique, so a comparison ends within them.
func (c *canonicalizer) sort(members []span) {
	compare := func(a, b span) int { return bytes.Compare(c.out[a.start:a.end], c.out[b.start:b.end]) }
	if slices.IsSortedFunc(members, compare) {
		return
	}
	start := members[0].start
	slices.SortFunc(members, compare)
	c.scratch = c.scratch[:0]
	for _, member := range members {
		c.scratch = append(append(c.scratch, c.out[member.start:member.end]...), ',')
	}
	copy(c.out[start:], c.scratch) // the last comma does not fit, and is dropped
}
