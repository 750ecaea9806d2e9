// Package export owns the marked block of rules in a file such as AGENTS.md. It changes no byte outside the block.
package export

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/yesonce/yesonce/api"
)

const (
	beginMarker = "<!-- yesonce:rules:begin -->"
	endMarker   = "<!-- yesonce:rules:end -->"
	notice      = "<!-- Written by `yesonce rules export`, which overwrites every change between these markers. -->"
	byteOrder   = "\ufeff"
)

var (
	// markerLine also takes a marker that a formatter has respaced.
	markerLine = regexp.MustCompile(`^ {0,3}<!--\s*yesonce:rules:(begin|end)\s*-->\s*$`)
	fenceLine  = regexp.MustCompile("^ {0,3}(```+|~~~+)(.*)")
	lineEnd    = regexp.MustCompile(`\r\n?|\n`)
	oneLine    = regexp.MustCompile(`[^\r\n]*(?:\r\n?|\n)|[^\r\n]+`)
)

// Into returns the file with its block holding these rules. A file that has no block gets one at its end.
func Into(file []byte, rules []api.Rule) ([]byte, error) {
	if bytes.IndexByte(file, 0) >= 0 || bytes.HasPrefix(file, []byte{0xff, 0xfe}) || bytes.HasPrefix(file, []byte{0xfe, 0xff}) {
		return nil, errors.New("it is UTF-16, or holds a NUL byte; save it as UTF-8 text")
	}
	text := string(file)
	start, end, err := findBlock(text)
	if err != nil {
		return nil, err
	}
	if start >= 0 {
		eol := lineEnd.FindString(text[start-2 : start]) // that of the marker's own line
		return []byte(text[:start] + withEnds(render(rules), eol) + text[end:]), nil
	}
	eol := "\n"
	if first := lineEnd.FindString(text); first != "" {
		eol = first
	}
	for strings.TrimPrefix(text, byteOrder) != "" && !strings.HasSuffix(lineEnd.ReplaceAllString(text[max(len(text)-4, 0):], "\n"), "\n\n") {
		text += eol
	}
	return []byte(text + withEnds(beginMarker+"\n"+render(rules)+endMarker+"\n", eol)), nil
}

func withEnds(text, eol string) string { return lineEnd.ReplaceAllLiteralString(text, eol) }

// findBlock returns the offsets of what lies between the markers' lines, or -1 if there are none.
func findBlock(text string) (start, end int, err error) {
	offset := len(text) - len(strings.TrimPrefix(text, byteOrder))
	lines := oneLine.FindAllString(text[offset:], -1)
	start, end = -1, -1
	quotedUntil := -1
	for i, line := range lines {
		inside := start >= 0 && end < 0
		switch marker := markerLine.FindStringSubmatch(line); {
		case i <= quotedUntil:
		case marker == nil && !inside:
			quotedUntil = i + fenceLength(lines[i:])
		case marker == nil:
		case marker[1] == "begin" && start < 0:
			start = offset + len(line)
		case marker[1] == "end" && inside:
			end = offset
		default:
			return 0, 0, fmt.Errorf("line %d has a marker that is out of place; keep one %s and, below it, one %s", i+1, beginMarker, endMarker)
		}
		offset += len(line)
	}
	if start >= 0 && end < 0 {
		return 0, 0, fmt.Errorf("its block never ends; put %s after it", endMarker)
	}
	return start, end, nil
}

// fenceLength counts the lines up to the one that closes the code block which the first opens. It is 0 if there is none.
func fenceLength(lines []string) int {
	opening := fenceLine.FindStringSubmatch(lines[0])
	for i := 1; opening != nil && i < len(lines); i++ {
		if closing := fenceLine.FindStringSubmatch(lines[i]); closing != nil && strings.HasPrefix(closing[1], opening[1]) && strings.TrimSpace(closing[2]) == "" {
			return i
		}
	}
	return 0
}

func render(rules []api.Rule) string {
	var text strings.Builder
	text.WriteString("\n## Rules\n\n")
	if len(rules) == 0 {
		text.WriteString("There are none yet.\n\n")
	}
	for _, r := range rules {
		fmt.Fprintf(&text, "### %s\n\n", flat(r.Title))
		if r.Trigger != "" {
			fmt.Fprintf(&text, "- Trigger: %s\n", flat(r.Trigger))
		}
		if r.Project != "" {
			fmt.Fprintf(&text, "- Only in the project: %s\n", flat(r.Project))
		}
		fmt.Fprintf(&text, "- Id: %s\n\n", flat(r.ID))
		if r.Body != "" {
			text.WriteString(closeFences(r.Body) + "\n\n")
		}
	}
	// No rule can end the block, or make the file look like something other than text.
	return notice + "\n" + strings.NewReplacer("yesonce:rules:", "yesonce-rules-", "\x00", "\ufffd").Replace(text.String())
}

func flat(text string) string { return lineEnd.ReplaceAllString(text, " ") }

// closeFences keeps a code block that a rule leaves open from swallowing the rest of the file.
func closeFences(body string) string {
	lines := oneLine.FindAllString(body, -1)
	for i := 0; i < len(lines); i++ {
		opening := fenceLine.FindStringSubmatch(lines[i])
		if opening == nil || opening[1][0] == '`' && strings.Contains(opening[2], "`") {
			continue
		}
		length := fenceLength(lines[i:])
		if length == 0 {
			return body + "\n" + opening[1]
		}
		i += length
	}
	return body
}
