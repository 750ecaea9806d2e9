package inbox

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/server/wire"
	"github.com/yesonce/yesonce/web"
)

// decisions carry out the forms about one action.
var decisions = map[string]decision{
	"accept": (*Request).accept, "reject": (*Request).reject, "cancel": (*Request).cancel, "resolve": (*Request).resolve, "erase": (*Request).erase,
}

type decision func(r *Request, shown item) (*action.Action, error)

func deciding(decide decision) Handler {
	return func(r *Request) error {
		a, err := decide(r, item{r.Param("id"), r.posted("digest")})
		if err != nil {
			return r.refused(err)
		}
		if r.fromScript() {
			return r.JSON(http.StatusOK, report{confirmation(a, r.Who), map[string]status{a.ID: recordedStatus(a, r.Who)}})
		}
		// The next page says how the action stands by then: a yes may be void a moment after it is given.
		return r.leadTo(r.queueOr(web.ActionPath(a.ID)), aboutAction, a.ID)
	}
}

// refused answers a conflict with the action as it is now, since that is what the person must look at.
func (r *Request) refused(err error) error {
	refusal, ok := errors.AsType[*action.Error](err)
	if !ok || refusal.Action == nil {
		return err
	}
	code := wire.Status(refusal.Code)
	if a := refusal.Action; r.fromScript() {
		return r.JSON(code, report{web.Message{Tone: web.Bad, Text: explain(refusal, r.Who)}, map[string]status{a.ID: statusOf(a, r.Who)}})
	}
	return r.renderAction(code, refusal.Action, explain(refusal, r.Who))
}

// explain words a refusal for a person; the gate words a conflict for a program.
func explain(refusal *action.Error, who action.Principal) string {
	switch {
	case refusal.Code == action.CodeStaleDigest:
		return "It changed after you loaded it, so your decision was not recorded. Read it again."
	case refusal.Code == action.CodeWrongState && refusal.Action != nil && web.Outcome(refusal.Action, who).Text != "":
		return web.Outcome(refusal.Action, who).Text + ". Your decision was not recorded."
	default:
		return refusal.Detail
	}
}

// queueOr returns the inbox with its filters if the form was on it, and otherwise the other path.
func (r *Request) queueOr(other string) string {
	if from := referringPath(r.Request()); r.Request().Referer() != "" && (from == "/" || strings.HasPrefix(from, "/?")) {
		return from
	}
	return other
}

// posted reads a field of the form's body, never of the address.
func (r *Request) posted(name string) string { return r.Request().PostForm.Get(name) }

// typed reads what a person wrote, without the line ends that a browser adds.
func (r *Request) typed(name string) string { return strings.TrimSpace(lineFeeds(r.posted(name))) }

// reason joins a one-tap reason and the person's own words, which a form sends under one name.
func (r *Request) reason() string {
	var parts []string
	for _, part := range r.Request().PostForm["reason"] {
		if part = strings.TrimSpace(lineFeeds(part)); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "\n")
}

func lineFeeds(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func (r *Request) accept(shown item) (*action.Action, error) {
	// "Accept, with this as a note" shares its text box with the reasons.
	return r.Gate.Accept(r.ctx, r.Who, shown.id, shown.digest, cmp.Or(r.typed("note"), r.reason()))
}

func (r *Request) reject(shown item) (*action.Action, error) {
	return r.Gate.RejectShown(r.ctx, r.Who, shown.id, shown.digest, r.reason(), r.posted("may_retry") == "true")
}

// checkAsShown refuses a decision that the gate would take, but that was made about another revision or state.
// So an answer to "did this happen?" does not overturn one that a colleague has just given.
func (r *Request) checkAsShown(op action.Op, shown item) error {
	a, err := r.Gate.Get(r.ctx, r.Who, shown.id)
	state := action.State(r.posted("state"))
	switch {
	case err != nil:
		return err
	case state == "" || a.Ending.By == r.Who.Name || r.Who.Refusal(op) != nil:
		return nil
	case a.Revision.Digest != shown.digest:
		return a.CheckDigest(shown.digest)
	case a.State != state:
		return a.WrongState(op)
	}
	return nil
}

func (r *Request) cancel(shown item) (*action.Action, error) {
	if err := r.checkAsShown(action.OpCancel, shown); err != nil {
		return nil, err
	}
	return r.Gate.Cancel(r.ctx, r.Who, shown.id)
}

func (r *Request) resolve(shown item) (*action.Action, error) {
	if err := r.checkAsShown(action.OpResolve, shown); err != nil {
		return nil, err
	}
	resolution := gate.Resolution{Digest: shown.digest, Happened: action.Happened(r.posted("answer")), Note: r.typed("note")}
	if resolution.Happened == "retry" {
		resolution.Happened, resolution.Retry = action.No, true
	}
	return r.Gate.Resolve(r.ctx, r.Who, shown.id, resolution)
}

func (r *Request) erase(shown item) (*action.Action, error) {
	return r.Gate.Erase(r.ctx, r.Who, shown.id)
}
