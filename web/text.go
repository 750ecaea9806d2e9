package web

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/a-h/templ"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/text/visible"
)

// Line shows text from outside on one line, with its hidden characters marked.
func Line(text string) templ.Component { return isolated(marked(text, false)) }

// Block is Line for text whose line breaks and tabs are kept.
func Block(text string) templ.Component { return isolated(marked(text, true)) }

// marked returns text as HTML.
func marked(text string, keepLines bool) string {
	var html strings.Builder
	for _, segment := range visible.Segments(text, keepLines) {
		if segment.Hidden {
			html.WriteString(`<mark title="A hidden character">` + templ.EscapeString(segment.Text) + `</mark>`)
		} else {
			html.WriteString(templ.EscapeString(segment.Text))
		}
	}
	return html.String()
}

// isolated keeps right-to-left text from reordering the words around it.
func isolated(html string) templ.Component { return templ.Raw(`<bdi dir="ltr">` + html + `</bdi>`) }

// Clip shortens text to about limit bytes, and says so.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:visible.RuneStart(text, limit)] + "… (cut)"
}

func initial(name string) string {
	first, _ := utf8.DecodeRuneInString(name)
	return strings.ToUpper(string(first))
}

var english = message.NewPrinter(language.English)

// Number writes a count with commas between its thousands.
func Number[N int | int64](n N) string { return english.Sprint(n) }

// Count writes how many actions are in the queue, or "999+" if counting stopped.
func Count(n int) string {
	if n >= action.MaxCount {
		return Number(action.MaxCount-1) + "+"
	}
	return Number(n)
}

// Plural writes "1 action" or "3 actions".
func Plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Span writes a length of time in its largest fitting unit.
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	in := func(unit time.Duration, name string) string { return Plural(int64(d.Round(unit)/unit), name) }
	switch {
	case d < time.Millisecond:
		return "under 1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d.Round(time.Second) < time.Minute:
		return in(time.Second, "second")
	case d.Round(time.Minute) < time.Hour:
		return in(time.Minute, "minute")
	case d.Round(time.Hour) < 2*day:
		return in(time.Hour, "hour")
	default:
		return in(day, "day")
	}
}

// FromNow writes "4 minutes ago" or "in 3 days".
func FromNow(at, now time.Time) string {
	switch ahead := at.Sub(now); {
	case ahead >= time.Second:
		return "in " + Span(ahead)
	case ahead > -time.Minute:
		return "just now"
	default:
		return Span(-ahead) + " ago"
	}
}

// Stamp writes a time to the second, in UTC.
func Stamp(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05 UTC") }

// StateTone is the colour of a state.
func StateTone(state action.State) Tone {
	switch state {
	case action.Succeeded:
		return Good
	case action.Pending, action.Approved, action.Running:
		return Info
	case action.Uncertain:
		return Warn
	case action.Failed, action.Rejected:
		return Bad
	default:
		return Plain
	}
}

// ActionPath is the address of an action's page.
func ActionPath(id string) string { return "/actions/" + id }

// Actor names whoever made a change, in words for people.
func Actor(name string) string {
	switch policy, isPolicy := strings.CutPrefix(name, "policy:"); {
	case isPolicy:
		return "policy “" + policy + "”"
	case name == "system:retention":
		return "the retention period"
	case strings.HasPrefix(name, "system:"):
		return "the " + strings.TrimPrefix(name, "system:")
	default:
		return name
	}
}
