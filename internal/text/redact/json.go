package redact

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/yesonce/yesonce/internal/exactjson"
)

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// CredentialsInJSON is Credentials for the values of a JSON document, whose other bytes it keeps.
// It also returns what it masked. With nothing to mask, masked is nil.
func CredentialsInJSON(document []byte) (masked []byte, values []string) {
	r := jsonReader{tokens: exactjson.NewReader(document, lenient...)}
	r.read(label{})
	_ = r.tokens.Close() // What was found before a fault is still masked.
	found := r.credentials()
	if len(found) == 0 {
		return nil, nil
	}
	done, values := 0, valuesOf(found)
	for len(found) > 0 {
		first := found[0]
		count := slices.IndexFunc(found, func(f finding) bool { return f.token != first.token })
		if count < 0 {
			count = len(found)
		}
		masked = append(append(masked, document[done:first.token.start]...), exactjson.Quote(cover(first.text, spansOf(found[:count])))...)
		done, found = first.token.end, found[count:]
	}
	return append(masked, document[done:]...), values
}

type jsonReader struct {
	finder
	tokens *exactjson.Reader
}

// read reads one value under a label, and returns it if it is a string.
func (r *jsonReader) read(l label) string {
	token := r.tokens.Token()
	switch kind := exactjson.Kind(token); {
	case kind == exactjson.Object:
		r.object()
	case kind == exactjson.Array:
		r.array(l)
	case kind == exactjson.String, kind == exactjson.Number && l.certainty == certain:
		end := r.tokens.Offset()
		r.source = source{exactjson.Text(token), span{end - len(token), end}}
		r.scanUnder(l)
		return r.text
	}
	return ""
}

// scanUnder masks the whole text if its label allows, and otherwise looks inside it.
func (r *jsonReader) scanUnder(l label) {
	if l.certainty != ordinary {
		start := r.afterScheme(0, &l)
		if r.addValue(start, max(start, len(strings.TrimRight(r.text, "\r\n"))), l, l.name != "") {
			return
		}
	}
	r.scan(r.text)
}

func (r *jsonReader) object() {
	var named string // in {"name": "DB_PASSWORD", "value": "…"}
	for r.tokens.More() {
		name := r.tokens.Name()
		if named != "" && strings.EqualFold(name, "value") {
			name = named
		}
		r.command = command{}
		text := r.read(label{certainty: certaintyOf(name), name: name})
		if strings.EqualFold(name, "name") || strings.EqualFold(name, "key") {
			named = text
		}
	}
}

// array reads its strings as the words of one command.
func (r *jsonReader) array(l label) {
	for next := l; r.tokens.More(); {
		text := r.read(next)
		if next = r.command.flagLabel(text); next.certainty == ordinary || skip(text, 0, isWordByte) < len(text) {
			next = l
		}
	}
}
