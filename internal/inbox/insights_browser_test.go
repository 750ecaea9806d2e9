//go:build browser

package inbox_test

import (
	"fmt"
	"testing"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/inbox/browsertest"
)

func TestBrowserInsightsSuggestAPolicyForRoutineAccepts(t *testing.T) {
	g := apptest.Start(t, `
tools: {restart: {caller: {}}, refund: {caller: {}}}
policies: [{name: small, when: 'tool == "refund" && args.cents < 100', then: allow}]`)
	person := browsertest.Start(t).Person()
	person.SignIn(g.URL, g.Token("auditor", action.RoleAuditor))
	person.Click(`nav a[href="/insights"]`)
	person.WaitText("main", "Nothing to sum up yet")
	person.Audit("insights-empty")

	for i := range 5 {
		g.Accept(g.Submit("restart", fmt.Sprintf(`{"host": %d}`, i)))
	}
	g.Submit("refund", `{"cents": 1}`)
	g.Accept(g.Submit("refund", `{"cents": 500}`))
	if _, err := g.App.Gate.Reject(t.Context(), apptest.Reviewer, g.Submit("refund", `{"cents": 900}`).ID, "", false); err != nil {
		t.Fatal(err)
	}
	person.Open(g.URL + "/insights")
	for _, text := range []string{"restart is always accepted", `tool == "restart" && agent in ["bot"]`, "50%", "1 allowed, 0 denied"} {
		person.WaitText("main", text)
	}
	person.Audit("insights")
}
