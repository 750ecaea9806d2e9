package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

// Op is a use case that changes something.
type Op string

// The use cases that need a role. Every role may read, each what it sees.
const (
	OpSubmit  Op = "submit"
	OpCall    Op = "call" // an upstream's read, which runs with the gate's credentials
	OpCancel  Op = "cancel"
	OpAccept  Op = "accept"
	OpReject  Op = "reject"
	OpEdit    Op = "edit"
	OpResolve Op = "resolve"
	OpClaim   Op = "claim"
	OpReport  Op = "report"
	OpErase   Op = "erase"
	OpPause   Op = "pause"
)

var (
	agents    = []action.Role{action.RoleAgent}
	reviewers = []action.Role{action.RoleReviewer, action.RoleAdmin}
	admins    = []action.Role{action.RoleAdmin}

	rolesFor = map[Op][]action.Role{
		OpSubmit: agents, OpCall: agents, OpClaim: agents, OpReport: agents,
		OpAccept: reviewers, OpReject: reviewers, OpEdit: reviewers, OpResolve: reviewers,
		OpErase: admins, OpPause: admins,
		// Cancel narrows the reviewers' part to actions that a policy delays.
		OpCancel: {action.RoleAgent, action.RoleReviewer, action.RoleAdmin},
	}
)

// Permit checks the role alone, so that a front end can refuse before it reads a body. id may be empty.
func (g *Gate) Permit(ctx context.Context, who action.Principal, op Op, id ...string) error {
	about := strings.Join(id, "")
	err := permitted(who, op)
	if op == OpCancel && who.Role == action.RoleReviewer {
		if a, _ := g.load(ctx, who, about); a == nil || !delayed(a) {
			err = reviewerCannotCancel()
		}
	}
	return g.audited(ctx, who, op, about, err)
}

func delayed(a *action.Action) bool { return !a.Dispatch.NotBefore.IsZero() }

func reviewerCannotCancel() error {
	return action.Errorf(action.CodeForbidden, "Only its agent or an admin may cancel an action that no policy delays.").Then("Reject it instead.")
}

func permitted(who action.Principal, op Op) error {
	roles := rolesFor[op]
	if slices.Contains(roles, who.Role) {
		return nil
	}
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = string(role)
	}
	next := "Use a token with that role."
	if who.Role == action.RoleAgent {
		next = "A person does this. Wait on the action instead."
	}
	return action.Errorf(action.CodeForbidden, "%s has the role %s, and to %s needs the role %s.", who.Name, who.Role, op, strings.Join(names, " or ")).Then(next)
}

// audited records a refusal, in a transaction of its own, and returns err.
func (g *Gate) audited(ctx context.Context, who action.Principal, op Op, id string, err error) error {
	refusal, ok := errors.AsType[*action.Error](err)
	if !ok || refusal.Code == action.CodeUnavailable {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	event := action.NewEvent(who.Name, action.EventRefused, action.Data{"op": op, "code": refusal.Code})
	about := refusal.Action
	if about == nil && action.ValidID(id) {
		about, _ = g.store.Action(ctx, id)
	}
	if about != nil {
		event.ActionID, event.Agent = about.ID, about.Agent
	} else if who.Role == action.RoleAgent {
		event.Agent = who.Name
	}
	if failure := g.store.Record(ctx, event); failure != nil {
		g.log.Warn("cannot record a refusal", "error", failure)
	}
	return err
}

// load returns an action that who may see. Another agent's action looks like one that does not exist.
func (g *Gate) load(ctx context.Context, who action.Principal, id string) (*action.Action, error) {
	if action.ValidID(id) {
		a, err := g.store.Action(ctx, id)
		if err == nil && who.Sees(a) {
			return a, nil
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return nil, action.Errorf(action.CodeNotFound, "There is no action %.64q that you can see.", id).
		Then("Check the id, or ask by key whether it happened.")
}

// visibleAgent is the one agent whose actions who may see, or "" for all.
func visibleAgent(who action.Principal) string {
	if who.SeesAll() {
		return ""
	}
	return who.Name
}

func invalid(format string, args ...any) *action.Error {
	return action.Errorf(action.CodeInvalidRequest, format, args...).Then("Correct the request and send it again.")
}

func tooLarge(field string, size, limit int) error {
	stated := fmt.Sprintf("%d KiB", limit>>10)
	if limit >= 1<<20 {
		stated = fmt.Sprintf("%d MiB", limit>>20)
	}
	return action.Errorf(action.CodeTooLarge, "%s has %d bytes, and the limit is %s (%d bytes).", field, size, stated, limit).Then("Send less.")
}

func checkText(field, text string, limit int) error {
	if len(text) > limit {
		return tooLarge(field, len(text), limit)
	}
	if !utf8.ValidString(text) {
		return invalid("%s is not valid UTF-8.", field)
	}
	return nil
}

func checkDigest(a *action.Action, digest string) error {
	switch digest {
	case a.Revision.Digest:
		return nil
	case "":
		return invalid("digest is required: send the digest of the revision that was read.")
	}
	return action.Errorf(action.CodeStaleDigest, "That is not the digest of the action as it is now (revision %d).", a.Revision.Number).
		Then("Read the action again, and go on from what it says now.").About(a)
}

// wrongState refuses op, and says who got there first.
func wrongState(a *action.Action, op Op) *action.Error {
	how := ""
	if accepts := a.Accepts(); a.State.Ended() && a.Ending.By != "" && a.Ending.By != action.ActorGate && a.Result == nil {
		how = " by " + a.Ending.By
	} else if len(accepts) > 0 && a.State != action.Pending {
		how = " (accepted by " + accepts[len(accepts)-1].By + ")"
	}
	return action.Errorf(action.CodeWrongState, "Cannot %s this action: its state is %s%s.", op, a.State, how).About(a)
}
