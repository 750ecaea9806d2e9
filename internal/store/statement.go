package store

import (
	"encoding/json"
	"strconv"
	"strings"
)

// statement builds SQL from fixed text and numbered parameters. Values never enter the text.
type statement struct {
	text strings.Builder
	args []any
}

// add appends sql, in which each ? stands for the next of args. For a column it stands for the element at position n.
func (s *statement) add(sql string, args ...any) {
	for _, arg := range args {
		before, after, _ := strings.Cut(sql, "?")
		s.text.WriteString(before)
		if c, ok := arg.(column); ok {
			s.text.WriteString(s.element(c))
		} else {
			s.text.WriteString(s.number(arg))
		}
		sql = after
	}
	s.text.WriteString(sql)
}

func (s *statement) number(arg any) string {
	s.args = append(s.args, arg)
	return "$" + strconv.Itoa(len(s.args))
}

// param returns the text that stands for arg, which may be used more than once.
func (s *statement) param(arg any, sqlType string) string {
	return "(" + s.number(arg) + "::" + sqlType + ")"
}

func (s *statement) element(c column) string { return s.param(c.values, c.arrayType) + "[n]" }

func nullIfZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func zeroIfNull[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}

// encode returns the JSON of one of our own plain structs, or nil, which is stored as null.
func encode[T any](value *T) []byte {
	if value == nil {
		return nil
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		panic("store: " + err.Error())
	}
	return encoded
}

func decode(stored []byte, into any) error {
	if stored == nil {
		return nil
	}
	return json.Unmarshal(stored, into)
}

// plainText makes any string fit a text column.
func plainText(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, " "), "\x00", " ")
}
