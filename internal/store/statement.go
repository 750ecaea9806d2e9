package store

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// statement builds SQL from fixed text and numbered parameters. Values never enter the text.
type statement struct {
	text strings.Builder
	args []any
}

// add appends sql, in which each ? stands for the next of args.
func (s *statement) add(sql string, args ...any) {
	for _, arg := range args {
		before, after, _ := strings.Cut(sql, "?")
		s.args = append(s.args, arg)
		s.text.WriteString(before)
		s.text.WriteByte('$')
		s.text.WriteString(strconv.Itoa(len(s.args)))
		sql = after
	}
	s.text.WriteString(sql)
}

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

func nullTime(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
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
