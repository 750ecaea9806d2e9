package web

import (
	"strings"

	"github.com/a-h/templ"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/highlight"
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
	Panel       templ.Component // above the arguments
	Next        *action.Action  // another pending action, if there is one
	Problem     string          // why the form that led here was refused
}

// Change is how one part of a revision differs from an earlier one: a unified diff, or else a note.
type Change struct {
	Label string
	Diff  string
	Note  string
}

// longHeading is the length from which a line no longer reads as a heading.
const longHeading = 100

// Heading names an action on its own pages. A tool without a summary has its arguments as its line, and long ones
// read better where the page lays them out.
func Heading(a *action.Action) string {
	line := a.Revision.Summary
	if line == "" || len(line) > longHeading && strings.HasPrefix(line, a.Tool+"(") {
		return a.Tool + ", asked for by " + a.Agent
	}
	return line
}

// underHeading returns the action as its flags should see it: a line that is not shown needs no warning that it is cut.
func underHeading(a *action.Action) *action.Action {
	shown := *a
	shown.Revision.SummaryCut = a.Revision.SummaryCut && Heading(a) == a.Revision.Summary
	return &shown
}

// PreviewText is a preview's text, laid out for reading.
func PreviewText(preview *action.Preview) string {
	switch {
	case preview == nil:
		return ""
	case preview.Kind == action.PreviewJSON && len(preview.Text) <= shownWhole.bytes:
		return string(exactjson.Indent([]byte(preview.Text)))
	default:
		return preview.Text
	}
}

// PreviewListing is a preview in its language. A caller does not say which that is.
func PreviewListing(preview *action.Preview) Listing {
	text := strings.TrimSuffix(PreviewText(preview), "\n")
	if preview != nil && preview.Kind == action.PreviewDiff {
		return Listing{Text: text, Language: highlight.Diff}
	}
	return GuessListing("", text)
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

// PlanListing is what leaves the gate. A plan is no diff, whatever its body holds.
func PlanListing(a *action.Action) Listing {
	l := GuessListing("", a.Revision.Plan)
	if l.isDiff() {
		l.Language = highlight.Plain
	}
	return l
}

func mayRunAgain(a *action.Action) bool {
	return a.State == action.Failed && a.NotApplied && a.HasArgs() && a.Whole == nil && !stoppedChangeset(a)
}

// withheld says why the page lacks controls that another person would get, or "" if it lacks none.
func withheld(a *action.Action, who action.Principal) string {
	switch {
	case a.State == action.Pending && a.IsStep():
		return "It is decided together with the other steps of its changeset."
	case a.State == action.Pending && who.Reviews() && a.Whole != nil:
		return barred(a, who)
	case a.State == action.Pending && who.Reviews():
		accept, edit := barred(a, who), whyNot(a, who, action.OpEdit)
		if edit == accept {
			return accept
		}
		return joinSome(" ", accept, edit)
	case a.State == action.Pending:
		return whyNot(a, who, action.OpAccept)
	case mayRunAgain(a):
		return whyNot(a, who, action.OpResolve)
	default:
		return ""
	}
}

// erasedWords claims no more than is so: an action may have been given a note since it was erased.
func erasedWords(a *action.Action) string {
	erased := "arguments, target, preview, plan, output, reason, metadata and notes"
	if a.Erasable() {
		erased = "arguments, preview, plan and output"
	}
	return "Its " + erased + " were erased. The key still answers whether it happened."
}
