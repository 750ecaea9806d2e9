// Package visible owns the showing of other parties' text: whatever could hide, move or repaint part of it
// becomes an escape that a person can see, while ordinary text in any script stays as it is.
package visible

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Segment is a run of text. If Hidden is set, Text holds the escapes that stand for hidden characters.
type Segment struct {
	Text   string
	Hidden bool
}

// Line returns s as one line, with hidden characters and invalid bytes as escapes. Applying it twice changes nothing.
func Line(s string) string { return escaped(s, false) }

// Block is Line for text of several lines: it keeps line feeds and tabs.
func Block(s string) string { return escaped(s, true) }

func escaped(s string, keepLines bool) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	segments := Segments(s, keepLines)
	if len(segments) == 1 {
		return segments[0].Text
	}
	var out strings.Builder
	for _, segment := range segments {
		out.WriteString(segment.Text)
	}
	return out.String()
}

// Segments splits s so that a page can set escapes apart from text that merely looks like one.
func Segments(s string, keepLines bool) []Segment {
	var (
		segments []Segment
		escapes  []byte
		start    int // of the plain run that is not in segments yet
		scan     = scanner{keepLines: keepLines}
	)
	flush := func(end int) {
		if len(escapes) > 0 {
			segments = append(segments, Segment{Text: string(escapes), Hidden: true})
			escapes = escapes[:0]
		}
		if end > start {
			segments = append(segments, Segment{Text: s[start:end]})
		}
	}
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if r == utf8.RuneError && size == 1 {
			r = invalidByte
		}
		if scan.hides(r, s[i+size:]) {
			if i > start {
				flush(i)
			}
			escapes = appendEscape(escapes, r, s[i])
			start = i + size
		}
		i += size
	}
	flush(len(s))
	return segments
}

const invalidByte = -1

func appendEscape(out []byte, r rune, firstByte byte) []byte {
	switch {
	case r == '\n':
		return append(out, `\n`...)
	case r == '\r':
		return append(out, `\r`...)
	case r == '\t':
		return append(out, `\t`...)
	case r <= unicode.MaxASCII:
		return fmt.Appendf(out, `\x%02x`, firstByte)
	case r <= 0xFFFF:
		return fmt.Appendf(out, `\u%04x`, r)
	default:
		return fmt.Appendf(out, `\U%08x`, r)
	}
}

// JSON writes the hidden characters of a JSON text as its own escapes, so that it means the same and hides nothing.
func JSON(document string) string {
	var out strings.Builder
	for _, r := range document {
		if r <= '~' || Line(string(r)) == string(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// RuneStart moves an offset back to the start of its character, so that a cut there splits none.
// In bytes that are no text, it stays where it is.
func RuneStart[T string | []byte](text T, offset int) int {
	for at := offset; at > offset-utf8.UTFMax && at >= 0; at-- {
		if at == len(text) || utf8.RuneStart(text[at]) {
			return at
		}
	}
	return offset
}
