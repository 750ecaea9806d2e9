package audit

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// canonical departs from RFC 8785 in one way: an integer keeps all its digits, so none can change unseen.
func canonical(text []byte) ([]byte, error) {
	if plainlyCanonical(text) {
		return text, nil
	}
	value := jsontext.Value(bytes.Clone(text))
	err := value.Canonicalize(jsontext.CanonicalizeRawInts(false))
	return value, err
}

// plainlyCanonical knows the form in which nearly every event is stored: a flat object with sorted names, ASCII strings
// with no escapes, whole numbers and booleans. Canonicalizing those again would double the cost of signing.
func plainlyCanonical(text []byte) bool {
	var previous []byte
	for lead := byte('{'); len(text) > 0 && text[0] == lead; lead = ',' {
		text = text[1:]
		length := plainStringLength(text)
		if length == 0 || length == len(text) || text[length] != ':' {
			return false
		}
		name := text[1 : length-1]
		if bytes.Compare(previous, name) >= 0 {
			return false
		}
		previous, text = name, text[length+1:]
		if length = plainValueLength(text); length == 0 {
			return false
		}
		if text = text[length:]; string(text) == "}" {
			return true
		}
	}
	return false
}

// plainStringLength measures the plain string that text starts with, quotes included. It is 0 if there is none.
func plainStringLength(text []byte) int {
	if len(text) == 0 || text[0] != '"' {
		return 0
	}
	for i, c := range text[1:] {
		if c == '"' {
			return i + 2
		}
		if c < ' ' || c > '~' || c == '\\' {
			break
		}
	}
	return 0
}

func plainValueLength(text []byte) int {
	for _, word := range [...]string{"true", "false", "0"} {
		if bytes.HasPrefix(text, []byte(word)) {
			return len(word)
		}
	}
	digits := 0
	for digits < len(text) && '0' <= text[digits] && text[digits] <= '9' {
		digits++
	}
	return max(digits, plainStringLength(text))
}
