package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
)

// Outcome says in a few words who decided an action and how it stands. It is empty while nobody has decided.
func Outcome(a *action.Action, viewer action.Principal) Message {
	decided, stands := Decider(a, viewer.Name), ""
	switch a.State {
	case action.Pending:
		if decided != "" {
			stands = "more accepts needed"
		}
	case action.Approved:
		stands = "not started"
	case action.Running, action.Succeeded, action.Failed, action.Uncertain, action.Expired:
		stands = string(a.State)
	}
	text := joinSome(" · ", decided, stands)
	return Message{Tone: StateTone(a.State), Text: upperFirst(text)}
}

// Decider says who made the decision that counts, as in "Accepted by ana and you", or "" if nobody has.
func Decider(a *action.Action, viewer string) string {
	name := func(actor string) string {
		if actor == viewer {
			return "you"
		}
		return Actor(actor)
	}
	switch {
	case a.State == action.Rejected && a.Ending.Twin != "":
		return "Rejected before by " + name(a.Ending.By)
	case a.State == action.Rejected && a.Ending.MayRetry:
		return "Changes asked by " + name(a.Ending.By)
	case a.State == action.Rejected:
		return "Rejected by " + name(a.Ending.By)
	case a.State == action.Cancelled:
		return "Cancelled by " + name(a.Ending.By)
	}
	var accepters, resolvers []string
	for _, d := range a.Decisions {
		switch {
		case d.Revision != a.Revision.Number:
		case d.Decision == action.Accept:
			accepters = append(accepters, name(d.By))
		case d.Decision == action.ResolveYes, d.Decision == action.ResolveNo:
			resolvers = append(resolvers, name(d.By))
		}
	}
	accepted := credit("Accepted by ", accepters)
	if accepted == "" && a.Revision.Ruling.Verdict == action.Allow && a.State != action.Draft {
		accepted = "Allowed by " + name(action.PolicyActor(a.Revision.Ruling.Name))
	}
	return upperFirst(joinSome(", ", accepted, credit("resolved by ", resolvers)))
}

func credit(verb string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return verb + strings.Join(names, " and ")
}

func joinSome(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func upperFirst(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// flag is a warning that belongs beside an action's line.
type flag struct {
	Message
	Href string
}

func flags(a *action.Action) []flag {
	var all []flag
	add := func(tone Tone, text, href string) { all = append(all, flag{Message{tone, text}, href}) }
	r, page := a.Revision, ActionPath(a.ID)
	if r.Repeat != nil {
		add(Warn, repeatWords(a), ActionPath(r.Repeat.Of))
	}
	if r.SummaryCut {
		add(Warn, "This line is cut: open it to read the rest", page)
	}
	if r.Preview.Failed() && a.State.Unsent() {
		add(Bad, joinSome(": ", "The preview failed", Clip(r.Preview.Text, 160)), page+"#preview")
	}
	switch r.Cause {
	case action.CauseEdited:
		add(Info, "Edited by "+r.By, page+"#changes")
	case action.CauseStale:
		if !r.Preview.Failed() || slices.Contains(r.Changed, "settings") {
			add(Warn, staleWords(a), page+"#changes")
		}
	case action.CauseRetry:
		add(Info, "Retry asked by "+r.By, page)
	}
	return all
}

func staleWords(a *action.Action) string {
	since := "it was submitted"
	if len(a.Decisions) > 0 {
		since = "the accept"
	}
	return "Its " + cmp.Or(strings.Join(a.Revision.Changed, " and "), "preview") + " changed since " + since
}

func repeatWords(a *action.Action) string {
	repeat := a.Revision.Repeat
	when := FromNow(repeat.At, a.Now)
	switch {
	case a.State.Ended():
		return "Repeat"
	case repeat.Happened == action.Yes:
		return "Repeat: already done " + when
	case repeat.Happened == action.Maybe:
		return "Repeat: may already have happened " + when
	case repeat.Happened == action.No:
		return "Repeat of a request that did not run"
	default:
		return "Repeat: the same request is already in progress"
	}
}

// progress says how far a pending action is from its quorums, or "" when any one accept will do.
func progress(a *action.Action) string {
	if a.State != action.Pending {
		return ""
	}
	var parts, names []string
	for _, quorum := range a.Revision.Ruling.Quorums {
		if quorum.Approvals <= 1 && len(quorum.By) == 0 {
			continue
		}
		counted := 0
		for _, d := range a.Accepts() {
			if len(quorum.By) == 0 || slices.ContainsFunc(quorum.By, func(g string) bool { return slices.Contains(d.Groups, g) }) {
				counted++
			}
		}
		part := fmt.Sprintf("%d of %s", min(counted, quorum.Approvals), Plural(quorum.Approvals, "accept"))
		if len(quorum.By) > 0 {
			part += " from " + strings.Join(quorum.By, " or ")
		}
		parts = append(parts, part)
	}
	for _, d := range a.Accepts() {
		names = append(names, d.By)
	}
	if len(parts) > 0 && len(names) > 0 {
		return strings.Join(parts, ", ") + " (" + strings.Join(names, ", ") + ")"
	}
	return strings.Join(parts, ", ")
}

// barred says why this reviewer cannot accept a pending action, or "" if they can.
func barred(a *action.Action, who action.Principal) string {
	if a.State != action.Pending || !who.Reviews() {
		return ""
	}
	if a.Decided(who.Name, action.Accept) {
		return "You have accepted it; it needs someone else too."
	}
	if bar := a.Bar(who); bar != nil {
		return bar.Detail
	}
	return ""
}

func mayCancel(a *action.Action, who action.Principal) bool {
	return a.State == action.Approved && (who.Role == action.RoleAdmin || who.Reviews() && a.Revision.Ruling.Delay > 0)
}

func whyHeld(a *action.Action) string {
	ruling := a.Revision.Ruling
	return cmp.Or(ruling.Why, "Policy “"+ruling.Name+"” asks for a review.")
}

// Obstacle says why an approved action has not started, or "" if it is about to.
func Obstacle(a *action.Action) string {
	switch {
	case a.State != action.Approved:
		return ""
	case a.Obstacle == action.Delayed:
		return "Starts " + FromNow(a.Dispatch.NotBefore, a.Now) + " unless it is cancelled"
	case a.HeldBecause() != "":
		return upperFirst(Clip(a.HeldBecause(), 300))
	case a.Caller:
		return "Waits for " + a.Agent + " to run it"
	default:
		return ""
	}
}

// Resolvable reports whether a person can be asked "did this happen?".
func Resolvable(a *action.Action) bool { return a.Happened() == action.Maybe }

func happenedWords(a *action.Action) string {
	switch {
	case a.State.Unsent():
		return "Nothing has run yet."
	case a.State == action.Running:
		return "It is running now."
	case a.Happened() == action.Yes:
		return "It happened."
	case a.Happened() == action.Maybe:
		return "It may have taken effect."
	case a.State == action.Failed:
		return "Nothing was applied."
	default:
		return "Nothing ran."
	}
}

func guaranteeWords(guarantee action.Guarantee) string {
	return upperFirst(strings.ReplaceAll(string(guarantee), "_", " "))
}

// quickReasons are the rejections that take one tap.
var quickReasons = []string{"Not needed", "Already done", "Wrong target or amount", "Too risky"}
