package store

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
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

func pendingAction(s *Store) *action.Action {
	now := s.Now()
	id := action.NewID(now)
	a := &action.Action{ID: id, Key: id, Agent: "bot", Tool: "pay", Metadata: []byte("{}"), State: action.Draft, Now: now, CreatedAt: now}
	a.Revise(action.Revision{Number: 1, Args: []byte("{}"), Fingerprint: id, Twin: 1, Lifetime: time.Hour})
	a.Move(action.Pending, "bot", action.EventSubmitted, nil)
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
	noError(t, s.Insert(t.Context(), a, 10))
	noError(t, s.Sequence(t.Context()))
	for _, state := range []action.State{action.Running, action.Succeeded} {
		skipping := a.Clone()
		skipping.Move(state, "bot", action.EventStarted, nil)
		if err := s.Update(t.Context(), skipping); err == nil || MayPass(err) {
			t.Errorf("pending to %s: %v", state, err)
		}
	}
	for _, sql := range []string{
		`UPDATE actions SET state = 'approved'`, `DELETE FROM actions`,
		`UPDATE events SET actor = 'x'`, `DELETE FROM events`, `TRUNCATE events`, `DELETE FROM event_log`,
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
	noError(t, s.Insert(t.Context(), a, 10))
	_, err := s.pool.Exec(t.Context(), `ALTER TABLE events ADD CHECK (type <> 'approved')`)
	noError(t, err)
	a.Approve("reviewer")
	if err := s.Update(t.Context(), a); err == nil {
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
		group = append(group, inSlot(a, n, 10))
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

func TestOfRivalsInOneGroupExactlyOneApplies(t *testing.T) {
	s := openStore(t)
	stored := func(target string) *action.Action {
		a := pendingAction(s)
		a.Revision.Target = target
		noError(t, s.Insert(t.Context(), a, 100))
		return a
	}
	started := func(a *action.Action) *change {
		a = a.Clone()
		a.Approve("reviewer")
		a.Start("gate", a.Now)
		return changeOf(a)
	}
	fresh := func(slot int, edit func(*action.Action)) *change {
		a := pendingAction(s)
		edit(a)
		return inSlot(a, slot, 1000)
	}
	sameKey := func(a *action.Action) { a.Key = "same" }
	twin := func(a *action.Action) { a.Revision.Fingerprint = "same" }
	contested := stored("")
	rivals := map[string][]*change{
		"one action": {started(contested), started(contested)},
		"one target": {started(stored("db")), started(stored("db"))},
		"one key":    {fresh(100, sameKey), fresh(101, sameKey)},
		"twins":      {fresh(102, twin), fresh(103, twin)},
		"one slot":   {fresh(104, func(*action.Action) {}), fresh(104, func(*action.Action) {})},
	}
	// Sent, not committed: a second try apart would hide a statement that failed.
	noError(t, s.writes.send(slices.Concat(slices.Collect(maps.Values(rivals))...)))
	for name, pair := range rivals {
		if pair[0].applied == pair[1].applied {
			t.Errorf("%s: both have applied = %v", name, pair[0].applied)
		}
	}
	counts, err := collect(t.Context(), s, pgx.RowTo[string], `SELECT type || ' ' || count(*) FROM events GROUP BY type ORDER BY min(id)`)
	if fmt.Sprint(counts) != "[submitted 6 approved 2 started 2]" {
		t.Errorf("the events are %v (%v)", counts, err)
	}
}

func TestAnEventThatCommitsLateJoinsTheLogAtItsEnd(t *testing.T) {
	s := openStore(t)
	slow, err := s.pool.Begin(t.Context())
	noError(t, err)
	defer func() { _ = slow.Rollback(context.Background()) }()
	noError(t, slow.SendBatch(t.Context(), eventBatch([]action.Event{action.NewEvent("slow", "noted", nil)})).Close())
	noError(t, s.Record(t.Context(), action.NewEvent("quick", "noted", nil)))
	noError(t, s.Sequence(t.Context()))
	noError(t, slow.Commit(t.Context()))
	noError(t, s.Sequence(t.Context()))

	log, err := s.Log(t.Context(), 0, 10, "", 10)
	if err != nil || len(log) != 2 || log[1].Actor != "slow" || log[1].Position != 1 || log[1].ID > log[0].ID {
		t.Errorf("the log is %+v (%v)", log, err)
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
