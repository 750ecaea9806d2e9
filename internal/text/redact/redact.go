// Package redact owns the masking of text that is about to be stored or shown: of values that are known to be secret,
// and of those that are plainly credentials.
package redact

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/exactjson"
)

const (
	// Mask stands for a secret. It is MinBytes long, so masking a whole value never makes an output longer.
	Mask = "[masked]"
	// MinBytes is the shortest value that is looked for in an output, unless it is known to be a password.
	// Shorter ones match too much by chance, and are often settings, such as a port.
	MinBytes = 8
	// MinPasswordBytes is the shortest password that is looked for inside a word. A shorter one must be a word of its own.
	MinPasswordBytes = 4
	// minEncoded is the shortest piece of base64 that is looked for.
	minEncoded = 6
	// minPiece is the shortest part of a value that is masked beside a cut.
	minPiece = 3
	// maxPiece bounds the search beside a cut.
	maxPiece = 16 << 10
	// escapeDepth covers a URL inside JSON, or JSON inside JSON.
	escapeDepth = 2
)

// Masker hides a set of values. It is safe for concurrent use.
type Masker struct {
	values []string
	forms  [][]byte // the spellings of the values that are long enough to look for
	words  []string // the passwords that are shorter than MinPasswordBytes, sorted
}

// New returns a Masker for these secrets, and for the credentials inside them, such as the password of a URL.
func New(values ...string) *Masker {
	m := &Masker{values: distinct(values)}
	for _, value := range m.values {
		if len(value) >= MinBytes {
			m.learn(value)
			m.learn(credentialParts(value)...)
		}
	}
	return m
}

// With returns a Masker that also hides these passwords, however short.
func (m *Masker) With(passwords ...string) *Masker {
	if len(passwords) == 0 {
		return m
	}
	more := &Masker{values: m.values, forms: slices.Clip(m.forms), words: slices.Clone(m.words)}
	more.learn(passwords...)
	for _, password := range passwords {
		more.learn(credentialParts(password)...)
	}
	return more
}

func (m *Masker) learn(values ...string) {
	for _, value := range distinct(values) {
		switch {
		case len(value) >= MinPasswordBytes:
			for _, form := range spellings(value) {
				m.forms = append(m.forms, []byte(form))
			}
		case strings.TrimSpace(value) != "":
			m.words = append(m.words, value)
		}
	}
	slices.Sort(m.words)
}

func spellings(value string) []string {
	quoted := exactjson.Quote(value)
	forms := []string{
		value, strings.ReplaceAll(value, " ", "+"), url.QueryEscape(value), url.PathEscape(value), string(quoted[1 : len(quoted)-1]),
	}
	if trimmed := strings.TrimSpace(value); len(trimmed) >= MinBytes {
		forms = append(forms, trimmed)
	}
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		// Inside longer data, such as a Basic credential, a value starts at any of three offsets, and the
		// characters at its two ends depend on its neighbours.
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
			start := (offset*8 + 5) / 6
			for _, form := range []string{encoded[start:], encoded[start : (offset+len(value))*8/6]} {
				if len(form) >= minEncoded {
					forms = append(forms, form)
				}
			}
		}
	}
	return distinct(forms)
}

// distinct returns a sorted copy without repeats.
func distinct(values []string) []string {
	values = slices.Clone(values)
	slices.Sort(values)
	return slices.Compact(values)
}

// Bytes masks the values in an output: plain, in base64, or behind JSON, URL or HTML escapes.
// cuts are the offsets at which bytes were left out; a value that a cut has split is masked on both sides of it.
// The output itself is not changed.
func (m *Masker) Bytes(output []byte, cuts ...int) []byte {
	if m.hidesNothing() {
		return output
	}
	spans := search(output, newMatcher(m.forms, m.words), escapeDepth)
	for _, cut := range cuts {
		if cut >= 0 && cut <= len(output) {
			spans = append(spans, m.pieces(output, cut)...)
		}
	}
	return cover(output, spans)
}

// String is Bytes for text that was not cut.
func (m *Masker) String(output string) string {
	if m.hidesNothing() {
		return output
	}
	return string(m.Bytes([]byte(output)))
}

func (m *Masker) hidesNothing() bool { return len(m.forms)+len(m.words) == 0 }

// Strict masks values of any length. It is for error messages, where a chance match costs little.
func (m *Masker) Strict(message string) string {
	forms := slices.Clone(m.forms)
	for _, value := range m.values {
		if value != "" && len(value) < MinBytes {
			forms = append(forms, []byte(value))
		}
	}
	return cover(message, search([]byte(message), newMatcher(forms, m.words), escapeDepth))
}

type span struct{ start, end int }

// pieces finds the start of a value just before a cut, and the end of one just after it.
func (m *Masker) pieces(output []byte, cut int) []span {
	var spans []span
	for _, form := range m.forms {
		for size := min(len(form)-1, maxPiece); size >= minPiece; size-- {
			if bytes.HasSuffix(output[:cut], form[:size]) {
				spans = append(spans, span{cut - size, cut})
			}
			if bytes.HasPrefix(output[cut:], form[len(form)-size:]) {
				spans = append(spans, span{cut, cut + size})
			}
		}
	}
	return spans
}

// search looks in text, and in what text reads as once its escapes are undone.
func search(text []byte, values *matcher, depth int) []span {
	spans := values.find(text)
	if depth == 0 {
		return spans
	}
	for _, scheme := range schemes {
		if plain := scheme.undo(text); len(plain) < len(text) {
			spans = append(spans, scheme.locate(text, merge(search(plain, values, depth-1)))...)
		}
	}
	return spans
}

// merge sorts spans and joins those that overlap.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:0]
	for _, next := range spans {
		if last := len(merged) - 1; last >= 0 && next.start < merged[last].end {
			merged[last].end = max(merged[last].end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func cover[T string | []byte](text T, spans []span) T {
	if len(spans) == 0 {
		return text
	}
	out, done := make([]byte, 0, len(text)), 0
	for _, hidden := range merge(spans) {
		out = append(append(out, text[done:hidden.start]...), Mask...)
		done = hidden.end
	}
	return T(append(out, text[done:]...))
}
