package inbox

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/web"
)

func init() {
	register(func(in *Inbox) {
		for verb, decide := range map[string]decision{
			"accept": in.accept, "reject": in.reject, "cancel": in.cancel, "resolve": in.resolve, "erase": in.erase,
		} {
			in.SignedIn(http.MethodPost, "/actions/:id/"+verb, in.deciding(decide))
		}
	})
}

// item names the revision of an action that a person saw.
type item struct{ id, digest string }

// decision carries out a form about one action. The gate, not the route, checks the role, so that it audits a refusal.
type decision func(c echo.Context, shown item) (*action.Action, error)

func (in *Inbox) deciding(decide decision) echo.HandlerFunc {
	return func(c echo.Context) error {
		a, err := decide(c, item{c.Param("id"), posted(c, "digest")})
		if err != nil {
			return in.refused(c, err)
		}
		if fromScript(c) {
			return c.JSON(http.StatusOK, report{Statuses: map[string]status{a.ID: statusOf(a, Who(c))}})
		}
		return in.Redirect(c, in.afterDeciding(c, a), web.Good, confirmation(a, Who(c)))
	}
}

// refused answers a conflict with the action as it is now, since that is what the person must look at.
func (in *Inbox) refused(c echo.Context, err error) error {
	refusal, ok := errors.AsType[*action.Error](err)
	if !ok || refusal.Action == nil || fromScript(c) {
		return err
	}
	code, _ := describe(refusal.Code)
	return in.renderAction(c, code, refusal.Action, explain(refusal, Who(c)))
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

func confirmation(a *action.Action, who action.Principal) string {
	if a.Erased {
		return "Its content is erased."
	}
	return cmp.Or(web.Decider(a, who.Name), "Recorded") + ": " + a.Revision.Summary
}

// afterDeciding leads back to the inbox, on to the next pending action if that was asked for, or else to the action.
func (in *Inbox) afterDeciding(c echo.Context, a *action.Action) string {
	if posted(c, "then") == "next" {
		if next, err := in.nextPending(c.Request().Context(), Who(c), a); err == nil && next != nil {
			return web.ActionPath(next.ID)
		}
		return "/"
	}
	if c.Request().Referer() == "" {
		return web.ActionPath(a.ID)
	}
	return queueOr(c, web.ActionPath(a.ID))
}

// queueOr returns the inbox with its filters if the form was on it, and otherwise the other path.
func queueOr(c echo.Context, other string) string {
	if from := referringPath(c.Request()); from == "/" || strings.HasPrefix(from, "/?") {
		return from
	}
	return other
}

// posted reads a field of the form's body, never of the address.
func posted(c echo.Context, name string) string { return c.Request().PostForm.Get(name) }

// typed reads what a person wrote, without the line ends that a browser adds.
func typed(c echo.Context, name string) string { return strings.TrimSpace(lineFeeds(posted(c, name))) }

func lineFeeds(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func (in *Inbox) accept(c echo.Context, shown item) (*action.Action, error) {
	// "Accept, with this as a note" shares its text box with the reasons.
	return in.Gate.Accept(c.Request().Context(), Who(c), shown.id, shown.digest, cmp.Or(typed(c, "note"), typed(c, "reason")))
}

func (in *Inbox) reject(c echo.Context, shown item) (*action.Action, error) {
	return in.Gate.RejectShown(c.Request().Context(), Who(c), shown.id, shown.digest, typed(c, "reason"), posted(c, "may_retry") == "true")
}

func errChanged(a *action.Action) *action.Error {
	return action.Errorf(action.CodeStaleDigest, "The action changed after it was shown.").About(a)
}

func (in *Inbox) cancel(c echo.Context, shown item) (*action.Action, error) {
	return in.Gate.Cancel(c.Request().Context(), Who(c), shown.id)
}

func (in *Inbox) resolve(c echo.Context, shown item) (*action.Action, error) {
	resolution := gate.Resolution{Digest: shown.digest, Happened: action.Happened(posted(c, "answer")), Note: typed(c, "note")}
	if resolution.Happened == "retry" {
		resolution.Happened, resolution.Retry = action.No, true
	}
	return in.Gate.Resolve(c.Request().Context(), Who(c), shown.id, resolution)
}

func (in *Inbox) erase(c echo.Context, shown item) (*action.Action, error) {
	return in.Gate.Erase(c.Request().Context(), Who(c), shown.id)
}
