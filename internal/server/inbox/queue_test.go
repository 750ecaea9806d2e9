package inbox_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/server/inbox"
)

func TestAcceptOnTheLineRunsItOnceWithoutJavaScript(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ana := s.signIn("ana", action.RoleReviewer)
	ana.get("/").says("Nothing is waiting for you", "yesonce token create")
	a := s.refund("ch_1", 4200)
	row := ana.get("/?tool=refund").says("(1) Inbox").row(a)
	row.says("Refund 4200 cents on ch_1", "billing-bot says Charged twice", "Changes charge/ch_1", "See the preview")

	if after := row.press("Accept", nil).is(http.StatusOK).says("Accepted by you", ": Refund 4200"); after.path != "/?tool=refund" {
		t.Errorf("accepting led to %s, without the filter", after.path)
	}
	row.press("Accept", nil).is(http.StatusOK)
	s.await(a, action.Succeeded)
	if writes := s.shop.written(); len(writes) != 1 {
		t.Errorf("the target got %q", writes)
	}
	ana.get("/").lacks("Accepted by you")
	twin := s.refund("ch_1", 4200)
	ana.get("/").row(twin).says("Repeat: already done just now")
}

func TestRejectingTellsTheAgentWhyAndWhetherItIsFinal(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	bare, quick, changes := s.refund("ch_1", 1), s.refund("ch_2", 2), s.refund("ch_3", 3)
	page := s.signIn("ana", action.RoleReviewer).get("/")
	page.row(bare).press("Reject", nil)
	page.row(quick).press("Already done", nil)
	page.row(changes).press("Ask for changes", url.Values{"reason": {"Half of it,\r\nplease. "}}).says("Changes asked by you")
	for a, want := range map[*action.Action]action.Ending{
		bare:    {By: "ana", ByPerson: true},
		quick:   {By: "ana", ByPerson: true, Reason: "Already done"},
		changes: {By: "ana", ByPerson: true, Reason: "Half of it,\nplease.", MayRetry: true},
	} {
		if got := s.now(a); got.State != action.Rejected || got.Ending != want {
			t.Errorf("%s is %s with %+v, want %+v", a.Revision.Summary, got.State, got.Ending, want)
		}
	}
}

func TestADecisionOnAnOldPageIsRefusedAndSaysWhatHappened(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	edited, taken := s.refund("ch_1", 100), s.refund("ch_2", 200)
	old := s.signIn("ana", action.RoleReviewer).get("/")
	edited = s.benEdits(edited, `{"charge":"ch_1","cents":99999}`)
	s.benAccepts(taken)
	for _, button := range []string{"Accept", "Reject"} {
		old.row(edited).press(button, nil).is(http.StatusConflict).says("your decision was not recorded", "Refund 99999 cents", "Edited by ben")
		old.row(taken).press(button, nil).is(http.StatusConflict).says("Accepted by ben", "Your decision was not recorded")
	}
	s.stays(edited)
}

func TestABatchDecidesEachItemByItsOwnDigest(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first, changed, third, left := s.refund("ch_1", 1), s.refund("ch_2", 2), s.refund("ch_3", 3), s.refund("ch_4", 4)
	page := s.signIn("ana", action.RoleReviewer).get("/")
	tick := func(actions ...*action.Action) url.Values {
		values := url.Values{}
		for _, a := range actions {
			value, _ := nodeAttr(page.row(a).one("form", "batch").root, "value")
			values.Add("item", value)
		}
		return values
	}
	changed = s.benEdits(changed, `{"charge":"ch_2","cents":2000}`)
	page.press("Accept selected", tick(first, changed, third)).says("Accepted 2 actions. Skipped 1", "It changed after you loaded it")
	s.await(first, action.Succeeded)
	s.await(third, action.Succeeded)
	page.press("Reject selected", url.Values{"item": {left.ID}}).is(http.StatusBadRequest)
	page.press("Accept selected", nil).is(http.StatusBadRequest).says("Select between 1 and")
	s.stays(changed, left)
	page.press("Reject selected", tick(changed, left)).says("Rejected 1 action. Skipped 1")
	s.await(left, action.Rejected)
	s.stays(changed)
}

func TestActionsOnOneTargetAndAlternativesStandTogether(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(in *inbox.Inbox) {
		in.Duplicates = func(_ context.Context, pending []*action.Action) ([][]string, error) {
			var posts []string
			for _, a := range pending {
				if a.Tool == "post" {
					posts = append(posts, a.ID)
				}
			}
			return [][]string{posts}, nil
		}
	})
	same1, post1, alone := s.refund("ch_1", 1), s.submit("post", `{"text":"Hi"}`), s.refund("ch_2", 2)
	post2, same2 := s.submit("post", `{"text":"Hello"}`), s.refund("ch_1", 3)
	page := s.signIn("ana", action.RoleReviewer).get("/").says("Target charge/ch_1 2 actions", "Proposals for much the same rule")
	var order []string
	for _, row := range page.all("class", "row") {
		id, _ := nodeAttr(row.root, "data-id")
		order = append(order, id)
	}
	if want := []string{same1.ID, same2.ID, post1.ID, post2.ID, alone.ID}; !slices.Equal(order, want) {
		t.Errorf("the rows are %v, want %v", order, want)
	}
	page.row(same1).lacks("reject the rest")
	page.row(post2).press("Accept this one and reject the rest", nil).says("Accepted one and rejected 1 action")
	s.await(post2, action.Succeeded)
	if got := s.now(post1); got.State != action.Rejected || !strings.Contains(got.Ending.Reason, post2.ID) {
		t.Errorf("the other is %s: %q", got.State, got.Ending.Reason)
	}
	s.stays(same1, same2, alone)
}

