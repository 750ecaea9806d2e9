package gate

import (
	"cmp"
	"context"

	"github.com/yesonce/yesonce/internal/action"
)

// Accept says yes to the revision that digest names. Enough accepts approve the action.
func (g *Gate) Accept(ctx context.Context, who action.Principal, id, digest, note string) (*action.Action, error) {
	if action.IsChangesetID(id) {
		return g.acceptChangeset(ctx, who, id, digest, note)
	}
	return g.actOnRecent(ctx, who, action.OpAccept, id, g.accepting(ctx, digest, note, func(a *action.Action) error { return a.Accept(who, note) }))
}

// accepting returns the edit that accepts a pending action once it has whatever the policies have come to demand.
// Those demands are saved even if they refuse the accept, so that the action shows why.
func (g *Gate) accepting(ctx context.Context, digest, note string, accept func(*action.Action) error) func(*action.Action) error {
	return func(a *action.Action) error {
		if err := cmp.Or(a.CheckDigest(digest), checkText("note", note, action.MaxTextBytes)); err != nil {
			return err
		}
		var ruling *action.Ruling
		if a.State == action.Pending && !a.IsStep() {
			ruling = g.tightened(a)
		}
		if ruling == nil {
			return accept(a)
		}
		a.Tighten(*ruling)
		if refusal := accept(a); refusal != nil {
			return cmp.Or(g.save(ctx, a), refusal)
		}
		return nil
	}
}

// Reject ends an action that has not started. Unless mayRetry, its twins are rejected too for as long as the twin window lasts.
func (g *Gate) Reject(ctx context.Context, who action.Principal, id, reason string, mayRetry bool) (*action.Action, error) {
	return g.RejectShown(ctx, who, id, "", reason, mayRetry)
}

// RejectShown is Reject that, given a digest, spares a revision the person has not seen, such as a colleague's correction.
func (g *Gate) RejectShown(ctx context.Context, who action.Principal, id, digest, reason string, mayRetry bool) (*action.Action, error) {
	if action.IsChangesetID(id) {
		return g.rejectChangeset(ctx, who, id, digest, reason, mayRetry)
	}
	return g.act(ctx, who, action.OpReject, id, func(a *action.Action) error {
		if err := cmp.Or(a.CheckDigest(cmp.Or(digest, a.Revision.Digest)), checkText("reason", reason, action.MaxTextBytes)); err != nil {
			return err
		}
		return a.Reject(who, reason, mayRetry)
	})
}

// Cancel withdraws an action that has not started.
func (g *Gate) Cancel(ctx context.Context, who action.Principal, id string) (*action.Action, error) {
	if action.IsChangesetID(id) {
		return g.actOnChangeset(ctx, who, action.OpCancel, id, func(c *action.Changeset) error { return c.Cancel(who) })
	}
	return g.act(ctx, who, action.OpCancel, id, func(a *action.Action) error { return a.Cancel(who) })
}
