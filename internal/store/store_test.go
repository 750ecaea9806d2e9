package store

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func openStore(t *testing.T) *Store {
	t.Helper()
	t.Parallel()
	s, err := Open(t.Context(), pgtest.Empty(t))
	noError(t, err)
	t.Cleanup(s.Close)
	return s
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var slots atomic.Int64

func pendingAction(s *Store) *action.Action { return submitted(s, action.DefaultRuling()) }

func submitted(s *Store, ruling action.Ruling) *action.Action {
	now := s.Now()
	id := action.NewID(now)
	a := &action.Action{ID: id, Key: id, Agent: "bot", Tool: "pay", Metadata: []byte("{}"), State: action.Draft, Now: now, CreatedAt: now}
	a.Slot.Number = int(slots.Add(1))
	a.Submit(action.Revision{Number: 1, Args: []byte("{}"), Fingerprint: id, Twin: 1, Lifetime: time.Hour, Ruling: ruling}, action.Twins{})
	return a
}

var reviewer = action.Principal{Name: "ana", Role: action.RoleReviewer}

// started returns a copy of a pending action that has been accepted, and has started.
func started(a *action.Action) *action.Action {
	a = a.Clone()
	_ = a.Accept(reviewer, "")
	a.Start(action.Lease{Name: "lease", Length: time.Hour}, action.Today{})
	return a
}

func TestProcessesThatStartTogetherMigrateOnce(t *testing.T) {
	url := pgtest.Empty(t)
	var all sync.WaitGroup
	for range 5 {
		all.Go(func() {
			s, err := Open(t.Context(), url)
			if err != nil {
				t.Error(err)
				return
			}
			s.Close()
		})
	}
	all.Wait()
}

func TestANewerSchemaIsRefused(t *testing.T) {
	s := openStore(t)
	_, err := s.pool.Exec(t.Context(), `INSERT INTO yesonce_migrations VALUES (9999)`)
	noError(t, err)
	if _, err := Open(t.Context(), s.pool.Config().ConnString()); err == nil || !strings.Contains(err.Error(), "newer yesonce") {
		t.Errorf("got %v", err)
	}
}

func TestTheDatabaseHasTheSameTransitionsAsTheCode(t *testing.T) {
	s := openStore(t)
	for _, from := range action.States {
		for _, to := range action.States {
			legal, err := one(t.Context(), s, pgx.RowTo[bool], `SELECT can_become($1, $2)`, string(from), string(to))
			if err != nil || legal != from.CanBecome(to) {
				t.Errorf("%s to %s: the database says %v (%v)", from, to, legal, err)
			}
		}
	}
}

func TestTheDatabaseRefusesIllegalMovesAndRewrittenHistory(t *testing.T) {
	s := openStore(t)
	a := pendingAction(s)
	noError(t, s.Save(t.Context(), a))
	for _, state := range []action.State{action.Running, action.Succeeded} {
		skipping := a.Clone()
		skipping.State, skipping.Unsaved().Through = state, []action.State{state}
		if err := s.Save(t.Context(), skipping); err == nil || MayPass(err) {
			t.Errorf("pending to %s: %v", state, err)
		}
	}
	for _, sql := range []string{
		`UPDATE actions SET state = 'approved'`, `DELETE FROM actions`,
		`UPDATE events SET actor = 'x'`, `DELETE FROM events`, `TRUNCATE events`,
	} {
		if _, err := s.pool.Exec(t.Context(), sql); err == nil {
			t.Errorf("%s went through", sql)
		}
	}
	if events, err := s.Events(t.Context(), a.ID); err != nil || len(events) != 1 {
		t.Errorf("the events are %v (%v)", events, err)
	}
}

func TestAChangeWhoseEventFailsIsNotKept(t *testing.T) {
	s := openStore(t)
	a := pendingAction(s)
	noError(t, s.Save(t.Context(), a))
	_, err := s.pool.Exec(t.Context(), `ALTER TABLE events ADD CHECK (type <> 'approved')`)
	noError(t, err)
	noError(t, a.Accept(reviewer, ""))
	if err := s.Save(t.Context(), a); err == nil {
		t.Error("the change was saved")
	}
	stored, err := s.Action(t.Context(), a.ID)
	if err != nil || stored.State != action.Pending {
		t.Errorf("the action is %+v (%v)", stored, err)
	}
}

func TestAFailingWriteDoesNotFailItsNeighbours(t *testing.T) {
	s := openStore(t)
	_, err := s.pool.Exec(t.Context(), `ALTER TABLE actions ADD CHECK (owner <> '3')`)
	noError(t, err)
	var group []*change
	for n := range 6 {
		a := pendingAction(s)
		a.Owner = fmt.Sprint(n)
		group = append(group, changeOf(a))
	}
	s.writes.commit(group)
	for _, c := range group {
		if (c.err != nil) != (c.Owner == "3") {
			t.Errorf("write %s: %v", c.Owner, c.err)
		}
	}
	if stored, err := collect(t.Context(), s, pgx.RowTo[string], `SELECT owner FROM actions ORDER BY 1`); fmt.Sprint(stored) != "[0 1 2 4 5]" {
		t.Errorf("stored %v (%v)", stored, err)
	}
}

func TestEveryChangeCommitsOnceWhileCallersTakeTurns(t *testing.T) {
	s := openStore(t)
	const writers = 2 * maxGroup
	var all sync.WaitGroup
	var startedOnTarget atomic.Int32
	for n := range writers {
		all.Go(func() {
			a := pendingAction(s)
			a.Slot.Number, a.Revision.Target = -n-1, fmt.Sprint("target ", n%3)
			if err := s.Save(t.Context(), a); err != nil {
				t.Error(err)
			} else if err = s.Save(t.Context(), started(a)); err == nil {
				startedOnTarget.Add(1)
			} else if !errors.Is(err, ErrConflict) {
				t.Error(err)
			}
		})
	}
	all.Wait()
	counts, err := collect(t.Context(), s, pgx.RowTo[string], `SELECT type || ' ' || count(*) FROM events GROUP BY type ORDER BY min(position)`)
	if want := fmt.Sprintf("[submitted %d accepted 3 approved 3 started 3]", writers); fmt.Sprint(counts) != want || startedOnTarget.Load() != 3 {
		t.Errorf("%d started, and the events are %v (%v)", startedOnTarget.Load(), counts, err)
	}
}

func TestAPanicInAGroupLeavesNobodyWaiting(t *testing.T) {
	s := openStore(t)
	unencodable, other := changeOf(pendingAction(s)), changeOf(pendingAction(s))
	unencodable.Dispatch.SentAt = time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC)
	unencodable.sent, other.sent = make(chan bool, 1), make(chan bool, 1)
	s.writes.queue = make(chan *change, 1)
	s.writes.queue <- other
	s.writes.turn <- struct{}{}
	func() {
		defer func() { _ = recover() }()
		s.writes.lead(unencodable)
	}()
	if len(other.sent) == 0 || !errors.Is(other.err, errBrokeOff) {
		t.Errorf("the other change was left with %v", other.err)
	}
	s.writes.queue = make(chan *change)
	noError(t, s.Save(t.Context(), pendingAction(s)))
}

