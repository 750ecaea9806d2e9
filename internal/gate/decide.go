package gate

import (
	"cmp"
	"context"

	"github.com/yesonce/yesonce/internal/action"
)

// Accept says yes to the revision that digest names. Enough accepts approve the action.
func (g *Gate) Accept(ctx context.Context, who action.Principal, id, digest, note string) (*action.Action, error) {
	return g.actOnRecent(ctx, who, OpAccept, id, func(a *action.Action) error {
		if err := cmp.Or(checkDigest(a, digest), checkText("note", note, action.MaxTextBytes)); err != nil {
			return err
		}
		if a.Decided(who.Name, action.Accept) {
			return nil
		}
		if a.State != action.Pending {
			return wrongState(a, OpAccept)
		}
		if barred := a.Bar(who); barred != nil {
			return barred
		}
		accept(a, who, note)
		applyRuling(a)
		return nil
	})
}

func accept(a *action.Action, who action.Principal, note string) {
	decide(a, who, action.Accept, note)
	data := action.Data{"digest": a.Revision.Digest}
	if note != "" {
		data["note"] = note
	}
	if len(who.Groups) > 0 {
		data["groups"] = who.Groups
	}
	a.Record(who.Name, action.EventAccepted, data)
}

func decide(a *action.Action, who action.Principal, choice action.Choice, note string) {
	a.Decisions = append(a.Decisions, action.Decision{
		By: who.Name, Decision: choice, Note: note, Revision: a.Revision.Number, At: a.Now,
		Waited: a.Now.Sub(a.Revision.At), Groups: who.Groups,
	})
}

// Reject ends a pending action. Unless mayRetry, its twins are rejected too for as long as the twin window lasts.
func (g *Gate) Reject(ctx context.Context, who action.Principal, id, reason string, mayRetry bool) (*action.Action, error) {
	return g.RejectShown(ctx, who, id, "", reason, mayRetry)
}

// RejectShown is Reject that, given a digest, spares a revision the person has not seen, such as a colleague's correction.
func (g *Gate) RejectShown(ctx context.Context, who action.Principal, id, digest, reason string, mayRetry bool) (*action.Action, error) {
	return g.act(ctx, who, OpReject, id, func(a *action.Action) error {
		if digest != "" && digest != a.Revision.Digest {
			return checkDigest(a, digest)
		}
		if err := checkText("reason", reason, action.MaxTextBytes); err != nil || a.Decided(who.Name, action.Reject) {
			return err
		}
		if a.State != action.Pending {
			return wrongState(a, OpReject)
		}
		decide(a, who, action.Reject, reason)
		a.End(action.Rejected, action.EventRejected, action.Ending{By: who.Name, Reason: reason, ByPerson: true, MayRetry: mayRetry})
		return nil
	})
}

// Cancel withdraws an action that has not started. It is for its agent or an admin,
// and for any reviewer while a policy's delay holds the action, since that is what the delay is for.
func (g *Gate) Cancel(ctx context.Context, who action.Principal, id string) (*action.Action, error) {
	return g.act(ctx, who, OpCancel, id, func(a *action.Action) error {
		if who.Role == action.RoleReviewer && !delayed(a) {
			return reviewerCannotCancel()
		}
		if a.State == action.Cancelled && a.Ending.By == who.Name {
			return nil
		}
		if !a.State.Unsent() {
			return wrongState(a, OpCancel)
		}
		a.End(action.Cancelled, action.EventCancelled, action.Ending{By: who.Name})
		return nil
	})
}
