package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/yesonce/yesonce/internal/action"
)

var (
	// ErrConflict says that nothing was written, because what the change rests on is out of date. Read again.
	ErrConflict = errors.New("changed by someone else")
	// ErrTooManyOpen says that the agent has all the drafts and pending actions it may have.
	ErrTooManyOpen = errors.New("too many open actions")
)

// OverLimitError says that nothing was written, because a policy that allowed the action is past its limit.
type OverLimitError struct{ Policy string }

func (e *OverLimitError) Error() string { return "policy " + e.Policy + " is past its limit" }

// Insert stores a new action with its first revision and events.
func (s *Store) Insert(ctx context.Context, a *action.Action, maxOpen int) error {
	if a.State != action.Draft && a.State != action.Pending {
		return s.commit(ctx, a, insertion(a, nil, 0))
	}
	// A guessed slot is nearly always free, and saves counting the agent's open actions.
	slot := rand.IntN(maxOpen)
	if err := s.commit(ctx, a, insertion(a, &slot, maxOpen)); !errors.Is(err, ErrConflict) {
		return err
	}
	slot, err := s.freeSlot(ctx, a, maxOpen)
	if err != nil {
		return err
	}
	return s.commit(ctx, a, insertion(a, &slot, 0))
}

func (s *Store) freeSlot(ctx context.Context, a *action.Action, maxOpen int) (int, error) {
	type room struct {
		Overtaken bool
		Open      int
		Slot      *int
	}
	found, err := one(ctx, s, pgx.RowToStructByPos[room], `
		WITH open AS (SELECT slot FROM actions WHERE agent = $1 AND state IN ('draft', 'pending')),
		     size AS (SELECT count(*)::int AS n FROM open)
		SELECT EXISTS (SELECT FROM actions WHERE key = $2 AND agent = $1)
		           OR EXISTS (SELECT FROM revisions WHERE fingerprint = $3 AND twin >= $4),
		       n,
		       (SELECT free FROM (SELECT generate_series(0, least($5::int - 1, n + 256)) EXCEPT SELECT slot FROM open) f (free)
		        ORDER BY random() LIMIT 1)
		FROM size`,
		a.Agent, []byte(a.Key), a.Revision.Fingerprint, nullIfZero(a.Revision.Twin), maxOpen)
	switch {
	case err != nil:
		return 0, err
	case found.Overtaken:
		return 0, ErrConflict
	case found.Open >= maxOpen || found.Slot == nil:
		return 0, ErrTooManyOpen
	}
	return *found.Slot, nil
}

// insertion makes the statement that adds a. With slots > 0 it applies only if slots alone account for
// the agent's open actions, which they do not after max_open was lowered or an action went back to pending.
func insertion(a *action.Action, slot *int, slots int) *statement {
	var st statement
	st.add(`WITH changed AS (
		INSERT INTO actions (id, agent, key, owner, tool, reason, metadata, after_id, caller, again, first_fingerprint, created_at, slot, `+stateColumns+`)
		SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, `,
		a.ID, a.Agent, []byte(a.Key), a.Owner, a.Tool, []byte(a.Reason), []byte(a.Metadata), nullIfZero(a.After),
		a.Caller, a.Again, a.FirstFingerprint, a.CreatedAt, slot)
	st.addState(a)
	st.add(` WHERE true`)
	if slots > 0 {
		const open = ` AND NOT EXISTS (SELECT FROM actions WHERE agent = ? AND state IN ('draft', 'pending') AND `
		st.add(open+`slot >= ?)`, a.Agent, slots)
		st.add(open+`slot IS NULL)`, a.Agent)
	}
	st.addGuards(a)
	st.add(` ON CONFLICT DO NOTHING RETURNING id, agent, tool, version)`)
	return &st
}

// Update stores the changes made to a since it was read, with their events.
func (s *Store) Update(ctx context.Context, a *action.Action) error {
	var st statement
	st.add(`WITH changed AS (UPDATE actions SET (` + stateColumns + `) = (`)
	st.addState(a)
	st.add(`)`)
	if a.State != action.Draft && a.State != action.Pending {
		st.add(`, slot = NULL`)
	}
	st.add(` WHERE id = ? AND version = ?`, a.ID, a.Version)
	st.addGuards(a)
	st.add(` RETURNING id, agent, tool, version)`)
	return s.commit(ctx, a, &st)
}

