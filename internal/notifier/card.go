package notifier

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/server/wire"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/text/visible"
	"github.com/yesonce/yesonce/web"
)

// Lengths on a card. The action's page has the rest.
const (
	maxQuoteBytes  = 1500
	maxQuoteLines  = 24
	maxListedBytes = 160
)

// card is what people are shown, on any kind of channel. Only Heading and Link are free of agents' words.
// Hidden characters have been made visible everywhere.
type card struct {
	Heading  string
	Line     string
	Cautions []string
	Status   string
	Quotes   []quote
	Facts    []string
	Items    []item // of a summary
	Link     item

	total int // the actions that a summary stands for
	// decide is set when the line is whole and the action waits for a decision.
	decide *action.Action
}

// quote is text from an agent or a target, under a label that says whose it is.
type quote struct {
	Label, Text string
	Code        bool
}

type item struct{ Text, URL string }

// actionCard shows an action, or a changeset's line.
func actionCard(a *action.Action, reminder bool, publicURL string) card {
	c := card{
		Heading: visible.Line(heading(a, reminder)),
		Line:    visible.Line(lineOf(&a.Revision)),
		Facts:   facts(a),
		Link:    item{"Open in Yesonce", wire.ActionURL(publicURL, a.ID)},
	}
	if a.Whole != nil {
		c.Status = a.Whole.Progress()
	}
	switch {
	case a.State == action.Pending:
		c.Status = cmp.Or(c.Status, "Nothing has run yet.") + " " + visible.Line(web.Waiting(a))
		c.Facts = append(c.Facts, "Expires: "+web.Stamp(a.ExpiresAt))
		c.quoteRequest(a)
		if !a.Revision.SummaryCut {
			c.decide = a
		}
	case a.State == action.Uncertain && a.Whole == nil:
		c.Status = "It was sent, and may have taken effect. Look at the target, then say whether it did."
	case a.State == action.Rejected:
		c.addQuote("Reason", a.Ending.Reason, false)
		return c
	default:
		return c
	}
	for _, caution := range web.Cautions(a) {
		c.Cautions = append(c.Cautions, visible.Line(caution))
	}
	return c
}

func facts(a *action.Action) []string {
	all := []string{"Agent: " + visible.Line(a.Agent)}
	if a.Whole == nil {
		all = append(all, "Tool: "+visible.Line(a.Tool))
	}
	if a.Team != action.NoTeam {
		all = append(all, "Team: "+a.Team)
	}
	if a.Revision.Effect.Source == action.FromCaller {
		all = append(all, "Effect and target: from the agent's machine")
	}
	if target := a.Revision.ShownTarget(); target != "" {
		all = append(all, "Target: "+web.Clip(visible.Line(target), maxListedBytes))
	}
	for _, d := range a.Decisions {
		if d.Grant != "" {
			all = append(all, "Grant: made by "+visible.Line(d.By)+" with the accept")
		}
	}
	return all
}

// quoteRequest adds what a yes would be given for.
func (c *card) quoteRequest(a *action.Action) {
	c.addQuote("Why, in the agent's words", a.Reason, false)
	if a.Whole != nil {
		var steps strings.Builder
		for _, step := range a.Whole.Unsent() {
			fmt.Fprintf(&steps, "%d. %s\n", step.Step, lineOf(&step.Revision))
		}
		c.addQuote("Steps, in order", steps.String(), false)
		return
	}
	r := &a.Revision
	c.addQuote("What it does, in the agent's words", r.AgentSummary, false)
	c.addQuote("Arguments", indented(r.ShownArgs()), true)
	if r.Preview != nil && !r.Preview.Failed() {
		c.addQuote(previewLabel(r.Preview), r.Preview.Text, true)
	}
}

// lineOf puts what the write will do before what was asked for.
func lineOf(r *action.Revision) string {
	if r.Effect.Sentence == "" {
		return r.Summary
	}
	return r.Effect.Sentence + " · " + r.Summary
}

func heading(a *action.Action, reminder bool) string {
	switch {
	case a.State == action.Uncertain:
		return "Did this happen?"
	case a.State != action.Pending:
		return web.Outcome(a, action.Principal{}).Text
	case reminder:
		return "Expires " + web.FromNow(a.ExpiresAt, a.Now)
	case a.Revision.Number > 1 && a.Revision.Cause != action.CauseSubmitted:
		return "Needs a new decision"
	}
	return "Needs a decision"
}

func previewLabel(p *action.Preview) string {
	if p.Source == action.FromCaller {
		return "Preview, from the agent"
	}
	return "Preview, from the target"
}

func indented(args []byte) string {
	if string(args) == "{}" {
		return ""
	}
	if len(args) > 16*maxQuoteBytes { // most of it will be cut
		return string(args)
	}
	return string(exactjson.Indent(args))
}

func (c *card) addQuote(label, text string, code bool) {
	if text = strings.Trim(text, "\n"); text == "" {
		return
	}
	text = visible.Block(web.Clip(text, 2*maxQuoteBytes))
	if lines := strings.SplitN(text, "\n", maxQuoteLines+1); len(lines) > maxQuoteLines {
		text = strings.Join(lines[:maxQuoteLines], "\n") + "\n… (cut)"
	}
	c.Quotes = append(c.Quotes, quote{label, web.Clip(text, maxQuoteBytes), code})
}

// supersededCard takes the place of one that showed an earlier revision.
func supersededCard(a *action.Action, publicURL string) card {
	now := cmp.Or(web.Outcome(a, action.Principal{}).Text, "Needs a new decision")
	return card{
		Heading: "Out of date",
		Status:  visible.Line(fmt.Sprintf("This action has changed since this message. Revision %d: %s.", a.ShownRevision(), now)),
		Link:    item{"Open in Yesonce", wire.ActionURL(publicURL, a.ID)},
	}
}

// summaryCard stands for all the notices, and lists some of their actions.
func summaryCard(notices []store.Notice, listed []*action.Action, publicURL string) card {
	c := card{
		Heading: web.Number(len(notices)) + " actions need a person",
		Link:    item{"Open the inbox", publicURL + "/"},
		total:   len(notices),
	}
	var uncertain, expiring int
	for _, n := range notices {
		if n.State == action.Uncertain {
			uncertain++
		} else if n.Kind == store.NoticeReminder {
			expiring++
		}
	}
	if uncertain > 0 {
		c.Cautions = append(c.Cautions, web.Plural(uncertain, "action")+" may have taken effect")
	}
	if expiring > 0 {
		c.Cautions = append(c.Cautions, web.Plural(expiring, "action")+" will expire soon")
	}
	for _, a := range listed {
		line := a.Agent + ": " + lineOf(&a.Revision)
		if a.State == action.Uncertain {
			line = "Uncertain · " + line
		}
		c.Items = append(c.Items, item{web.Clip(visible.Line(line), maxListedBytes), wire.ActionURL(publicURL, a.ID)})
	}
	if rest := len(notices) - len(listed); rest > 0 {
		c.Facts = []string{"And " + web.Number(rest) + " more"}
	}
	return c
}
