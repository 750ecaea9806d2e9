package apptest

import (
	"crypto/rand"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/gate"
)

// Principals for tests that call the gate directly.
var (
	Agent    = action.Principal{Name: "bot", Role: action.RoleAgent}
	Reviewer = action.Principal{Name: "reviewer", Role: action.RoleReviewer}
	Admin    = action.Principal{Name: "admin", Role: action.RoleAdmin}
)

// Submit submits as Agent, under a new key.
func (g *Gate) Submit(tool, args string) *action.Action {
	g.t.Helper()
	return g.SubmitWith(gate.Submission{Tool: tool, Args: []byte(args)})
}

// SubmitWith submits as Agent, under a new key unless s has one or joins.
func (g *Gate) SubmitWith(s gate.Submission) *action.Action {
	g.t.Helper()
	if s.Key == "" && !s.Join {
		s.Key = rand.Text()
	}
	a, _, err := g.App.Gate.Submit(g.t.Context(), Agent, s)
	g.must(err)
	return a
}

// Accept accepts the revision that a holds, as Reviewer.
func (g *Gate) Accept(a *action.Action) *action.Action {
	g.t.Helper()
	a, err := g.App.Gate.Accept(g.t.Context(), Reviewer, a.ID, a.Revision.Digest, "")
	g.must(err)
	return a
}

// Get reads an action again, as Reviewer.
func (g *Gate) Get(a *action.Action) *action.Action {
	g.t.Helper()
	a, err := g.App.Gate.Get(g.t.Context(), Reviewer, a.ID)
	g.must(err)
	return a
}

// Await waits until the action is in a state, and returns it.
func (g *Gate) Await(a *action.Action, state action.State) *action.Action {
	g.t.Helper()
	defer func() {
		if a.State != state {
			g.t.Logf("its state is %s, with the result %+v and the events %v", a.State, a.Result, g.EventTypes(a))
		}
	}()
	Eventually(g.t, "the action is "+string(state), func() bool {
		a = g.Get(a)
		return a.State == state
	})
	return a
}

// EventTypes returns the types of an action's events, oldest first, without refusals.
func (g *Gate) EventTypes(a *action.Action) []action.EventType {
	g.t.Helper()
	events, err := g.App.Gate.Events(g.t.Context(), Reviewer, a.ID)
	g.must(err)
	var types []action.EventType
	for _, event := range events {
		if event.Type != action.EventRefused {
			types = append(types, event.Type)
		}
	}
	return types
}