func TestAClosedStoreSendsNothing(t *testing.T) {
	s := openStore(t)
	s.Close()
	if err := s.Save(t.Context(), pendingAction(s)); !errors.Is(err, errClosed) {
		t.Errorf("the save ended in %v", err)
	}
}

func TestOfRivalsInOneGroupExactlyOneApplies(t *testing.T) {
	s := openStore(t)
	stored := func(target string) *action.Action {
		a := pendingAction(s)
		a.Revision.Target = target
		noError(t, s.Save(t.Context(), a))
		return a
	}
	start := func(a *action.Action) *change { return changeOf(started(a)) }
	fresh := func(slot int, edit func(*action.Action)) *change {
		a := pendingAction(s)
		a.Slot.Number = -slot
		edit(a)
		return changeOf(a)
	}
	sameKey := func(a *action.Action) { a.Key = "same" }
	twin := func(a *action.Action) { a.Revision.Fingerprint = "same" }
	contested := stored("")
	rivals := map[string][]*change{
		"one action": {start(contested), start(contested)},
		"one target": {start(stored("db")), start(stored("db"))},
		"one key":    {fresh(100, sameKey), fresh(101, sameKey)},
		"twins":      {fresh(102, twin), fresh(103, twin)},
		"one slot":   {fresh(104, func(*action.Action) {}), fresh(104, func(*action.Action) {})},
	}
	// Sent, not committed: a second try apart would hide a statement that failed.
	for waiting := slices.Concat(slices.Collect(maps.Values(rivals))...); len(waiting) > 0; {
		var group []*change
		group, waiting = withoutClashes(waiting)
		noError(t, s.writes.send(group))
	}
	for name, pair := range rivals {
		if pair[0].applied == pair[1].applied {
			t.Errorf("%s: both have applied = %v", name, pair[0].applied)
		}
	}
	counts, err := collect(t.Context(), s, pgx.RowTo[string], `SELECT type || ' ' || count(*) FROM events GROUP BY type ORDER BY min(id)`)
	if fmt.Sprint(counts) != "[submitted 6 accepted 2 approved 2 started 2]" {
		t.Errorf("the events are %v (%v)", counts, err)
	}
}

func TestWritersThatRaceLeaveNoGapInTheLogAndNeverFillOneInLater(t *testing.T) {
	s := openStore(t)
	other, err := Open(t.Context(), s.pool.Config().ConnString())
	noError(t, err)
	defer other.Close()
	const rounds = 40
	var writers sync.WaitGroup
	for i, write := range []func() error{
		func() error { return s.Save(t.Context(), pendingAction(s)) },
		func() error { return other.Save(t.Context(), pendingAction(other)) },
		func() error { return other.Record(t.Context(), action.NewEvent("ana", "noted", nil)) },
		func() error { return s.SetPaused(t.Context(), "ana", action.NewID(s.Now()), true) },
	} {
		writers.Go(func() {
			for range rounds {
				if err := write(); err != nil {
					t.Errorf("writer %d: %v", i, err)
				}
			}
		})
	}
	defer writers.Wait()
	for next := int64(0); next < 4*rounds && !t.Failed(); {
		log, err := s.Log(t.Context(), next, 1000, "", 1000)
		noError(t, err)
		for _, event := range log {
			if next++; event.Position != next-1 {
				t.Fatalf("position %d came where %d was due", event.Position, next-1)
			}
		}
	}
}

func TestTheClockFollowsTheDatabaseNotThisMachine(t *testing.T) {
	var c clock
	asked := time.Now()
	database := asked.Add(-time.Hour)
	c.observe(database, asked, asked)
	// A slow answer that agrees with what is known must not set the clock back.
	c.observe(database.Add(time.Second), asked, asked.Add(time.Minute))
	if !c.database.Equal(database) || c.now().After(asked.Add(-time.Minute)) {
		t.Errorf("the clock says %v", c.now())
	}
	c.observe(database.Add(-time.Hour), asked, asked)
	if c.now().After(database) {
		t.Errorf("after the database's clock was set back, ours says %v", c.now())
	}
}
