package gate_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/gate"
)

func TestOneKeyAcrossProcessesMakesOneAction(t *testing.T) {
	w := start(t, "max_open: 1")
	gates := []*gate.Gate{w.App.Gate, w.another(t).App.Gate}
	var ids sync.Map
	var created atomic.Int64
	together(50, func(i int) {
		a, replayed, err := gates[i%2].Submit(t.Context(), agent, gate.Submission{Tool: "pay", Key: "k"})
		if err != nil {
			t.Error(err)
			return
		}
		if first, _ := ids.LoadOrStore("id", a.ID); first != a.ID {
			t.Errorf("got both %s and %s", first, a.ID)
		}
		if !replayed {
			created.Add(1)
		}
	})
	equal(t, "created", created.Load(), 1)
}

func TestOfConcurrentTwinsAllButOneAreRepeats(t *testing.T) {
	w := start(t, "")
	gates := []*apptest.Gate{w.Gate, w.another(t)}
	var originals atomic.Int64
	together(30, func(i int) {
		if gates[i%2].Submit("pay", []string{`{"a":1,"b":2}`, `{"b": 2.0, "a": 1e0}`}[i%2]).Revision.Repeat == nil {
			originals.Add(1)
		}
	})
	equal(t, "originals", originals.Load(), 1)
}

func TestASuccessMakesRepeatsOnlyWithinTheWindow(t *testing.T) {
	w := start(t, "")
	done := w.Await(w.Accept(w.Submit("pay", `{}`)), action.Succeeded)
	repeat := w.Submit("pay", `{}`)
	equal(t, "repeat", *w.Get(repeat).Revision.Repeat, action.Repeat{Of: done.ID, Happened: action.Yes, At: done.UpdatedAt})
	ok[*action.Action](t)(w.App.Gate.Cancel(t.Context(), agent, repeat.ID))
	unknown := w.Await(w.Accept(w.Submit("broken", `{}`)), action.Uncertain)

	ok[any](t)(nil, w.Reload("twin_window: 1ms"+w.config))
	apptest.Eventually(t, "the window has passed", func() bool {
		return w.SubmitWith(gate.Submission{Tool: "pay", Draft: true}).Revision.Repeat == nil
	})
	equal(t, "the twin of an unknown outcome of any age", w.Submit("broken", `{}`).Revision.Repeat.Of, unknown.ID)
}

func TestAPendingActionSaysWhenALaterTwinHasRunFirst(t *testing.T) {
	w := start(t, "")
	first, later := w.Submit("pay", `{}`), w.Submit("pay", `{}`)
	equal(t, "the first is a repeat", w.Get(first).Revision.Repeat != nil, false)
	w.Await(w.Accept(later), action.Succeeded)
	equal(t, "what the first repeats", w.Get(first).Revision.Repeat.Of, later.ID)
}

func TestARejectionIsRemembered(t *testing.T) {
	w := start(t, "")
	ok[*action.Action](t)(w.App.Gate.Reject(t.Context(), reviewer, w.Submit("pay", `{"n": 1}`).ID, "Wrong \x00 customer", false))
	ok[*action.Action](t)(w.App.Gate.Reject(t.Context(), reviewer, w.Submit("pay", `{"n": 2}`).ID, "Not now", true))
	rule(w.Gate, allowAll)

	twin := w.Submit("pay", `{"n": 1}`)
	if twin.State != action.Rejected || !strings.Contains(twin.Next(), "customer") {
		t.Errorf("the twin is %s: %s", twin.State, twin.Next())
	}
	equal(t, "with again", w.SubmitWith(gate.Submission{Tool: "pay", Args: []byte(`{"n": 1}`), Again: true}).State, action.Pending)
	equal(t, "after may_retry", w.Submit("pay", `{"n": 2}`).State, action.Pending)
}

func TestAJoinGetsItsTwinUntilItHasTheResult(t *testing.T) {
	w := start(t, "")
	join := gate.Submission{Tool: "pay", Join: true}
	a := w.SubmitWith(join)
	together(10, func(int) { equal(t, "a join while pending", w.SubmitWith(join).ID, a.ID) })
	theirs, replayed, err := w.App.Gate.Submit(t.Context(), otherAgent, join)
	if err != nil || replayed || theirs.Revision.Repeat.Of != a.ID {
		t.Errorf("another agent's join: %+v, %v", theirs, err)
	}

	w.Await(w.Accept(a), action.Succeeded)
	equal(t, "a join for the result", w.SubmitWith(join).ID, a.ID)
	if next := w.SubmitWith(join); next.ID == a.ID || next.Revision.Repeat.Of != a.ID {
		t.Errorf("a join after the result gave %+v", next)
	}
}

