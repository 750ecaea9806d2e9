package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// GrantEndedError says that nothing was written, because the grant that allowed the action has ended or is used up.
type GrantEndedError struct{ ID string }

func (e *GrantEndedError) Error() string { return "the grant " + e.ID + " has ended" }

// restsOnGrant reports whether the change may apply only while a grant stands: it gives the action its yes, or starts it.
func (c *change) restsOnGrant() bool {
	return c.Revision.Ruling.Grant != nil && !c.presumed() && (c.starts() || slices.Contains(c.Unsaved().Through, action.Approved))
}

func queueGrants(batch *pgx.Batch, c *change) {
	id, version := c.ID, c.Version+1
	if g := c.Unsaved().Grant; g != nil {
		batch.Queue("insert_grant", args{
			"id": id, "version": version, "grant": g.ID, "team": g.Team, "scope": string(g.Scope), "coverage": g.Coverage, "condition": g.When,
			"made_by": g.By, "uses": g.Uses, "created_at": g.CreatedAt, "expires_at": g.ExpiresAt,
		})
	}
	if c.restsOnGrant() {
		batch.Queue("use_grant", args{"id": id, "version": version, "grant": c.Revision.Ruling.Grant.ID, "takes_use": c.TakesGrantUse()})
	}
}

// ExpectGrant sets MayHaveGrants of an agent for the next minute, and after that for as long as it has one.
func (s *Store) ExpectGrant(ctx context.Context, agent string) error {
	return s.exec(ctx, "expect_grant", args{"agent": agent})
}

func scanGrant(row pgx.CollectableRow, g *action.Grant, more ...any) error {
	var revokedAt *time.Time
	err := row.Scan(append([]any{
		&g.ID, &g.ActionID, &g.By, (*string)(&g.Scope), &g.ExpiresAt, &g.Agent, &g.Team, &g.Tool, &g.Coverage, &g.When,
		&g.Uses, &g.Used, &g.CreatedAt, &g.RevokedBy, &revokedAt,
	}, more...)...)
	g.ExpiresAt, g.CreatedAt, g.RevokedAt = g.ExpiresAt.UTC(), g.CreatedAt.UTC(), zeroIfNull(revokedAt).UTC()
	return err
}

// GrantsFor returns the grants in force for an agent's tool, without what only people are shown.
func (s *Store) GrantsFor(ctx context.Context, agent, tool string) ([]*action.Grant, error) {
	return collect(ctx, s, func(row pgx.CollectableRow) (*action.Grant, error) {
		g := new(action.Grant)
		return g, scanGrant(row, g)
	}, "find_grants_for", args{"agent": agent, "tool": tool})
}

// Grants returns the grants in force within a view, the newest first.
func (s *Store) Grants(ctx context.Context, view action.View) ([]*action.Grant, error) {
	return s.shownGrants(ctx, view, "")
}

// Grant returns a grant within a view, in force or not, or ErrNotFound.
func (s *Store) Grant(ctx context.Context, view action.View, id string) (*action.Grant, error) {
	if !action.ValidGrantID(id) {
		return nil, ErrNotFound
	}
	return firstRow(s.shownGrants(ctx, view, id))
}

func (s *Store) shownGrants(ctx context.Context, view action.View, id string) ([]*action.Grant, error) {
	return collect(ctx, s, func(row pgx.CollectableRow) (*action.Grant, error) {
		var g action.Grant
		var encoded []byte
		var shown action.Shown
		err := scanGrant(row, &g, &g.Summary, &g.Target, &encoded, &g.Allowed)
		err = errors.Join(err, decode(encoded, &shown))
		g.Target = cmp.Or(shown.MaskedTarget, g.Target)
		return &g, err
	}, "list_grants", args{"id": id, "agent": view.Agent, "teams": view.Teams, "max_listed": action.MaxGrantedListed})
}

// GrantIDs returns the id of every grant that was ever made.
func (s *Store) GrantIDs(ctx context.Context) ([]string, error) {
	return collect(ctx, s, pgx.RowTo[string], "list_grant_ids", args{})
}

// GrantedSince returns the ids of the actions, none older than since, that a grant allowed, in order.
func (s *Store) GrantedSince(ctx context.Context, since time.Time) ([]string, error) {
	ids, err := collect(ctx, s, pgx.RowTo[string], "list_granted_actions", args{"first_id": action.FirstIDAt(since)})
	slices.Sort(ids)
	return ids, err
}

// RevokeGrant ends a grant. One that has ended is left as it is.
func (s *Store) RevokeGrant(ctx context.Context, by string, g *action.Grant) error {
	return s.withEvents(ctx, func(tx pgx.Tx) ([]action.Event, error) {
		return revokeGrants(ctx, tx, by, "revoked", "revoke_grants", args{"id": g.ID})
	})
}

// revokeGrantsAfterGap ends every grant. A database that went back may have forgotten a revoke, or some uses.
func revokeGrantsAfterGap(ctx context.Context, tx pgx.Tx, actor string) ([]action.Event, error) {
	return revokeGrants(ctx, tx, actor, "gap", "revoke_grants", args{"id": ""})
}

// RevokeGrantsWithoutAccess ends the grants that the names, as they are now, leave no ground for, and those made by the demoted.
func (t AccessTx) RevokeGrantsWithoutAccess(ctx context.Context, actor string, demoted []string) ([]action.Event, error) {
	return revokeGrants(ctx, t.tx, actor, "access", "revoke_grants_without_access", args{"demoted": demoted})
}

func revokeGrants(ctx context.Context, tx pgx.Tx, by, cause, statement string, arguments args) ([]action.Event, error) {
	arguments["by"] = by
	return collectOn(ctx, tx, func(row pgx.CollectableRow) (action.Event, error) {
		var g action.Grant
		err := row.Scan(&g.ID, &g.ActionID, &g.Agent)
		return g.RevokedEvent(by, cause), err
	}, statement, arguments)
}

// EndedGrant is a grant that has ended, with the actions that it allowed and that are still approved.
type EndedGrant struct {
	ID       string
	Approved []string
}

// EndedGrants returns those that have not been marked as swept. While a gap holds every action, it returns none.
func (s *Store) EndedGrants(ctx context.Context) ([]EndedGrant, error) {
	if s.KnownGap().Holds() {
		return nil, nil
	}
	return collect(ctx, s, pgx.RowToStructByPos[EndedGrant], "find_ended_grants", args{})
}

// MarkGrantSwept notes that nothing waits to start under a grant that has ended.
func (s *Store) MarkGrantSwept(ctx context.Context, id string) error {
	return s.exec(ctx, "mark_grant_swept", args{"id": id})
}
