package app_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/auth"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/postgres/pgtest"
)

// backUp dumps a gate's database into a new one, and returns that one's URL.
func backUp(t *testing.T, g *apptest.Gate) string {
	t.Helper()
	url := pgtest.Empty(t)
	dump, err := exec.CommandContext(t.Context(), pgtest.Program(t, "pg_dump"), "--format=custom", g.DatabaseURL).Output()
	if err != nil {
		t.Fatal(err)
	}
	restore := exec.CommandContext(t.Context(), pgtest.Program(t, "pg_restore"), "--dbname", url, "--single-transaction")
	restore.Stdin = bytes.NewReader(dump)
	if output, err := restore.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return url
}

func TestARetryOfAForgottenWriteGetsThatActionBack(t *testing.T) {
	t.Parallel()
	var target *apptest.Target
	target = apptest.NewTarget(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if sent := target.Requests("/checked"); r.URL.Path == "/seen" && len(sent) > 0 {
			_, _ = fmt.Fprint(w, sent[0].Key)
		}
	})
	config := strings.ReplaceAll(`
tools:
  checked: {http: {url: "URL/checked"}, check: {http: {url: "URL/seen"}, done_when: result.output == action.id}}
  deduplicated: {http: {url: "URL/deduplicated"}, idempotent: 24h}
  plain: {http: {url: "URL/plain"}}`, "URL", target.URL)
	g := apptest.Start(t, config)
	restored := backUp(t, g)
	submit := func(g *apptest.Gate, tool, key string) *action.Action {
		return g.SubmitWith(gate.Submission{Tool: tool, Key: key, Args: []byte(`{}`)})
	}
	ran := map[string]*action.Action{}
	for _, tool := range []string{"checked", "deduplicated", "plain"} {
		ran[tool] = g.Await(g.Accept(submit(g, tool, tool)), action.Succeeded)
	}
	unsent := submit(g, "plain", "unsent")
	g.Stop()

	g = apptest.StartWith(t, apptest.Options{Config: config, DatabaseURL: restored, DataDir: g.DataDir})
	other := apptest.StartWith(t, apptest.Options{Config: config, DatabaseURL: restored}) // its data directory remembers nothing
	resume(t, g)
	for tool, first := range ran {
		if again := submit(other, tool, tool); again.ID != first.ID || again.State != action.Uncertain || again.Happened() != action.Maybe {
			t.Fatalf("the retry of %s made %s, which is %s", first.ID, again.ID, again.State)
		}
	}
	if again := submit(g, "plain", "unsent"); again.ID == unsent.ID || again.State != action.Pending {
		t.Errorf("the retry of a write that never started is %s", again.State)
	}
	g.Await(ran["checked"], action.Succeeded)

	// A person who wrongly says that it did not happen causes no second effect at a target that deduplicates.
	resolve(t, g, g.Get(ran["deduplicated"]), action.No, true)
	g.Await(ran["deduplicated"], action.Succeeded)
	if sent := target.Requests("/deduplicated"); len(sent) != 2 || sent[0].Key != sent[1].Key {
		t.Errorf("the target that deduplicates got %v", sent)
	}
	if sent := len(target.Requests("/checked")) + len(target.Requests("/plain")); sent != 2 {
		t.Errorf("the other targets got %d writes", sent)
	}
}

