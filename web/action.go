package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/a-h/templ"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
)

// ActionView is all that an action's page shows.
type ActionView struct {
	Who         action.Principal
	Action      *action.Action
	Description string // the tool's
	Arguments   []Argument
	MoreArgs    int // arguments beyond those listed
	ChangedFrom int // the revision that Changes start from
	Changes     []Change
	Events      []action.Event
	Leading     []templ.Component // above the arguments
	Next        *action.Action    // another pending action, if there is one
	Problem     string            // why the form that led here was refused
}

// Argument is one top-level argument, with what the tool's schema says about it.
type Argument struct {
	Name        string
	Title       string
	Description string
	Kind        exactjson.Type
	Text        string
	Masked      bool
}

// Change is how one part of a revision differs from an earlier one: a unified diff, or else a note.
type Change struct {
	Label string
	Diff  string
	Note  string
}

func (a Argument) label() string { return cmp.Or(a.Title, a.Name, `""`) }

func (a Argument) kindWord() string {
	switch {
	case a.Masked && (a.Kind == exactjson.Object || a.Kind == exactjson.Array):
		return "partly masked"
	case a.Masked:
		return "masked"
	case a.Kind == exactjson.String && a.Text == "":
		return "empty text"
	case a.Kind == exactjson.String:
		return "text"
	case a.Kind == exactjson.Array:
		return "list"
	default:
		return string(a.Kind)
	}
}

// The most of one text that a page holds. The rest is one link away.
const (
	valueBytes   = 8 << 10
	previewBytes = 64 << 10
)

// ends returns the head and tail of text that is longer than limit, and how much lies between them.
func ends(text string, limit int) (head, tail string, leftOut int) {
	if len(text) <= limit {
		return text, "", 0
	}
	head, tail = text[:runeStart(text, limit*3/4)], text[runeStart(text, len(text)-limit/4):]
	return head, tail, len(text) - len(head) - len(tail)
}

type diffLine struct {
	Class string
	Sign  string // set apart, so that the removal of 42 does not read as minus 42
	Text  string
}

func diffLines(diff string) []diffLine {
	texts := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	lines := make([]diffLine, len(texts))
	inHunk := false
	for i, text := range texts {
		lines[i].Text = text
		switch {
		case strings.HasPrefix(text, "@@"):
			lines[i].Class, inHunk = "hunk", true
		case strings.HasPrefix(text, "diff "):
			lines[i].Class, inHunk = "file", false
		// Inside a hunk, "--- x" is the removal of a line that starts with two dashes.
		case !inHunk && (strings.HasPrefix(text, "--- ") || strings.HasPrefix(text, "+++ ")):
			lines[i].Class = "file"
		case strings.HasPrefix(text, "+"):
			lines[i] = diffLine{"added", "+", text[1:]}
		case strings.HasPrefix(text, "-"):
			lines[i] = diffLine{"removed", "-", text[1:]}
		case strings.HasPrefix(text, " "):
			lines[i] = diffLine{"", " ", text[1:]}
		}
	}
	return lines
}

// PreviewText is a preview's text, laid out for reading.
func PreviewText(preview *action.Preview) string {
	switch {
	case preview == nil:
		return ""
	case preview.Kind == action.PreviewJSON && len(preview.Text) <= previewBytes:
		return string(exactjson.Indent([]byte(preview.Text)))
	default:
		return preview.Text
	}
}

func previewSource(a *action.Action) string {
	if a.Revision.Preview.Source == action.FromCaller {
		return "Written by " + a.Agent + ", not checked by the gate"
	}
	return "The target's words, read by the gate"
}

func outputSource(a *action.Action) string {
	if a.Caller {
		return "Reported by " + a.Agent + ", not checked by the gate"
	}
	return "The target's words"
}

func planTitle(a *action.Action) string {
	if a.Dispatch.StartedAt.IsZero() || a.State.Unsent() {
		return "What leaves the gate"
	}
	return "What was sent"
}

// entry is one line of the timeline.
type entry struct {
	Tone  Tone
	Who   string
	Did   string
	Words string // a reason or a note, in that party's words
}

var eventWords = map[action.EventType]Message{
	action.EventDrafted:   {Plain, "drafted it"},
	action.EventSubmitted: {Plain, "submitted it"},
	action.EventAccepted:  {Good, "accepted it"},
	action.EventApproved:  {Good, "allowed it"},
	action.EventRejected:  {Bad, "rejected it"},
	action.EventEdited:    {Info, "edited the arguments"},
	action.EventStale:     {Warn, "found that it had changed, and asked again"},
	action.EventStarted:   {Plain, "started it"},
	action.EventRetrying:  {Warn, "got no final answer, and went on trying"},
	action.EventResent:    {Plain, "sent it again"},
	action.EventChecked:   {Plain, "asked the check, which did not find it"},
	action.EventReported:  {Plain, "reported a late failure"},
	action.EventSucceeded: {Good, "recorded its success"},
	action.EventFailed:    {Bad, "recorded its failure"},
	action.EventUncertain: {Warn, "could not tell whether it happened"},
	action.EventResolved:  {Info, "resolved it"},
	action.EventExpired:   {Plain, "let it expire"},
	action.EventCancelled: {Plain, "cancelled it"},
	action.EventErased:    {Plain, "erased its content"},
	action.EventRefused:   {Warn, "was refused"},
}

func entryFor(event action.Event, a *action.Action) entry {
	var data struct {
		Reason, Note, Happened, Op, Code, Policy string
		Revision                                 int
		MayRetry                                 bool `json:"may_retry"`
		Retry                                    bool
	}
	_ = json.Unmarshal(event.Data, &data) // a field of another type is only left out of the sentence
	words := eventWords[event.Type]
	e := entry{Tone: cmp.Or(words.Tone, Plain), Who: Actor(event.Actor), Did: cmp.Or(words.Text, string(event.Type)), Words: cmp.Or(data.Reason, data.Note)}
	if strings.Contains(event.Actor, ":") {
		e.Who = upperFirst(e.Who)
	}
	switch {
	case event.Type == action.EventAccepted && a.Revision.Number > 1:
		e.Did = fmt.Sprintf("accepted revision %d", data.Revision)
	case event.Type == action.EventApproved && event.Actor != action.PolicyActor(data.Policy):
		e = entry{Tone: Plain, Who: "Approved", Did: "with all the accepts it needs"}
	case event.Type == action.EventRejected && data.MayRetry:
		e.Did = "asked for changes"
	case event.Type == action.EventResolved && data.Happened == string(action.Yes):
		e.Did = "said that it happened"
	case event.Type == action.EventResolved && data.Retry:
		e.Did = "said that it did not happen, and asked for a retry"
	case event.Type == action.EventResolved:
		e.Did = "said that it did not happen"
	case event.Type == action.EventRefused:
		e.Did = "tried to " + cmp.Or(data.Op, "change it") + ", and was refused (" + data.Code + ")"
	}
	return e
}
