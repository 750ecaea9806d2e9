package web

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/a-h/templ"

	"github.com/yesonce/yesonce/internal/text/highlight"
)

// Listing is text from outside that is read line by line: a script, a statement, a diff or a log.
type Listing struct {
	Text     string
	Language highlight.Language
}

// GuessListing finds the language of text, which is the value of an argument with this name, or has none.
func GuessListing(name, text string) Listing { return Listing{text, highlight.Guess(name, text)} }

// NeedsBlock reports whether the text is code or has several lines, and so cannot stand beside its label.
func (l Listing) NeedsBlock() bool {
	return l.Language != highlight.Plain || strings.Contains(l.Text, "\n")
}

func (l Listing) isDiff() bool { return l.Language == highlight.Diff || l.Language == highlight.Hunks }

// measure says how long the text is, and for a diff how much it changes.
func (l Listing) measure() string {
	var lines, added, removed int
	for line := range highlight.Lines(l.Text, l.Language) {
		lines++
		switch line.Role {
		case highlight.Added:
			added++
		case highlight.Removed:
			removed++
		}
	}
	if l.isDiff() {
		return Plural(added, "line") + " added, " + Number(removed) + " removed"
	}
	return Plural(lines, "line")
}

// rows shows the lines of a range of the text. Together they hold its characters and nothing else: the style sheet
// draws the numbers, which tell a new line from one that wrapped.
func (l Listing) rows(shown byteRange) templ.Component {
	var tokens []highlight.Token
	if shown.from == 0 && shown.to == len(l.Text) {
		tokens = highlight.Tokens(l.Text, l.Language)
	}
	var html strings.Builder
	for line := range highlight.Lines(l.Text, l.Language) {
		if line.Start >= shown.to {
			break
		}
		if line.End > shown.from {
			l.writeRow(&html, line, byteRange{max(line.Start, shown.from), min(line.End, shown.to)}, tokens)
		}
	}
	return templ.Raw(html.String())
}

func (l Listing) writeRow(html *strings.Builder, line highlight.Line, shown byteRange, tokens []highlight.Token) {
	switch {
	case !l.isDiff():
		fmt.Fprintf(html, `<div data-number="%d">`, line.Number)
	case line.Role.Signed() && shown.from == line.Start:
		// The sign is set apart, so that the removal of 42 does not read as minus 42.
		fmt.Fprintf(html, `<div data-line="%s"><span>%c</span>`, line.Role, l.Text[line.Start])
		shown.from++
	default:
		fmt.Fprintf(html, `<div data-line="%s">`, line.Role)
	}
	html.WriteString(`<bdi dir="ltr">`)
	for from, to := shown.from, shown.to; from < shown.to; from, to = to, shown.to {
		token := highlight.Ordinary
		if tokens != nil {
			for token, to = tokens[from], from; to < shown.to && tokens[to] == token; {
				to++
			}
		}
		if token != highlight.Ordinary {
			fmt.Fprintf(html, `<span class="%s">`, token)
		}
		l.writeRun(html, l.Text[from:to], tokens != nil)
		if token != highlight.Ordinary {
			html.WriteString(`</span>`)
		}
	}
	html.WriteString(`</bdi></div>`)
}

// option finds a command's options, if they are short enough for a phone's line.
var option = regexp.MustCompile(`\B--?\w[\w-]{0,24}`)

// writeRun keeps each option on one line: broken after its dashes, "--force" would read as "-- force".
func (l Listing) writeRun(html *strings.Builder, text string, parsed bool) {
	written := 0
	if parsed && l.Language == highlight.Shell {
		for _, found := range option.FindAllStringIndex(text, -1) {
			html.WriteString(marked(text[written:found[0]], true))
			html.WriteString(`<span class="option">` + templ.EscapeString(text[found[0]:found[1]]) + `</span>`)
			written = found[1]
		}
	}
	html.WriteString(marked(text[written:], true))
}
