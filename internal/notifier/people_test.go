package notifier_test

import (
	"fmt"
	"testing"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/gate"
)

// whileAway does something while the channel's process is stopped, and starts that again.
func whileAway(t *testing.T, g *apptest.Gate, config string, do func(*apptest.Gate)) *apptest.Gate {
	g.Stop()
	other := apptest.StartWith(t, apptest.Options{Config: tools, DatabaseURL: g.DatabaseURL, DataDir: g.DataDir})
	do(other)
	other.Stop()
	return apptest.StartWith(t, apptest.Options{Config: config, DatabaseURL: g.DatabaseURL, DataDir: g.DataDir})
}

func TestPeopleAreNotToldOfWhatNeedsNobody(t *testing.T) {
	s, g := startSlack(t, "")
	s.locked(func() { s.refusal = "internal_error" })
	queued := g.Submit("refund", refund)
	awaitProblem(t, g, "internal_error")
	whileAway(t, g, s.config(""), func(g *apptest.Gate) {
		s.locked(func() { s.refusal = "" })
		g.Accept(queued)
		g.Accept(g.Submit("refund", refund))
		g.SubmitWith(gate.Submission{Tool: "refund", Args: []byte(refund), Draft: true})
		g.Submit("refund", `{"charge": "the-last", "cents": 1}`)
	})
	s.await(0, "the-last")
}

func TestPeopleAreAskedAgainAfterStaleAndWhenTheOutcomeIsUnknown(t *testing.T) {
	s, g := startSlack(t, "")
	before, after := "3 rows", "4000 rows"
	a := g.SubmitWith(gate.Submission{Tool: "silent", Args: []byte(`{}`), CallersLook: gate.CallersLook{Preview: &before}})
	s.await(0, before)
	g.Accept(a)
	_, _ = g.App.Gate.Claim(t.Context(), apptest.Agent, a.ID, gate.Claim{Digest: a.Revision.Digest, Claim: "the-first-attempt", CallersLook: gate.CallersLook{Preview: &after}})
	wantText(t, s.await(1, "Needs a new decision").shown(), after, "Its preview changed since the accept")

	a = g.Accept(g.Await(a, action.Pending))
	_, err := g.App.Gate.Claim(t.Context(), apptest.Agent, a.ID, gate.Claim{Digest: a.Revision.Digest, Claim: "the-second-attempt", CallersLook: gate.CallersLook{Preview: &after}})
	must(t, err)
	if p := s.await(2, "Did this happen?"); len(p.buttons()) > 0 {
		t.Error("an uncertain action has buttons")
	}
}

// The test moves the stored times, since a busy machine could miss the moment between a real reminder and its expiry.
func TestOneReminderComesBeforeExpiry(t *testing.T) {
	s, g := startSlack(t, "")
	conn := connect(t, g)
	execute := func(statement string) {
		_, err := conn.Exec(t.Context(), statement)
		must(t, err)
	}
	decided, forgotten := g.Submit("brief", `{"n": 1}`), g.Submit("brief", `{"n": 2}`)
	s.await(1, "Needs a decision")
	apptest.Eventually(t, "both reminders are set for the last quarter of their time", func() (set bool) {
		must(t, conn.QueryRow(t.Context(), `SELECT count(*) = 2 FROM notify_outbox n JOIN actions a ON a.id = n.action_id
			WHERE n.kind = 'reminder' AND a.expires_at - n.due_at BETWEEN '119 minutes' AND '121 minutes'`).Scan(&set))
		return set
	})

	whileAway(t, g, s.config(""), func(g *apptest.Gate) {
		g.Accept(decided)
		execute(`UPDATE notify_outbox SET due_at = now() + interval '2 seconds' WHERE kind = 'reminder'`)
	})
	wantText(t, s.await(2, "Expires in").shown(), forgotten.ID)
	execute(`UPDATE actions SET expires_at = now()`)
	s.await(1, "Expired")
	s.await(2, "Expired")
	if s.count() != 3 {
		t.Error(s.count(), "messages were posted")
	}
}

func TestAFloodBecomesOneSummaryAWindow(t *testing.T) {
	const pace = "burst: 3, window: 3s"
	s, g := startSlack(t, pace)
	g = whileAway(t, g, s.config(pace), func(g *apptest.Gate) {
		for i := range 40 {
			g.Submit("refund", fmt.Sprintf(`{"charge": "ch_%d", "cents": 1}`, i))
		}
	})
	summary := s.await(0, "40 actions need a person")
	wantText(t, summary.shown(), "bot: Refund 1 cents on ch_0", "And 30 more", "Open the inbox")
	g.Submit("refund", `{"charge": "held-back", "cents": 1}`)
	s.await(1, "held-back")
	if len(summary.buttons()) > 0 {
		t.Error("a summary has buttons")
	}
}

func TestATrickleIsHeldOnceTheWindowIsFull(t *testing.T) {
	s, g := startSlack(t, "burst: 1, window: 1h")
	first := g.Submit("refund", refund)
	s.await(0, "ch_1")
	g.Submit("refund", `{"charge": "ch_2", "cents": 1}`)
	s.await(1, "ch_2")
	g.Submit("refund", `{"charge": "ch_3", "cents": 1}`)

	// Rewrites are not held. This one's failure and retry outlast the moment at which ch_3 was due.
	s.locked(func() { s.limited = 2 })
	g.Accept(first)
	s.await(0, "Accepted by")
	if s.count() != 2 {
		t.Error(s.count(), "messages were posted")
	}
}
