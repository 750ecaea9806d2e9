package gate

import (
	"cmp"
	"context"

	"github.com/yesonce/yesonce/internal/action"
)

// actOnChangeset is act for a changeset. It returns the changeset's line.
func (g *Gate) actOnChangeset(ctx context.Context, who action.Principal, op action.Op, id string, edit func(*action.Changeset) error) (*action.Action, error) {
	var c *action.Changeset
	err := permitted(who, op)
	if err == nil {
		c, err = g.loadChangeset(ctx, who, id, false)
	}
	if err == nil {
		c, err = g.changeChangeset(ctx, c, edit)
	}
	if err != nil {
		return nil, g.audited(ctx, who, op, id, err)
	}
	return g.deliverSteps(ctx, who, c).Line(), nil
}

// acceptChangeset first holds the steps to today's policies, and saves what those demand even if it refuses the accept.
func (g *Gate) acceptChangeset(ctx context.Context, who action.Principal, id, digest, note string) (*action.Action, error) {
	return g.actOnChangeset(ctx, who, action.OpAccept, id, func(c *action.Changeset) error {
		if err := cmp.Or(c.CheckDigest(digest), checkText("note", note, action.MaxTextBytes)); err != nil {
			return err
		}
		if c.State() != action.Pending {
			return c.Accept(who, note)
		}
		var rulings []action.Ruling
		for _, step := range c.Unsent() {
			if ruling := g.tightened(step); ruling != nil {
				rulings = append(rulings, *ruling)
			}
		}
		c.Tighten(rulings)
		if refusal := c.Accept(who, note); refusal != nil {
			return cmp.Or(g.saveChangeset(ctx, c), refusal)
		}
		return nil
	})
}

func (g *Gate) rejectChangeset(ctx context.Context, who action.Principal, id, digest, reason string, mayRetry bool) (*action.Action, error) {
	return g.actOnChangeset(ctx, who, action.OpReject, id, func(c *action.Changeset) error {
		if err := cmp.Or(c.CheckDigest(cmp.Or(digest, c.Digest())), checkText("reason", reason, action.MaxTextBytes)); err != nil {
			return err
		}
		return c.Reject(who, reason, mayRetry)
	})
}

func unchanged(*action.Changeset) error { return nil }

// changeChangeset is change for all the steps of a changeset, which must have been read whole and a moment ago.
func (g *Gate) changeChangeset(ctx context.Context, given *action.Changeset, edit func(*action.Changeset) error) (*action.Changeset, error) {
	readAgain := func() (*action.Changeset, error) { return g.store.Changeset(ctx, given.ID, false) }
	return untilSaved(given.ID, given, readAgain, func(current *action.Changeset, refused action.Refused) (c *action.Changeset, edited bool, err error) {
		c = current.CloneAt(g.store.Now(), refused)
		if c.Expire() {
			return c, false, g.saveChangeset(ctx, c)
		}
		if err = edit(c); err == nil {
			err = g.saveChangeset(ctx, c)
		}
		return c, true, err
	})
}

// saveChangeset writes the steps that have changed. Workers and waits hear of them from the log.
func (g *Gate) saveChangeset(ctx context.Context, c *action.Changeset) error {
	var approved []*action.Action
	for _, step := range c.Changed() {
		if maskResult(step); step.JustApproved() {
			approved = append(approved, step)
		}
	}
	if err := g.store.SaveChangeset(ctx, c); err != nil {
		return err
	}
	for _, step := range approved {
		g.noteApproved(step)
	}
	return nil
}

// saveStep is save for one step. One that ends without success takes the steps that have not started with it, in one commit.
func (g *Gate) saveStep(ctx context.Context, step *action.Action) error {
	if !step.StopsChangeset() {
		return g.write(ctx, step)
	}
	c, err := g.store.Changeset(ctx, step.Changeset, true)
	if err != nil {
		return err
	}
	c.StopAt(step)
	if err = g.store.SaveChangeset(ctx, c); err == nil {
		g.hub.Publish(step)
	}
	return err
}

// checkRetry refuses to run a step again out of its order.
func (g *Gate) checkRetry(ctx context.Context, a *action.Action) error {
	if !a.IsStep() {
		return nil
	}
	c, err := g.store.Changeset(ctx, a.Changeset, true)
	if err != nil {
		return err
	}
	if refusal := c.RetryRefusal(a); refusal != nil {
		return refusal
	}
	return nil
}