const stateColumns = `version, revision, target, state, path, not_applied, erased, holds_target,
	deciders, decisions, ending, result, dispatch, updated_at, expires_at, not_before, due_at`

func (st *statement) addState(a *action.Action) {
	path := []string{}
	for _, state := range a.Unsaved().Through {
		path = append(path, string(state))
	}
	deciders := []string{}
	for _, d := range a.Decisions {
		deciders = append(deciders, d.By)
	}
	var decisions []byte
	if len(a.Decisions) > 0 {
		decisions = encode(&a.Decisions)
	}
	st.add(`?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?`,
		a.Version+1, a.Revision.Number, a.Revision.Target, string(a.State), path, a.NotApplied, a.Erased, a.Dispatch.HoldsTarget,
		deciders, decisions, encode(nullIfZero(a.Ending)), encode(a.Result), encode(&a.Dispatch),
		a.UpdatedAt, a.ExpiresAt, nullTime(a.Dispatch.NotBefore), nullTime(a.Dispatch.DueAt))
}

// addGuards adds the conditions on other rows. Unique indexes settle the races that these miss,
// but by an error, which costs the neighbours in a group a second try.
func (st *statement) addGuards(a *action.Action) {
	unsaved := a.Unsaved()
	if unsaved.Revised && a.Revision.Twin > 0 {
		st.add(` AND NOT EXISTS (SELECT FROM revisions WHERE fingerprint = ? AND twin >= ?)`, a.Revision.Fingerprint, a.Revision.Twin)
	}
	if slices.Contains(unsaved.Through, action.Running) || unsaved.Reserved {
		st.add(` AND obstacle(?, ?, ?, ?, ?, ?) = ''`,
			a.ID, a.Agent, a.Revision.Target, nullIfZero(a.After), nullTime(a.Dispatch.NotBefore), a.Dispatch.ApprovedAt)
	}
}

// commit completes a statement that defines "changed" with everything that must be written along with that row.
func (s *Store) commit(ctx context.Context, a *action.Action, st *statement) error {
	unsaved := a.Unsaved()
	size := len(unsaved.Output)
	if unsaved.Revised {
		size += st.addRevision(a)
	}
	st.addOutput(a)
	if unsaved.Erased {
		st.addErasure(a)
	}
	if len(unsaved.Events) > 0 {
		st.add(`, recorded AS (INSERT INTO events (at, version, action_id, agent, actor, type, data)
			SELECT ?, version, id, agent, e.* FROM changed, (VALUES `, a.Now)
		for i, e := range unsaved.Events {
			if i > 0 {
				st.add(`, `)
			}
			st.add(`(?, ?, ?::json)`, e.Actor, string(e.Type), []byte(e.Data))
		}
		st.add(`) e)`)
	}
	st.add(` SELECT count(*) > 0`)
	limits := a.Revision.Ruling.Limits
	for _, limit := range limits {
		// An aggregate's argument is evaluated once for the changed row, and not at all without one.
		st.add(` AND count(take_allowance(?, ?, ?)) > 0`, limit.Policy, limit.Count, limit.Window)
	}
	st.add(` FROM changed`)

	applied, err := s.writes.do(ctx, &write{sql: st.text.String(), args: st.args, row: a.ID, alone: size > maxGroupedBytes || len(limits) > 0})
	if err != nil {
		return classify(err)
	}
	if !applied {
		return ErrConflict
	}
	if len(unsaved.Events) > 0 {
		s.signalWrote()
	}
	a.Saved()
	return nil
}

func (st *statement) addOutput(a *action.Action) {
	unsaved := a.Unsaved()
	if unsaved.Output != nil {
		st.add(`, kept AS (INSERT INTO outputs SELECT id, ? FROM changed
			ON CONFLICT (action_id) DO UPDATE SET output = excluded.output)`, unsaved.Output)
	}
}

func classify(err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	const uniqueViolation, serializationFailure, deadlock, overLimit = "23505", "40001", "40P01", "YO001"
	switch refusal.Code {
	case uniqueViolation, serializationFailure, deadlock:
		return ErrConflict
	case overLimit:
		return &OverLimitError{Policy: refusal.Detail}
	}
	return err
}
