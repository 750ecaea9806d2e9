package tool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/lazy"
	"github.com/yesonce/yesonce/internal/text/visible"
	"github.com/yesonce/yesonce/internal/tool/placeholder"
)

// Lengths in a summary, in characters.
const (
	maxSummaryLength = 300
	minValueLength   = 12 // what a value keeps, however little room is left
	maxNameLength    = 40
)

func (t *Tool) summarize(scope *placeholder.Scope) (line string, cut bool, err error) {
	// Without the sender's layout and needless escapes, which could disguise a word. Numbers keep their spelling.
	args := scope.Args
	if bytes.ContainsAny(args, " \t\r\n\\") {
		if args, err = jsontext.AppendFormat(nil, args); err != nil {
			return "", false, err
		}
	}
	template := t.summary
	if t.targetedSummary != nil {
		if target, err := t.targetOf(scope); err == nil && target != "" {
			template = t.targetedSummary
		}
	}
	if template != nil {
		line, cut, err = fillSummary(template, scope.With(args))
		if err != nil || line != "" {
			return line, cut, err
		}
	}
	if t.profile != nil {
		if line, cut, err = t.profileSummary(scope.With(args)); err != nil || line != "" {
			return line, cut, err
		}
	}
	line, cut = defaultSummary(t.Name, args)
	return line, cut, nil
}

// fillSummary shortens the longest values, so that the words and the values after them still show.
func fillSummary(template *placeholder.Template, scope *placeholder.Scope) (line string, cut bool, err error) {
	if line, err = template.Escaped(scope, head); utf8.RuneCountInString(line) > maxSummaryLength {
		var values []string
		words, _ := template.Escaped(scope, func(value string) string { // It has just been filled.
			values = append(values, head(value))
			return ""
		})
		share := fairShare(values, maxSummaryLength-utf8.RuneCountInString(words))
		line, err = template.Escaped(scope, func(value string) string { return shorten(head(value), share, &cut) })
	}
	return shorten(strings.TrimSpace(visible.Line(line)), 2*maxSummaryLength, &cut), cut, err
}

// defaultSummary reads like refund(charge: ch_1, cents: 4200).
func defaultSummary(tool string, args []byte) (line string, cut bool) {
	members, _ := exactjson.Members(args)
	room := maxSummaryLength - utf8.RuneCountInString(tool)
	var names, values []string
	reserved := 0
	for _, m := range members {
		var nameCut bool
		name, value := shorten(head(word(m.Name)), maxNameLength, &nameCut)+": ", head(showValue(m))
		label := utf8.RuneCountInString(name) + len(", ")
		least := min(utf8.RuneCountInString(value), minValueLength)
		if label+reserved+least > room {
			break
		}
		names, values = append(names, name), append(values, value)
		room, reserved, cut = room-label, reserved+least, cut || nameCut
	}
	share := fairShare(values, room)
	for i, value := range values {
		values[i] = names[i] + shorten(value, share, &cut)
	}
	if left := len(members) - len(values); left > 0 {
		values, cut = append(values, fmt.Sprintf("… and %d more", left)), true
	}
	return tool + "(" + strings.Join(values, ", ") + ")", cut
}

func showValue(m exactjson.Member) string {
	if exactjson.Kind(m.Value) == exactjson.String {
		text := exactjson.Text(m.Value)
		if json.Valid([]byte(text)) {
			return quote(text) // "10" is not 10.
		}
		return word(text)
	}
	var argv []string
	if (m.Name == "argv" || m.Name == "command") && json.Unmarshal(m.Value, &argv) == nil && len(argv) > 0 {
		argv = argv[:min(len(argv), maxSummaryLength)]
		for i, element := range argv {
			argv[i] = word(element)
		}
		return strings.Join(argv, " ")
	}
	return string(m.Value)
}

var plainWord = lazy.Regexp(`^[\pL\pN_@%+=:./~#-]+$`)

// word quotes text that could pass for more than one word, or for another argument.
func word(text string) string {
	if text = prefix(text, maxSummaryLength+1); plainWord().MatchString(text) && !strings.HasSuffix(text, ":") {
		return text
	}
	return quote(text)
}

func quote(text string) string {
	switch {
	case !strings.ContainsAny(text, `"\`):
		return `"` + text + `"`
	case !strings.Contains(text, `'`):
		return `'` + text + `'`
	default:
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
	}
}

// head is as much of a value as any summary can need, made visible.
func head(value string) string { return visible.Line(prefix(value, maxSummaryLength+1)) }

func prefix(text string, characters int) string {
	for offset := range text {
		if characters--; characters < 0 {
			return text[:offset]
		}
	}
	return text
}

// shorten sets cut if it had to.
func shorten(text string, length int, cut *bool) string {
	if prefix(text, length) == text {
		return text
	}
	*cut = true
	return prefix(text, length-1) + "…"
}

// fairShare is the most that each value may take of room, once the short ones have what they need.
func fairShare(values []string, room int) int {
	lengths := make([]int, len(values))
	for i, value := range values {
		lengths[i] = utf8.RuneCountInString(value)
	}
	slices.Sort(lengths)
	for i, length := range lengths {
		if share := room / (len(lengths) - i); length > share {
			return max(share, minValueLength)
		}
		room -= length
	}
	return maxSummaryLength
}
