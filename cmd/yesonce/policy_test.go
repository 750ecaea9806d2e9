package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app/apptest"
)

func TestPolicyTestListsWhatWouldBeDecidedDifferently(t *testing.T) {
	g := apptest.Start(t, "tools: {refund: {caller: {}}}")
	small, large := g.Submit("refund", `{"cents": 1}`), g.Submit("refund", `{"cents": 9999}`)
	if _, err := g.App.Gate.Reject(t.Context(), apptest.Reviewer, small.ID, "", false); err != nil {
		t.Fatal(err)
	}
	changed := filepath.Join(t.TempDir(), "new.yaml")
	if err := os.WriteFile(changed, []byte(`policies: [{name: small, when: 'args.cents < 100', then: allow}]`), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	code := execute(t.Context(), []string{"policy", "test", "--config", changed, "--database-url", g.DatabaseURL}, nil, &out, &out)
	for _, want := range []string{small.ID, "review (default) -> allow (small)", "a person rejected it", "1 of 2 actions"} {
		if code != 0 || !strings.Contains(out.String(), want) || strings.Contains(out.String(), large.ID) {
			t.Errorf("exit %d, want %q in:\n%s", code, want, &out)
		}
	}
}

func TestABadReloadKeepsThePoliciesInForceAndTellsAdmins(t *testing.T) {
	const tools = "tools: {refund: {caller: {}}}\n"
	g := apptest.Start(t, tools)
	if err := g.Reload(tools + `policies: [{name: frozen, when: 'args.cents > 0', then: deny}]`); err != nil {
		t.Fatal(err)
	}
	if err := g.Reload(tools + `policies: [{name: all, when: 'true &&', then: allow}]`); err == nil {
		t.Error("a bad file was put in force")
	}
	if state := g.Submit("refund", `{"cents": 1}`).State; state != action.Rejected {
		t.Errorf("a denied action is %s", state)
	}
	if state := g.Submit("refund", `{}`).State; state != action.Pending {
		t.Errorf("an action for which the expression fails is %s", state)
	}
	problems := g.App.Health.List()
	if len(problems) != 2 || !strings.Contains(problems[0].Text, "yesonce.yaml:2") || !strings.Contains(problems[1].Text, "cents") {
		t.Errorf("admins see %+v", problems)
	}
}
