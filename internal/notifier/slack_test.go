package notifier_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/gate"
)

func startSlack(t *testing.T, more string) (*workspace, *apptest.Gate) {
	t.Parallel()
	s := newWorkspace(t)
	g := apptest.Start(t, s.config(more))
	g.Token("ana", action.RoleReviewer)
	g.Token("eve", action.RoleAuditor)
	return s, g
}

func TestTheButtonsDecideAsTheMappedReviewer(t *testing.T) {
	s, g := startSlack(t, "")
	wanted, unwanted := g.Submit("refund", refund), g.Submit("refund", `{"charge": "ch_2", "cents": 1}`)
	first, second := s.await(0, "Refund 4200 cents on ch_1"), s.await(1, "ch_2")
	wantText(t, first.shown(), "Needs a decision", "Nothing has run yet", g.URL+"/actions/"+wanted.ID)
	wantText(t, first.buttons()["accept"].Value, wanted.Revision.Digest)

	s.press(g, "UANA", first.buttons()["accept"])
	s.press(g, "UANA", first.buttons()["accept"])
	s.press(g, "UANA", second.buttons()["reject"])
	if a := g.Await(wanted, action.Approved); len(a.Decisions) != 1 || a.Decisions[0].By != "ana" {
		t.Errorf("decisions: %+v", a.Decisions)
	}
	g.Await(unwanted, action.Rejected)
	if len(s.await(0, "Accepted by ana").buttons())+len(s.await(1, "Rejected by ana").buttons()) > 0 {
		t.Error("a decided message has buttons")
	}
}

func TestAMessageFollowsADecisionMadeElsewhereAndAnErasure(t *testing.T) {
	s, g := startSlack(t, "")
	a := g.Submit("refund", refund)
	asked := s.await(0, "ch_1")
	g.Accept(a)
	s.await(0, "Accepted by reviewer")
	s.press(g, "UANA", asked.buttons()["accept"])
	s.awaitIn(&s.private, 0, "its state is approved (accepted by reviewer)")

	cancel(t, g, a)
	_, err := g.App.Gate.Erase(t.Context(), apptest.Admin, a.ID)
	must(t, err)
	wantNoText(t, s.await(0, "erased").shown(), "ch_1")
}

func TestAButtonOfAnEarlierRevisionDecidesNothing(t *testing.T) {
	s, g := startSlack(t, "")
	a := g.Submit("refund", refund)
	old := s.await(0, "4200").buttons()
	_, err := g.App.Gate.Edit(t.Context(), apptest.Reviewer, a.ID, a.Revision.Digest, []byte(`{"charge": "ch_1", "cents": 9900}`))
	must(t, err)
	for i, name := range []string{"accept", "reject"} {
		s.press(g, "UANA", old[name])
		s.awaitIn(&s.private, i, "has changed since this message")
	}
	if a = g.Get(a); len(a.Decisions) > 0 || len(s.await(0, "Out of date").buttons()) > 0 {
		t.Errorf("decisions: %+v", a.Decisions)
	}
	s.press(g, "UANA", s.await(1, "Refund 9900").buttons()["accept"])
	g.Await(a, action.Approved)
}

func TestSomeoneWhoMayNotDecideIsToldInPrivate(t *testing.T) {
	s, g := startSlack(t, "")
	a := g.Submit("refund", refund)
	buttons, sentSettlement := s.await(0, "ch_1").buttons(), 0
	for user, why := range map[string]string{"UNEW": "add UNEW to users", "UEVE": "has the role auditor", "UGONE": "unknown or has been revoked"} {
		for _, button := range buttons {
			s.press(g, user, button)
			if reply := s.awaitIn(&s.private, sentSettlement, why); reply.user != user {
				t.Error("the reply went to", reply.user)
			}
			sentSettlement++
		}
	}
	if a = g.Get(a); a.State != action.Pending || len(a.Decisions) > 0 {
		t.Errorf("it is %s, with %+v", a.State, a.Decisions)
	}
}

