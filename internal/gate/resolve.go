package gate

import (
	"cmp"
	"context"
	"maps"

	"github.com/yesonce/yesonce/internal/action"
)

// Resolution is a person's answer to "did this happen?".
type Resolution struct {
	Digest   string
	Happened action.Happened // Yes or No
	Note     string
	Retry    bool // with No: run it again
}

func (r Resolution) check() error {
	switch {
	case r.Happened != action.Yes && r.Happened != action.No:
		return invalid("happened is %.64q; it must be \"yes\" or \"no\".", r.Happened)
	case r.Retry && r.Happened == action.Yes:
		return invalid("retry goes only with happened: \"no\"; what has happened must not run again.")
	}
	return checkText("note", r.Note, action.MaxTextBytes)
}

// Resolve settles an uncertain or failed action on a person's word.
func (g *Gate) Resolve(ctx context.Context, who action.Principal, id string, r Resolution) (*action.Action, error) {
	choice, settled := action.ResolveNo, action.Failed
	if r.Happened == action.Yes {
		choice, settled = action.ResolveYes, action.Succeeded
	}
	return g.act(ctx, who, OpResolve, id, func(a *action.Action) error {
		if err := cmp.Or(checkDigest(a, r.Digest), r.check()); err != nil {
			return err
		}
		if a.State == settled && !r.Retry && a.Decided(who.Name, choice) {
			return nil
		}
		if a.State != action.Uncertain && a.State != action.Failed {
			return wrongState(a, OpResolve)
		}
		decide(a, who, choice, r.Note)
		data := action.Data{"digest": a.Revision.Digest, "happened": r.Happened, "retry": r.Retry, "note": r.Note}
		if r.Retry {
			return g.retry(ctx, who, a, r.Note, data)
		}
		a.NotApplied = r.Happened == action.No
		a.Ending = action.Ending{By: who.Name, Reason: r.Note, ByPerson: true}
		a.Move(settled, who.Name, action.EventResolved, data)
		return nil
	})
}

// retry opens the next round. The new revision keeps the preview and settings that the person saw,
// since their accept counts for it: if either has changed, it goes stale before it runs.
func (g *Gate) retry(ctx context.Context, who action.Principal, a *action.Action, note string, data action.Data) error {
	if a.Erased {
		return action.Errorf(action.CodeWrongState, "Its arguments were erased, so it cannot run again.").
			Then("Resolve it without retry, and have the agent submit a new action.").About(a)
	}
	t, err := g.toolOf(a)
	if err != nil {
		return err
	}
	a.Dispatch = action.Dispatch{Round: a.Dispatch.Round + 1, Claims: a.Dispatch.Claims}
	a.NotApplied, a.Ending, a.Result = false, action.Ending{}, nil
	r := a.Revision
	if today, err := redescribe(t, a, nil); err == nil && today.Settings == r.Settings {
		r.Plan = today.Plan // names the new round's idempotency key
	}
	r.Number, r.Cause, r.By, r.Changed = r.Number+1, action.CauseRetry, who.Name, nil
	if err := g.revise(ctx, t, a, r); err != nil {
		return err
	}
	data["resolved_digest"] = data["digest"]
	maps.Copy(data, revisionData(a))
	a.Move(action.Pending, who.Name, action.EventResolved, data)
	if a.Bar(who) == nil {
		accept(a, who, note)
	}
	applyRuling(a)
	return nil
}
