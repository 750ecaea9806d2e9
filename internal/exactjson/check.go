// Package exactjson owns what counts as valid and as equal JSON. Numbers keep their exact decimal value: none
// passes through a float.
package exactjson

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The limits.
const (
	MaxDepth    = 64
	MaxExponent = 1000
	// MaxDigits closes the way around MaxExponent of writing the zeros out. Schema validation takes time
	// quadratic in a number's length.
	MaxDigits = 10000
)

// The kinds of refusal, for errors.Is.
var (
	ErrInvalid  = errors.New("invalid JSON")
	ErrTooDeep  = errors.New("JSON is nested too deeply")
	ErrExponent = errors.New("number out of range")
)

// Check refuses anything but one JSON value within the limits, with unique keys and valid Unicode.
func Check(data []byte) error {
	r := NewReader(data)
	for r.checkedToken() != nil {
	}
	return r.Close()
}

// checkedToken is Token, for which passing a limit is a fault too.
func (r *Reader) checkedToken() []byte {
	token := r.Token()
	if token != nil && r.Depth() > MaxDepth {
		r.err = fmt.Errorf("%w%s: at most %d levels are accepted", ErrTooDeep, at(r.Pointer()), MaxDepth)
		return nil
	}
	if Kind(token) == Number {
		if problem := splitNumber(token).problem(); problem != "" {
			r.err = fmt.Errorf("%w%s: %s; send it as a string", ErrExponent, at(r.Pointer()), problem)
			return nil
		}
	}
	return token
}

func invalid(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case ok && errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("%w: duplicate key%s; give each key once", ErrInvalid, at(syntax.JSONPointer))
	case ok:
		return fmt.Errorf("%w%s (byte %d): %s", ErrInvalid, at(syntax.JSONPointer), syntax.ByteOffset, syntax.Err.Error())
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%w: the text is empty", ErrInvalid)
	default:
		return fmt.Errorf("%w: %s", ErrInvalid, err.Error())
	}
}

// at names a place for a message. Keys are the sender's text, so they are quoted and cut short.
func at(pointer jsontext.Pointer) string {
	if pointer == "" {
		return ""
	}
	return fmt.Sprintf(" at %.120q", dotted(pointer))
}

func dotted(pointer jsontext.Pointer) string {
	return strings.Join(slices.Collect(pointer.Tokens()), ".")
}
