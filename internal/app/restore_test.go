package app_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/gate"
)

func afterRestore(t *testing.T, g *apptest.Gate, want map[action.State]int) {
	t.Helper()
	if marked, err := g.App.Store.AfterRestore(t.Context(), action.ActorOperator); err != nil || !maps.Equal(marked, want) {
		t.Fatalf("marked %v (%v), want %v", marked, err, want)
	}
}

func resume(t *testing.T, g *apptest.Gate) {
	t.Helper()
	if err := g.App.Gate.SetPaused(t.Context(), apptest.Admin, "", false); err != nil {
		t.Fatal(err)
	}
}

func resolve(t *testing.T, g *apptest.Gate, a *action.Action, happened action.Happened, retry bool) {
	t.Helper()
	resolution := gate.Resolution{Digest: a.Revision.Digest, Happened: happened, Retry: retry}
	if _, err := g.App.Gate.Resolve(t.Context(), apptest.Reviewer, a.ID, resolution); err != nil {
		t.Fatal(err)
	}
}

func TestAfterARestoreEveryOpenActionIsUncertainWithOneEvent(t *testing.T) {
	g := apptest.Start(t, `tools: {own: {caller: {}, target: shared}, quick: {command: {argv: ["true"]}}}`)
	ended := g.Await(g.Accept(g.Submit("quick", `{}`)), action.Succeeded)
	open := map[action.State]*action.Action{
		action.Running:  g.Accept(g.Submit("own", `{"n": 1}`)),
		action.Pending:  g.Submit("own", `{"n": 2}`),
		action.Draft:    g.SubmitWith(gate.Submission{Tool: "own", Args: []byte(`{"n": 3}`), Draft: true}),
		action.Approved: g.Accept(g.Submit("own", `{"n": 4}`)),
	}
	running := open[action.Running]
	if _, err := g.App.Gate.Claim(t.Context(), apptest.Agent, running.ID, gate.Claim{Digest: running.Revision.Digest, Claim: "c"}); err != nil {
		t.Fatal(err)
	}
	before := map[action.State][]action.EventType{}
	for was, a := range open {
		before[was] = g.EventTypes(a)
	}

	afterRestore(t, g, map[action.State]int{action.Draft: 1, action.Pending: 1, action.Approved: 1, action.Running: 1})
	afterRestore(t, g, nil)

	for was, a := range open {
		if now := g.Get(a); now.State != action.Uncertain || !slices.Equal(g.EventTypes(a), append(before[was], action.EventUncertain)) {
			t.Errorf("the %s action is %s, with the events %v", was, now.State, g.EventTypes(a))
		}
		events, _ := g.App.Store.Events(t.Context(), a.ID)
		var data struct{ Cause, Was string }
		if err := json.Unmarshal(events[len(events)-1].Data, &data); err != nil || data.Cause != "restore" || data.Was != string(was) {
			t.Errorf("the %s action's event says %+v (%v)", was, data, err)
		}
		if repeat := g.Submit("own", string(a.Revision.Args)).Revision.Repeat; repeat == nil || repeat.Of != a.ID || repeat.Happened != action.Maybe {
			t.Errorf("a twin of the %s action is marked %+v", was, repeat)
		}
	}
	if state := g.Get(ended).State; state != action.Succeeded {
		t.Errorf("an ended action became %s", state)
	}
	if _, err := g.App.Gate.Report(t.Context(), apptest.Agent, running.ID, gate.Report{Claim: "c", Status: action.Succeeded}); err != nil {
		t.Errorf("the claim's late report: %v", err)
	}
}

func TestAfterARestoreATargetStaysClosedUntilAllItsActionsAreResolved(t *testing.T) {
	target := apptest.NewTarget(t, nil)
	g := apptest.Start(t, fmt.Sprintf(`tools: {write: {http: {url: %q}, target: shared}}`, target.URL+"/write"))
	first, second := g.Submit("write", `{"n": 1}`), g.Submit("write", `{"n": 2}`)
	afterRestore(t, g, map[action.State]int{action.Pending: 2})

	resolve(t, g, first, action.No, true)
	if held := g.Get(first); held.State != action.Approved || held.Obstacle != action.Paused {
		t.Fatalf("while paused, a retry is %s (%s)", held.State, held.Obstacle)
	}
	resume(t, g)
	if held := g.Get(first); held.State != action.Approved || held.Obstacle != action.TargetBusy {
		t.Fatalf("beside an uncertain action, a retry is %s (%s)", held.State, held.Obstacle)
	}
	resolve(t, g, second, action.Yes, false)
	g.Await(first, action.Succeeded)
	if sent := target.Requests("/write"); len(sent) != 1 || sent[0].Body != `{"n": 1}` {
		t.Errorf("sent %v", sent)
	}
}

func TestAfterARestoreAToolsCheckSettlesWhatRanAndNothingIsSent(t *testing.T) {
	target := apptest.NewTarget(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.URL.Path != "/seen/ran" {
			w.WriteHeader(http.StatusNotFound)
		}
	})
	g := apptest.Start(t, fmt.Sprintf(`
tools:
  write:
    idempotent: 24h
    http: {url: "%[1]s/write"}
    check: {http: {url: "%[1]s/seen/{{args.name}}"}, done_when: result.status == 200}
`, target.URL))
	ran, other := g.Submit("write", `{"name": "ran"}`), g.Submit("write", `{"name": "other"}`)
	afterRestore(t, g, map[action.State]int{action.Pending: 2})
	g.Await(ran, action.Succeeded)
	resume(t, g)
	asked := len(target.Requests("/seen/other"))
	apptest.Eventually(t, "the check is asked again", func() bool { return len(target.Requests("/seen/other")) > asked+1 })
	if state, sent := g.Get(other).State, target.Requests("/write"); state != action.Uncertain || len(sent) > 0 {
		t.Errorf("the other action is %s, and the target got %v", state, sent)
	}
}
