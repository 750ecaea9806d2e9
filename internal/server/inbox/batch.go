package inbox

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/web"
)

// item names the revision of an action that a person saw.
type item struct{ id, digest string }

// postedItems reads the form's items, each an id and its own digest.
func (r *Request) postedItems(fewest int) ([]item, error) {
	values := r.Request().PostForm["item"]
	if len(values) < fewest || len(values) > action.MaxPageSize {
		return nil, action.Errorf(action.CodeInvalidRequest, "Select between 1 and %d actions.", action.MaxPageSize)
	}
	items := make([]item, len(values))
	for i, value := range values {
		if items[i].id, items[i].digest, _ = strings.Cut(value, " "); items[i].digest == "" {
			return nil, action.Errorf(action.CodeInvalidRequest, "An item came without its digest, so nothing was decided.").Then("Reload the inbox.")
		}
	}
	return items, nil
}

func (r *Request) decideBatch() error {
	op, choice, done := action.OpAccept, action.Accept, "Accepted"
	decide := func(shown item, _ *action.Action) (*action.Action, error) {
		return r.Gate.Accept(r.ctx, r.Who, shown.id, shown.digest, "")
	}
	switch r.posted("decision") {
	case "accept":
	case "reject":
		op, choice, done = action.OpReject, action.Reject, "Rejected"
		decide = func(shown item, _ *action.Action) (*action.Action, error) {
			return r.Gate.RejectShown(r.ctx, r.Who, shown.id, shown.digest, r.reason(), false)
		}
	default:
		return action.Errorf(action.CodeInvalidRequest, "The decision must be accept or reject.")
	}
	if err := r.Gate.Permit(r.ctx, r.Who, op); err != nil {
		return err
	}
	items, err := r.postedItems(1)
	if err != nil {
		return err
	}
	return r.answerBatch(r.decideEach(items, choice, decide).report(done))
}

// outcomePatience is how long a form waits for its action to end, before it says that it has not.
const outcomePatience = 10 * time.Second

// choose accepts one of several alternatives. It rejects the others only once that one has succeeded, so that something is left if it does not.
func (r *Request) choose() error {
	others, err := r.postedItems(0)
	if err != nil {
		return err
	}
	chosen, err := r.Gate.Accept(r.ctx, r.Who, r.Param("id"), r.posted("digest"), "")
	if err != nil {
		return r.refused(err)
	}
	// Twins are the very same write, so they lose nothing by not waiting, and may be submitted again.
	twins := !slices.ContainsFunc(others, func(shown item) bool {
		other, err := r.Gate.Get(r.ctx, r.Who, shown.id)
		return err == nil && other.Revision.Fingerprint != chosen.Revision.Fingerprint
	})
	if !twins && onItsWay(chosen) && chosen.Obstacle == action.NoObstacle {
		if chosen, err = r.Gate.Wait(r.ctx, r.Who, chosen.ID, outcomePatience); err != nil {
			return err
		}
	}
	result := report{Statuses: map[string]status{}}
	switch {
	case chosen.State == action.Succeeded, twins && onItsWay(chosen):
		result = r.decideEach(others, action.Reject, func(shown item, other *action.Action) (*action.Action, error) {
			// A no to the chosen one's twin must not stand against the write that was just accepted.
			mayRetry := other.Revision.Fingerprint == chosen.Revision.Fingerprint
			rejected, err := r.Gate.RejectShown(r.ctx, r.Who, shown.id, shown.digest, action.AcceptedInstead(chosen.ID), mayRetry)
			if refusal, ok := errors.AsType[*action.Error](err); ok && refusal.Action != nil && refusal.Action.State == action.Cancelled {
				return refusal.Action, nil // the success has overtaken it already
			}
			return rejected, err
		}).report("Accepted one and rejected")
	case onItsWay(chosen):
		result.Tone, result.Text = web.Info, "Your accept is recorded. The rest stay, because this one has not succeeded yet. Reject them once it has."
	case chosen.State == action.Pending && !hasVoidAccept(chosen, r.Who):
		result.Tone, result.Text = web.Info, "Your accept is recorded. The rest stay, because this one needs more accepts."
	default:
		result.Tone, result.Text = web.Warn, "The rest stay, because the one you chose did not go through."
	}
	result.Statuses[chosen.ID] = recordedStatus(chosen, r.Who)
	return r.answerBatch(result)
}

func onItsWay(a *action.Action) bool { return a.State == action.Approved || a.State == action.Running }

// batchResult is what became of each item of a batch.
type batchResult struct {
	statuses map[string]status
	done     int
	short    int // of those done, the accepts that are not yet enough
	skipped  []skip
}

// skip is the items that one cause left undecided.
type skip struct {
	cause string
	count int
	first string // its line, if that is known
}

func (b *batchResult) skip(cause string, a *action.Action) {
	i := slices.IndexFunc(b.skipped, func(s skip) bool { return s.cause == cause })
	if i < 0 {
		i, b.skipped = len(b.skipped), append(b.skipped, skip{cause: cause})
	}
	if b.skipped[i].count++; b.skipped[i].first == "" && a != nil {
		b.skipped[i].first = web.Clip(a.Revision.Summary, 80)
	}
}

// decideEach decides every item by itself: one that is refused does not hold up the others.
func (r *Request) decideEach(items []item, choice action.Choice, decide func(shown item, now *action.Action) (*action.Action, error)) batchResult {
	result := batchResult{statuses: map[string]status{}}
	for _, shown := range items {
		before, err := r.Gate.Get(r.ctx, r.Who, shown.id)
		if err != nil {
			result.skip(r.refusalOf(err).Detail, nil)
			continue
		}
		a, err := decide(shown, before)
		if err != nil {
			refusal := r.refusalOf(err)
			a = cmp.Or(refusal.Action, before)
			result.statuses[a.ID] = statusOf(a, r.Who)
			result.skip(explain(refusal, r.Who), a)
			continue
		}
		result.statuses[a.ID] = recordedStatus(a, r.Who)
		switch {
		case before.Decided(r.Who.Name, choice):
			result.skip("You had already "+string(choice)+"ed it.", a)
		case hasVoidAccept(a, r.Who):
			result.skip(lastChange(a, r.Who)+".", a)
		case a.State == action.Pending:
			result.done, result.short = result.done+1, result.short+1
		default:
			result.done++
		}
	}
	return result
}

func (b batchResult) report(done string) report {
	message := web.Message{Tone: web.Info, Text: done + " " + web.Plural(b.done, "action") + "."}
	if b.short > 0 {
		message.Text += fmt.Sprintf(" More accepts are needed for %d.", b.short)
	}
	for _, s := range b.skipped {
		message.Tone = web.Warn
		message.Text += fmt.Sprintf(" Skipped %d", s.count)
		switch {
		case s.first == "":
		case s.count == 1:
			message.Text += ", “" + s.first + "”"
		default:
			message.Text += ", starting with “" + s.first + "”"
		}
		message.Text += ": " + s.cause
	}
	return report{message, b.statuses}
}

func (r *Request) answerBatch(result report) error {
	if r.fromScript() {
		return r.JSON(http.StatusOK, result)
	}
	return r.leadTo(r.queueOr("/"), result.Tone, result.Text)
}