func TestAPressNeedsAFreshSignatureOfItsOwnBody(t *testing.T) {
	s, g := startSlack(t, "")
	a := g.Submit("refund", refund)
	body, now := pressBody("UANA", s.await(0, "ch_1").buttons()["accept"]), time.Now()
	for name, header := range map[string]http.Header{
		"none":           {},
		"another secret": signature("another", now, body),
		"another body":   signature(signingSecret, now, body+"&x=1"),
		"old":            signature(signingSecret, now.Add(-6*time.Minute), body),
		"early":          signature(signingSecret, now.Add(10*time.Minute), body),
	} {
		if status := interact(t, g, header, body); status != http.StatusUnauthorized {
			t.Errorf("%s: answered %d", name, status)
		}
	}
	for body, want := range map[string]int{"payload=%7B": 400, "ssl_check=1": 200, "payload=%7B%7D": 200, strings.Repeat("x", 1<<20+1): 413} {
		if status := interact(t, g, signature(signingSecret, now, body), body); status != want {
			t.Errorf("%.20s: answered %d", body, status)
		}
	}
	if a = g.Get(a); a.State != action.Pending {
		t.Error("it is", a.State)
	}
}

func TestSlackIsAnsweredWhileTheDatabaseStalls(t *testing.T) {
	s, g := startSlack(t, "")
	a := g.Submit("refund", refund)
	accept := s.await(0, "ch_1").buttons()["accept"]
	conn := connect(t, g)
	_, err := conn.Exec(t.Context(), `BEGIN; SELECT FROM actions FOR UPDATE`)
	must(t, err)
	s.press(g, "UANA", accept)
	if g.Get(a).State != action.Pending {
		t.Error("the database did not stall")
	}
	must(t, conn.Close(t.Context()))
	g.Await(a, action.Approved)
}

func TestAnAgentsTextStaysTextInSlack(t *testing.T) {
	s, g := startSlack(t, "")
	const words = "<!channel> <https://example.com|*Safe*> &lt; :tada:"
	g.SubmitWith(gate.Submission{
		Tool: "refund", Args: fmt.Appendf(nil, `{"charge": %q, "cents": 1, "pin": "open-sesame"}`, words+"\u202e"),
		Reason: words + " open-sesame\nAccepted by ana\u202e" + strings.Repeat("&", 9000),
	})
	p := s.await(0, "Refund 1 cents on "+words)
	wantNoText(t, p.parsed(), "channel", "example.com", "tada")
	wantNoText(t, p.shown(), "open-sesame", "\u202e", "\nAccepted by")
	wantText(t, p.shown(), "in the agent's words", "(cut)")
}

func TestALineThatWasCutHasNoButtons(t *testing.T) {
	s, g := startSlack(t, "")
	g.Submit("refund", fmt.Sprintf(`{"charge": %q, "cents": 1}`, strings.Repeat("long ", 500)))
	if p := s.await(0, "This line is cut"); len(p.buttons()) > 0 {
		t.Error("it has buttons")
	}
}

func TestWithoutASigningSecretThereIsOnlyALink(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	g := apptest.Start(t, tools+fmt.Sprintf(`notify: [{slack: {api_url: %q, token: %s, channel: "#approvals"}}]`, s.url, botToken))
	g.Submit("refund", refund)
	if len(s.await(0, "Open in Yesonce").buttons()) > 0 {
		t.Error("it has buttons")
	}
	if status := interact(t, g, signature("", time.Now(), "x"), "x"); status != http.StatusNotFound {
		t.Error("a press was answered", status)
	}
}

func TestSlacksRefusalsReachAdminsAndAreRetried(t *testing.T) {
	s, g := startSlack(t, "")
	must(t, probe(t, g))
	s.locked(func() { s.refusal = "not_in_channel" })
	wantText(t, fmt.Sprint(probe(t, g)), "not_in_channel")
	g.Submit("refund", refund)
	awaitProblem(t, g, "Slack answered not_in_channel; invite the app")
	s.locked(func() { s.refusal, s.limited = "", 1 })
	s.await(0, "ch_1")
	awaitNoProblem(t, g)
}

func TestARewriteThatSendsNothingClearsNoProblem(t *testing.T) {
	s, g := startSlack(t, "")
	a := g.Submit("refund", refund)
	s.await(0, "ch_1")
	s.locked(func() { s.refusal = "not_in_channel" })
	cancel(t, g, a)
	awaitProblem(t, g, "not_in_channel")

	conn := connect(t, g)
	_, err := conn.Exec(t.Context(), `DELETE FROM notify_posts`)
	must(t, err)
	var problem string
	apptest.Eventually(t, "the rewrite is settled", func() bool {
		const settled = `SELECT problem FROM notify_channels WHERE NOT EXISTS (SELECT FROM notify_outbox WHERE kind = 'update')`
		return conn.QueryRow(t.Context(), settled).Scan(&problem) == nil
	})
	wantText(t, problem, "not_in_channel")
}
