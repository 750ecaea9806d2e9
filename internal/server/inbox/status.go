package inbox

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/web"
)

// report answers the script: how each action stands now, and a sentence about the whole.
type report struct {
	web.Message
	Statuses map[string]status `json:"statuses"`
}

// status says what became of an action that is still on a page.
type status struct {
	web.Message
	State    action.State `json:"state"`
	Digest   string       `json:"digest"`
	Ended    bool         `json:"ended"`
	Edited   bool         `json:"edited"`
	Change   string       `json:"change"`   // why its digest is a new one
	Recorded bool         `json:"recorded"` // the decision that this answers was recorded
}

func statusOf(a *action.Action, who action.Principal) status {
	return status{
		Message: web.Outcome(a, who), State: a.State, Digest: a.Revision.Digest,
		Ended: a.State.Ended(), Edited: a.Edited(), Change: lastChange(a, who),
	}
}

func recordedStatus(a *action.Action, who action.Principal) status {
	s := statusOf(a, who)
	s.Recorded = true
	return s
}

// lastChange says in a few words why an action has a new revision.
func lastChange(a *action.Action, who action.Principal) string {
	by := a.Revision.By
	if by == who.Name {
		by = "you"
	}
	switch {
	case a.Revision.Cause == action.CauseEdited:
		return "Edited by " + by
	case hasVoidAccept(a, who):
		return "It changed, so your accept is void"
	case doneByTwin(a):
		return "Not run again: already done"
	case a.Revision.Cause == action.CauseRetry:
		return "Retry asked by " + by
	default:
		return "Changed since it was shown"
	}
}

func hasVoidAccept(a *action.Action, who action.Principal) bool {
	return a.State == action.Pending && slices.ContainsFunc(a.VoidAccepts(), func(d action.Decision) bool { return d.By == who.Name })
}

// doneByTwin reports whether a retry is back in the inbox because its twin has succeeded since.
func doneByTwin(a *action.Action) bool {
	r := a.Revision
	return a.State == action.Pending && r.Cause == action.CauseRetry && r.Repeat != nil && r.Repeat.Happened == action.Yes && len(a.Accepts()) == 0
}

// confirmation says how an action stands after who decided it.
func confirmation(a *action.Action, who action.Principal) web.Message {
	switch outcome := web.Outcome(a, who); {
	case a.Erased && a.State.Ended():
		return web.Message{Tone: web.Good, Text: "Its content is erased."}
	case hasVoidAccept(a, who), doneByTwin(a):
		return web.Message{Tone: web.Warn, Text: lastChange(a, who) + ". Read it, and decide again: " + a.Revision.Summary}
	default:
		return web.Message{Tone: outcome.Tone, Text: cmp.Or(outcome.Text, "Recorded") + ": " + a.Revision.Summary}
	}
}

func (r *Request) showStatuses() error {
	ids := r.QueryParams()["id"]
	if len(ids) > action.MaxBatch {
		return action.Errorf(action.CodeInvalidRequest, "Ask about at most %d actions.", action.MaxBatch)
	}
	result := report{Statuses: map[string]status{}}
	for _, id := range ids {
		a, err := r.Gate.Get(r.ctx, r.Who, id)
		switch {
		case action.CodeOf(err) == action.CodeNotFound: // the person has left its team since the page was shown
			result.Statuses[id] = status{Message: web.Message{Tone: web.Warn, Text: "You can no longer see this action"}, Ended: true}
		case err != nil:
			return err
		default:
			result.Statuses[id] = statusOf(a, r.Who)
		}
	}
	return r.JSON(http.StatusOK, result)
}