func TestAnUncertainActionAsksWhetherItHappened(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	yes, no, retry := s.uncertain(1), s.uncertain(2), s.uncertain(3)
	page := s.signIn("ana", action.RoleReviewer).get("/").says("(3) Inbox")
	page.row(yes).says("Did this happen?", "Ship order 1", "POST http://", "502", `"shipped":false`, yes.Dispatch.SentAt.UTC().Format(time.DateTime))
	page.row(yes).press("Yes, it happened", nil).says("resolved by you")
	page.row(no).press("No", nil)
	page.row(retry).press("No, and retry", nil)
	if got := []action.Happened{s.now(yes).Happened(), s.now(no).Happened()}; !slices.Equal(got, []action.Happened{action.Yes, action.No}) {
		t.Errorf("happened is %v", got)
	}
	if again := s.await(retry, action.Uncertain); again.Revision.Number != 2 || len(s.shop.written()) != 4 {
		t.Errorf("after the retry: revision %d, writes %q", again.Revision.Number, s.shop.written())
	}
}

func TestARowShowsItsQuorumAndWhyOneMayNotAccept(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.rule(action.Ruling{Verdict: action.Review, Name: "large", Why: "Large refunds need two people.",
		Quorums: []action.Quorum{{Policy: "large", Approvals: 2, By: []string{"finance"}, NotOwner: true}}})
	a := s.refund("ch_1", 90000)
	ana := s.signIn("ana", action.RoleReviewer, "finance")
	ana.get("/").says("Large refunds need two people.").row(a).says("0 of 2 accepts, needs 2 from finance").press("Accept", nil)
	for why, v := range map[string]*visitor{
		"You have accepted it":   ana,
		"bars the agent's owner": s.signIn("olga", action.RoleReviewer, "finance"),
		"Only members of":        s.signIn("sam", action.RoleReviewer),
	} {
		row := v.get("/").row(a).says("1 of 2 accepts (ana), needs 1 more from finance", why)
		if _, disabled := nodeAttr(row.one("data-key", "a").root, "disabled"); !disabled {
			t.Errorf("Accept can be pressed although: %s", why)
		}
	}
	s.signIn("aud", action.RoleAuditor).get("/").row(a).says("Refund 90000").lacks("<form", "<button", "<input")
}

func TestHeldActionsSayWhyAndADelayCanBeCancelled(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ana, root := s.signIn("ana", action.RoleReviewer), s.signIn("root", action.RoleAdmin)
	s.rule(action.Ruling{Verdict: action.Allow, Name: "small", Delay: 10 * time.Minute})
	delayed := s.refund("ch_1", 1)
	ana.get("/").row(delayed).says("Starts in 10 minutes", "Allowed by policy “small”").press("Cancel", nil).says("Cancelled by you")
	s.await(delayed, action.Cancelled)

	if err := s.gate.SetPaused(t.Context(), s.root, "", true); err != nil {
		t.Fatal(err)
	}
	s.health.Set("webhook", "The endpoint does not answer.")
	s.rule(action.Ruling{Verdict: action.Allow, Name: "small"})
	paused := s.refund("ch_2", 2)
	ana.get("/").says("root paused dispatch for every agent").lacks("does not answer").row(paused).says("Dispatch is paused").lacks("Cancel")
	root.get("/").says("You paused dispatch", "webhook: The endpoint does not answer.").row(paused).press("Cancel", nil)
	s.await(paused, action.Cancelled)
}

func TestTheInboxFiltersAndPages(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for i := range action.DefaultPageSize + 1 {
		s.submit("post", fmt.Sprintf(`{"n":%d}`, i))
	}
	last := s.refund("ch_9", 9)
	ana := s.signIn("ana", action.RoleReviewer)
	first := ana.get("/").says("(52) Inbox").lacks(last.ID)
	second := first.follow("Show more").lacks("Show more")
	if a, b := len(first.all("class", "row")), len(second.all("class", "row")); a != 50 || b != 2 {
		t.Errorf("the pages have %d and %d rows", a, b)
	}
	ana.get("/?order=newest").row(last)
	for _, query := range []string{"q=CH_9", "tool=refund", "target=charge%2Fch_9", "agent=billing-bot&q=refund"} {
		ana.get("/?"+query).one("class", "row").says("ch_9")
	}
	for _, query := range []string{"agent=nobody", "q=nowhere_at_all%00%ff", "state=uncertain"} {
		ana.get("/?" + query).is(http.StatusOK).says("Nothing here")
	}
}

func BenchmarkInboxWith10000Pending(b *testing.B) {
	s := newSite(b)
	settings := s.gate.Settings()
	settings.MaxOpen = 10_000
	s.gate.Configure(settings)
	for i := range settings.MaxOpen {
		s.submit("post", fmt.Sprintf(`{"n":%d}`, i))
	}
	ana := s.signIn("ana", action.RoleReviewer)
	for b.Loop() {
		ana.get("/").is(http.StatusOK)
	}
}
