package inbox

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/web"
)

func init() {
	register(func(in *Inbox) {
		in.SignedIn(http.MethodPost, "/batch", in.decideBatch)
		in.SignedIn(http.MethodPost, "/actions/:id/choose", in.choose)
	})
}

// report answers the script's decision: how each action stands now, and a sentence if there is more to say.
type report struct {
	web.Message
	Statuses map[string]status `json:"statuses"`
}

// postedItems reads the form's items, each an id and its own digest.
func postedItems(c echo.Context) ([]item, error) {
	values := c.Request().PostForm["item"]
	if len(values) == 0 || len(values) > action.MaxPageSize {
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

func (in *Inbox) decideBatch(c echo.Context) error {
	ctx, who := c.Request().Context(), Who(c)
	op, done := gate.OpAccept, "Accepted"
	decide := func(shown item) (*action.Action, error) { return in.Gate.Accept(ctx, who, shown.id, shown.digest, "") }
	switch posted(c, "decision") {
	case "accept":
	case "reject":
		op, done = gate.OpReject, "Rejected"
		decide = func(shown item) (*action.Action, error) {
			return in.Gate.RejectShown(ctx, who, shown.id, shown.digest, typed(c, "reason"), false)
		}
	default:
		return action.Errorf(action.CodeInvalidRequest, "The decision must be accept or reject.")
	}
	if err := in.Gate.Permit(ctx, who, op); err != nil {
		return err
	}
	items, err := postedItems(c)
	if err != nil {
		return err
	}
	return in.answerBatch(c, in.decideEach(c, items, done, decide))
}

// choose accepts one of several alternatives, and rejects the others only once it has its yes.
func (in *Inbox) choose(c echo.Context) error {
	ctx, who := c.Request().Context(), Who(c)
	others, err := postedItems(c)
	if err != nil {
		return err
	}
	chosen, err := in.Gate.Accept(ctx, who, c.Param("id"), posted(c, "digest"), "")
	if err != nil {
		return in.refused(c, err)
	}
	result := report{Statuses: map[string]status{}}
	result.Tone, result.Text = web.Info, "Your accept is recorded. The rest stay, because this one needs more accepts."
	switch chosen.State {
	case action.Pending:
	case action.Approved, action.Running, action.Succeeded:
		result = in.decideEach(c, others, "Accepted one and rejected", func(other item) (*action.Action, error) {
			a, err := in.Gate.Get(ctx, who, other.id)
			if err != nil {
				return nil, err
			}
			// A no to the chosen one's twin must not stand against the write that was just accepted.
			mayRetry := a.Revision.Fingerprint == chosen.Revision.Fingerprint
			return in.Gate.RejectShown(ctx, who, other.id, other.digest, chosen.ID+" was accepted instead", mayRetry)
		})
	default:
		result.Tone, result.Text = web.Warn, "The rest stay, because the one you chose did not go through."
	}
	result.Statuses[chosen.ID] = statusOf(chosen, who)
	return in.answerBatch(c, result)
}

// decideEach decides every item by itself: one that is refused does not hold up the others.
func (in *Inbox) decideEach(c echo.Context, items []item, done string, decide func(item) (*action.Action, error)) report {
	result := report{Statuses: map[string]status{}}
	var failures []error
	for _, shown := range items {
		if a, err := decide(shown); err != nil {
			failures = append(failures, err)
		} else {
			result.Statuses[a.ID] = statusOf(a, Who(c))
		}
	}
	result.Tone, result.Text = web.Good, done+" "+web.Plural(len(result.Statuses), "action")+"."
	if len(failures) > 0 {
		refusal := in.refusalOf(c, errors.Join(failures...))
		result.Tone = web.Warn
		result.Text += fmt.Sprintf(" Skipped %d", len(failures))
		if refusal.Action != nil {
			result.Text += ", starting with “" + web.Clip(refusal.Action.Revision.Summary, 80) + "”"
		}
		result.Text += ". " + explain(refusal, Who(c))
	}
	return result
}

func (in *Inbox) answerBatch(c echo.Context, result report) error {
	if fromScript(c) {
		return c.JSON(http.StatusOK, result)
	}
	return in.Redirect(c, queueOr(c, "/"), result.Tone, result.Text)
}