func TestADraftIsJudgedWhenItIsSubmitted(t *testing.T) {
	w := start(t, "")
	request := gate.Submission{Tool: "previewed", Args: []byte(`{"account": 1}`), Key: "k", Draft: true}
	rule(w.Gate, allowAll)
	draft := w.SubmitWith(request)
	equal(t, "preview", draft.Revision.Preview.Text, "balance 0")
	equal(t, "happened", draft.Happened(), action.No)

	rule(w.Gate, action.DefaultRuling())
	twin := w.Submit("previewed", `{"account": 1}`)
	equal(t, "a draft's twin is a repeat", twin.Revision.Repeat != nil, false)
	w.balance.Store(5)
	request.Draft = false
	a := w.Get(w.SubmitWith(request))
	equal(t, "the submitted draft", fmt.Sprint(a.ID, a.State, a.Revision.Repeat.Of, a.Revision.Preview.Text), fmt.Sprint(draft.ID, action.Pending, twin.ID, "balance 5"))
	events(t, w, a, "drafted submitted")
}

func TestMaxOpenIsExactUnderRacesAndAfterAChange(t *testing.T) {
	w := start(t, "max_open: 7")
	gates := []*gate.Gate{w.App.Gate, w.another(t).App.Gate}
	submit := func(i int) (*action.Action, error) {
		a, _, err := gates[i%2].Submit(t.Context(), agent, gate.Submission{Tool: "pay", Key: fmt.Sprint(i), Args: fmt.Appendf(nil, `{"n": %d}`, i)})
		return a, err
	}
	together(30, func(i int) {
		if _, err := submit(i); err != nil && action.CodeOf(err) != action.CodeTooManyOpen {
			t.Error(err)
		}
	})
	open := ok[action.Page](t)(w.App.Gate.List(t.Context(), agent, action.Filter{})).Actions
	equal(t, "open actions", len(open), 7)

	for _, a := range open[:2] {
		ok[*action.Action](t)(w.App.Gate.Cancel(t.Context(), agent, a.ID))
	}
	ok[*action.Action](t)(submit(100))
	ok[any](t)(nil, w.Reload(strings.Replace(w.config, "max_open: 7", "max_open: 6", 1)))
	refused(t, action.CodeTooManyOpen)(submit(102))
}

func TestNoPolicyAllowsWhatItCannotJudge(t *testing.T) {
	w := start(t, "")
	rule(w.Gate, allowAll)
	w.balance.Store(-1)
	equal(t, "with a failed preview", w.Submit("previewed", `{"account": 1}`).State, action.Pending)
	equal(t, "with keys that differ in case", w.Submit("pay", `{"cents": 1, "Cents": 9999}`).State, action.Pending)
	events(t, w, w.Await(w.Submit("pay", `{"cents": 1}`), action.Succeeded), "submitted approved started succeeded")
}

func TestHappenedAnswersForAllAgentsAndListsOnlyOnesOwn(t *testing.T) {
	w := start(t, "")
	byTarget := func() string {
		answer := ok[action.Answer](t)(w.App.Gate.HappenedByTarget(t.Context(), otherAgent, "account/1"))
		return fmt.Sprint(answer.Happened, " ", len(answer.Actions))
	}
	equal(t, "at first", byTarget(), "no 0")
	a := w.SubmitWith(gate.Submission{Tool: "aimed", Args: []byte(`{"account": 1}`), Key: "k"})
	equal(t, "while pending", byTarget(), "in_progress 0")
	w.Await(w.Accept(a), action.Succeeded)
	w.Submit("aimed", `{"account": 1, "more": true}`)
	equal(t, "after a success", byTarget(), "yes 0")
	equal(t, "by content", ok[action.Answer](t)(w.App.Gate.HappenedByContent(t.Context(), otherAgent, "aimed", []byte(`{"account":1.0}`))).Happened, action.Yes)
	equal(t, "by another agent's key", ok[action.Answer](t)(w.App.Gate.HappenedByKey(t.Context(), otherAgent, "k")).Happened, action.No)
	equal(t, "by key, for a person", ok[action.Answer](t)(w.App.Gate.HappenedByKey(t.Context(), reviewer, "k")).Happened, action.Yes)
}

func TestArgumentsTooManyToCheckAreTooLargeAndLeaveTheKeyFree(t *testing.T) {
	t.Parallel()
	g := apptest.Start(t, `tools: {sum: {caller: {}, input: {properties: {n: {items: {minimum: 1}}}}}}`)
	s := gate.Submission{Tool: "sum", Key: "k", Args: []byte(`{"n": [` + strings.Repeat("1e1000,", 10_000) + `1]}`)}
	a, _, err := g.App.Gate.Submit(t.Context(), agent, s)
	refused(t, action.CodeTooLarge)(a, err)
	s.Args = []byte(`{"n": [1]}`)
	equal(t, "the state", g.SubmitWith(s).State, action.Pending)
}

func TestAHugeNumberInMetadataIsKeptAndHidesNoFaultAfterIt(t *testing.T) {
	t.Parallel()
	g := apptest.Start(t, `tools: {note: {caller: {}}}`)
	s := gate.Submission{Tool: "note", Key: "k", Metadata: []byte(`{"n": 1e999999999999, "a": 1, "a": 2}`)}
	a, _, err := g.App.Gate.Submit(t.Context(), agent, s)
	refused(t, action.CodeInvalidJSON)(a, err)
	s.Metadata = []byte(`{"n": 1e999999999999}`)
	equal(t, "the metadata", string(g.SubmitWith(s).Metadata), string(s.Metadata))
}
