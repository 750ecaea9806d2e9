package gate

import (
	"context"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/tool"
)

func (g *Gate) lease(job Job) action.Lease {
	return action.Lease{Name: job.LeaseName, Length: g.Settings().Lease}
}

// today looks at all that a yes rests on, but for the preview.
func (g *Gate) today(ctx context.Context, t *tool.Tool, a *action.Action) action.Today {
	return action.Today{
		Tightened: g.tightened(a), Held: g.heldBecause(t),
		Settings: t.Settings, OtherDestination: t.Destination(ctx).Differs(a.Revision.Destination),
	}
}

// starter is a worker or a caller that wants to start an approved action.
type starter struct {
	tool *tool.Tool
	// reading is its lease while the gate reads the preview again, and running its lease from the start on.
	reading, running action.Lease
	callersLook      CallersLook
}

// start takes an approved action to running, if it is free to start and its yes still holds.
func (g *Gate) start(ctx context.Context, current *action.Action, s starter) (*action.Action, error) {
	t := s.tool
	reserves := rereads(t, &current.Revision) || current.IsStep()
	if reserves {
		var err error
		current, err = g.change(ctx, current, func(a *action.Action) error {
			if a.Reserve(s.reading); !a.Unsaved().Reserved {
				a.Release(s.reading)
			}
			return nil
		})
		if err != nil || current.State != action.Approved || !current.HeldBy(s.reading) {
			return current, err
		}
		// A caller who hangs up must not leave the target reserved.
		ctx = context.WithoutCancel(ctx)
	}
	if current.IsStep() {
		return g.startStep(ctx, current, t, s.running)
	}
	seen, refusal := lookAgain(ctx, t, current, s.callersLook)
	return g.change(ctx, current, func(a *action.Action) error {
		// A preview counts only for the revision that it was read for, and only if the target was held from then until now.
		if a.Revision.Number != current.Revision.Number || reserves && !a.HeldBy(s.reading) {
			return nil
		}
		today := g.today(ctx, t, a)
		seen.addTo(&today)
		today.Refusal = refusal
		changed := a.Start(s.running, today)
		if len(changed) == 0 {
			return nil
		}
		shown := seen
		if seen.skipped { // its settings have changed, and the new yes is asked with a new look
			shown, _ = lookAt(ctx, t, CallOf(a), CallersLook{})
		}
		r, err := redescribe(ctx, t, a, shown)
		if err != nil {
			a.FailUnsent(err)
			return nil
		}
		return g.goStale(ctx, t, a, r, changed)
	})
}

// goStale voids every yes, and asks again with the revision r.
func (g *Gate) goStale(ctx context.Context, t *tool.Tool, a *action.Action, r action.Revision, changed []string) error {
	r.Cause, r.By, r.Changed = action.CauseStale, action.ActorGate, changed
	r, _, err := g.judge(ctx, t, a, r)
	if err == nil {
		a.GoStale(r)
	}
	return err
}

// Refresh reads a pending action's preview again. If it has changed, or the write can no longer apply,
// the next revision says so now, and not after someone has accepted it. A step is left for its changeset's start.
func (g *Gate) Refresh(ctx context.Context, id string) (*action.Action, error) {
	return g.changeByID(ctx, id, func(a *action.Action) error {
		t, err := g.toolOf(a)
		if err != nil || a.State != action.Pending || !t.HasPreview || a.IsStep() {
			return err
		}
		today := g.today(ctx, t, a)
		if today.Preview, err = t.Preview(ctx, CallOf(a)); err != nil {
			today.Preview = &action.Preview{Kind: action.PreviewError, Source: action.FromGate, Text: err.Error()}
		} else if today.Preview.Failed() {
			return nil
		}
		changed := a.Revision.Changes(today)
		if len(changed) == 0 {
			return nil
		}
		r, err := redescribe(ctx, t, a, gatesLook(today.Preview))
		if err != nil {
			return err
		}
		return g.goStale(ctx, t, a, r, changed)
	})
}

// HoldWhen has the writes of an MCP server wait for as long as held gives a reason. Call it before anything is served.
func (g *Gate) HoldWhen(held func(server string) string) { g.held = held }

func (g *Gate) heldBecause(t *tool.Tool) string {
	if t.Upstream == nil || g.held == nil {
		return ""
	}
	return g.held(t.Upstream.Server)
}