func TestARetryOfAForgottenChangesetGetsItsStepsBack(t *testing.T) {
	t.Parallel()
	target := apptest.NewTarget(t, func(http.ResponseWriter, *http.Request, int) {})
	config := `tools: {pay: {http: {url: "` + target.URL + `/pay"}, idempotent: 24h}}`
	g := apptest.Start(t, config)
	restored := backUp(t, g)
	submit := func(g *apptest.Gate, key string, amounts ...int) *action.Changeset {
		s := gate.ChangesetSubmission{Key: key}
		for _, amount := range amounts {
			s.Steps = append(s.Steps, gate.Step{Tool: "pay", Args: fmt.Appendf(nil, `{"amount":%d}`, amount)})
		}
		c, _, err := g.App.Gate.SubmitChangeset(t.Context(), apptest.Agent, s)
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	ran, changed := submit(g, "same", 1, 2), submit(g, "changed", 3, 4)
	for _, c := range []*action.Changeset{ran, changed} {
		g.Accept(c.Line())
		g.Await(c.Steps[1], action.Succeeded)
	}
	g.Stop()

	g = apptest.StartWith(t, apptest.Options{Config: config, DatabaseURL: restored, DataDir: g.DataDir})
	resume(t, g)
	again := submit(g, "same", 1, 2)
	for i, step := range again.Steps {
		if step.ID != ran.Steps[i].ID || step.State != action.Uncertain {
			t.Fatalf("the retry of %s made %s, which is %s", ran.Steps[i].ID, step.ID, step.State)
		}
	}
	if other := submit(g, "changed", 3, 5); other.Steps[0].ID != changed.Steps[0].ID || other.Steps[1].ID == changed.Steps[1].ID {
		t.Error("a step must keep its id if it is the same write, and only then")
	}

	resolve(t, g, again.Steps[0], action.Yes, false)
	resolve(t, g, again.Steps[1], action.No, true)
	g.Await(again.Steps[1], action.Succeeded)
	if sent := target.Requests("/pay"); len(sent) != 5 || sent[4].Key != sent[1].Key {
		t.Errorf("the target got %v", sent)
	}
}

func TestARestoreUndoesNoRevokeAndNoErasure(t *testing.T) {
	t.Parallel()
	const config = `tools: {quick: {command: {argv: ["true"]}}}`
	g, ctx := apptest.Start(t, config), t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	g.Token("leaver", action.RoleReviewer)
	leaked, kept := g.Token("bot", action.RoleAgent), g.Token("bot", action.RoleAgent)
	g.Token("returned", action.RoleReviewer)
	must(g.App.Auth.Revoke(ctx, auth.Operator, "returned"))
	must(g.App.Auth.Restore(ctx, auth.Operator, "returned", ""))
	returned := g.Token("returned", action.RoleReviewer)
	private := g.Await(g.Accept(g.Submit("quick", `{"name": "private"}`)), action.Succeeded)
	g.Token("withdrawn", action.RoleReviewer)
	must(g.App.Auth.RevokeAgain(ctx, "withdrawn", "system:oidc"))
	must(g.App.Auth.Revoke(ctx, auth.Operator, "leaver"))
	must(g.App.Auth.Restore(ctx, auth.Operator, "leaver", ""))
	leaver := g.Token("leaver", action.RoleReviewer)
	restored := backUp(t, g)

	must(g.App.Auth.Revoke(ctx, auth.Operator, "withdrawn"))
	must(g.App.Auth.Revoke(ctx, auth.Operator, "leaver"))
	must(g.App.Auth.RevokeToken(ctx, auth.Operator, "bot", strings.TrimPrefix(action.Hash([]byte(leaked)), "sha256:")[:16]))
	_, err := g.App.Gate.Erase(ctx, apptest.Admin, private.ID)
	must(err)
	g.Stop()

	g = apptest.StartWith(t, apptest.Options{Config: config, DatabaseURL: restored, DataDir: g.DataDir})
	for token, want := range map[string]api.Code{leaver: api.CodeUnauthenticated, leaked: api.CodeUnauthenticated, kept: "", returned: ""} {
		if _, err := api.New(g.URL, token).Gap(ctx); api.CodeOf(err) != want {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if !g.Get(private).Erased {
		t.Error("the erased content is back")
	}
	if m, err := g.App.Store.Member(ctx, "withdrawn"); err != nil || m.RevokedBy != action.ActorGate {
		t.Errorf("a sign-in could lift the admin's revoke: %+v, %v", m, err)
	}
}
