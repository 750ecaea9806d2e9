package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/policy"
	"github.com/yesonce/yesonce/internal/store"
)

// AcceptWithGrant is Accept that also makes a grant, in the same commit.
func (g *Gate) AcceptWithGrant(ctx context.Context, who action.Principal, id, digest, note string, request policy.GrantRequest) (*action.Action, error) {
	terms, err := g.prepareGrant(ctx, who, id, digest, request)
	if action.CodeOf(err) == action.CodeInvalidRequest { // like a body that cannot be read, it records nothing
		return nil, err
	} else if err != nil {
		return nil, g.audited(ctx, who, action.OpAccept, id, err)
	}
	return g.act(ctx, who, action.OpAccept, id, g.accepting(ctx, digest, note, func(a *action.Action) error { return a.AcceptWithGrant(who, note, terms) }))
}

// prepareGrant checks the request, and has every process look for this agent's grants from now on.
// That comes before the accept, since the agent may submit again the moment that it learns of it.
func (g *Gate) prepareGrant(ctx context.Context, who action.Principal, id, digest string, request policy.GrantRequest) (action.GrantTerms, error) {
	terms, err := request.Terms()
	if err = cmp.Or(permitted(who, action.OpAccept), err); err != nil {
		return terms, err
	}
	a, err := g.Get(ctx, who, id)
	if err != nil {
		return terms, err
	}
	if refusal := g.GrantRefusal(a, terms.Scope); refusal != nil {
		return terms, refusal
	}
	if err := a.CheckDigest(digest); err != nil || a.State != action.Pending {
		return terms, err
	}
	if err := g.store.ExpectGrant(ctx, a.Agent); err != nil {
		return terms, err
	}
	action.AwaitFreshPrincipals()
	return terms, nil
}

// GrantRefusal returns why no grant of this scope can be made with an accept of the action, or nil if one can.
func (g *Gate) GrantRefusal(a *action.Action, scope action.GrantScope) *action.Error {
	if t, configured := g.ConfiguredTool(a); configured && t.NeedsPerson {
		return action.Invalid("grant: %s always needs a person, so no grant could allow it.", a.Tool).Then("Accept it without a grant.")
	}
	return a.GrantRefusal(scope)
}

// Grants returns the grants in force that who sees: an agent's own, or those of a person's teams.
func (g *Gate) Grants(ctx context.Context, who action.Principal) ([]*action.Grant, error) {
	return g.store.Grants(ctx, who.View())
}

// Grant returns a grant that who sees, in force or not.
func (g *Gate) Grant(ctx context.Context, who action.Principal, id string) (*action.Grant, error) {
	grant, err := g.store.Grant(ctx, who.View(), id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, action.Errorf(action.CodeNotFound, "There is no grant %.64q that you can see.", id).Then("List the grants, and check the id.")
	}
	return grant, err
}

// RevokeGrant ends a grant, and returns to the inbox what it allowed and has not started. Doing so again changes nothing.
func (g *Gate) RevokeGrant(ctx context.Context, who action.Principal, id string) (*action.Grant, error) {
	var grant *action.Grant
	err := permitted(who, action.OpRevokeGrant)
	if err == nil {
		grant, err = g.Grant(ctx, who, id)
	}
	if err == nil {
		err = g.store.RevokeGrant(ctx, who.Name, grant)
	}
	if err != nil {
		return nil, g.audited(ctx, who, action.OpRevokeGrant, "", err)
	}
	// Nothing can start under it now, and a worker's sweep finishes whatever this leaves.
	if err := g.sweepGrants(ctx); err != nil {
		g.log.Warn("cannot return a revoked grant's actions to the inbox yet", "grant", id, "error", err)
	}
	return g.Grant(ctx, who, id)
}

// sweepGrants returns to the inbox the actions that wait to start under a grant that has ended.
func (g *Gate) sweepGrants(ctx context.Context) error {
	ended, err := g.store.EndedGrants(ctx)
	for _, grant := range ended {
		var failure error
		for _, id := range grant.Approved {
			failure = errors.Join(failure, g.loseGrant(ctx, id, grant.ID))
		}
		if failure == nil {
			failure = g.store.MarkGrantSwept(ctx, grant.ID)
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (g *Gate) loseGrant(ctx context.Context, id, grantID string) error {
	_, err := g.changeByID(ctx, id, func(a *action.Action) error {
		a.EndedGrants = []string{grantID}
		a.LoseGrant()
		return nil
	})
	return err
}

// readGrants gives an action that is about to be submitted the grants that might allow it.
func (g *Gate) readGrants(ctx context.Context, who action.Principal, a *action.Action) (err error) {
	if who.MayHaveGrants {
		a.Grants, err = g.store.GrantsFor(ctx, a.Agent, a.Tool)
	}
	return err
}

// grantFor returns the grant that may allow the action's next revision r. If only a twin is in the way of one, whyNot says so.
func grantFor(a *action.Action, r *action.Revision, twins action.Twins) (grant *action.GrantRef, whyNot string) {
	var covering []*action.GrantRef
	// A revision that went stale keeps the grant that counted it, and gets no other: a person's yes is not handed to a grant.
	if had := a.Revision.Ruling.Grant; had != nil && r.Cause == action.CauseStale && had.Scope.Coverage(a, r) == had.Scope.Coverage(a, &a.Revision) {
		covering = append(covering, had)
	}
	for _, g := range a.Grants {
		if r.Cause == action.CauseSubmitted && g.Coverage == g.Scope.Coverage(a, r) && policy.Holds(g.When, a.Question(r)) {
			covering = append(covering, &g.GrantRef)
		}
	}
	for _, g := range covering {
		switch {
		case slices.Contains(a.EndedGrants, g.ID) || !a.Now.Before(g.ExpiresAt):
		case g.Scope.AllowsBeside(twins):
			return g, ""
		case g.Scope == action.ScopeArgs:
			whyNot = "The grant by " + g.By + " does not allow it, since the same write is in progress or has an unknown outcome."
		default:
			whyNot = "It repeats an earlier action, which the grant by " + g.By + " does not allow."
		}
	}
	return nil, whyNot
}
