package notifier_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/gate"
)

func TestAChangesetGetsOneMessageWhoseButtonsDecideAllOfIt(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	target := apptest.NewTarget(t, func(w http.ResponseWriter, _ *http.Request, earlier int) {
		if earlier == 1 {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	g := apptest.Start(t, strings.Replace(s.config(""), "tools:", fmt.Sprintf("tools:\n  pay: {summary: 'Pay {{args.n}}', http: {url: %q}}", target.URL), 1))
	g.Token("ana", apptest.Reviewer.Role)
	submission := gate.ChangesetSubmission{Key: "k", Title: "Pay everyone"}
	for n := range 3 {
		submission.Steps = append(submission.Steps, gate.Step{Tool: "pay", Args: fmt.Appendf(nil, `{"n":%d}`, n)})
	}
	c, _, err := g.App.Gate.SubmitChangeset(t.Context(), apptest.Agent, submission)
	must(t, err)

	asked := s.await(0, "Pay 0; Pay 1; Pay 2")
	wantText(t, asked.shown(), "Needs a decision", "Pay everyone", "3. Pay 2", g.URL+"/actions/"+c.ID)
	s.press(g, "UANA", asked.buttons()["accept"])
	if len(s.await(0, "Step 1 took effect. Step 2 failed, and had no effect. Step 3 did not run.").buttons()) > 0 {
		t.Error("a decided message has buttons")
	}
	g.Submit("refund", refund)
	s.await(1, "ch_1") // so no step had a message of its own
}

func TestAChangesetsMessageNamesItsTeam(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	target := apptest.NewTarget(t, func(http.ResponseWriter, *http.Request, int) {})
	g := apptest.Start(t, strings.Replace(s.config(""), "tools:", fmt.Sprintf("tools:\n  pay: {http: {url: %q}}", target.URL), 1))
	agent := apptest.Agent
	agent.Teams = []string{"payments"}
	steps := []gate.Step{{Tool: "pay", Args: []byte(`{"n":1}`)}, {Tool: "pay", Args: []byte(`{"n":2}`)}}
	_, _, err := g.App.Gate.SubmitChangeset(t.Context(), agent, gate.ChangesetSubmission{Key: "k", Title: "Pay both", Steps: steps})
	must(t, err)
	shown := s.await(0, "Pay both").shown()
	wantText(t, shown, "Team: payments")
	wantNoText(t, shown, "Tool:")
}
