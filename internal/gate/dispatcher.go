package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/tool"
)

const sweptAtOnce = 500

// Dispatcher is the worker's side of the gate. It acts for no principal, so no front end is given one.
type Dispatcher struct{ gate *Gate }

// Attach makes starter the gate's worker. Call it before the gate serves.
func (g *Gate) Attach(starter Starter) Dispatcher {
	g.starter = starter
	return Dispatcher{g}
}

// Due lists the actions that need a worker now.
func (d Dispatcher) Due(ctx context.Context, exceptTools, exceptIDs []string, limit int) ([]store.Due, error) {
	return d.gate.store.Due(ctx, exceptTools, exceptIDs, limit)
}

// Load reads an action.
func (d Dispatcher) Load(ctx context.Context, id string) (*action.Action, error) {
	return d.gate.store.Action(ctx, id)
}

// Change applies edit to the action and saves it, reading again and repeating if anyone else wrote first.
func (d Dispatcher) Change(ctx context.Context, a *action.Action, edit func(*action.Action)) (*action.Action, error) {
	return d.gate.change(ctx, a, func(a *action.Action) error {
		edit(a)
		return nil
	})
}

// Paused reports whether dispatch is paused for an agent.
func (d Dispatcher) Paused(ctx context.Context, agent string) (bool, error) {
	pauses, err := d.gate.store.Pauses(ctx)
	return slices.ContainsFunc(pauses, func(p action.Pause) bool { return p.Agent == "" || p.Agent == agent }), err
}

// Begin takes an approved action to running under lease, if it is free and passes every check.
// t is the tool that will send it, or nil if this process has none by that name.
func (d Dispatcher) Begin(ctx context.Context, current *action.Action, t *tool.Tool, lease string) (*action.Action, error) {
	g := d.gate
	// mayGo also frees what a dead process reserved, if the action cannot start now.
	mayGo := func(a *action.Action) bool {
		switch {
		case a.State != action.Approved || a.Dispatch.Lease != lease && !a.Dispatch.Due(a.Now):
		case a.Caller || a.Obstacle != action.NoObstacle:
			if a.Dispatch.Lease != "" {
				release(a)
			}
		case t == nil || t.Caller:
			putOff(a, fmt.Sprintf("the tool %s is not available", a.Tool))
		default:
			return true
		}
		return false
	}
	previewed := t != nil && t.HasPreview
	var look freshLook
	if previewed {
		var err error
		current, err = d.Change(ctx, current, func(a *action.Action) {
			if mayGo(a) {
				a.Reserve(lease, a.Now.Add(g.Settings().Lease))
			}
		})
		if err != nil || current.State != action.Approved || current.Dispatch.Lease != lease {
			return current, err
		}
		look.preview, look.refusal = t.Preview(ctx, CallOf(current))
	}
	return g.change(ctx, current, func(a *action.Action) error {
		// A preview counts only if the target was held from before it was read until now.
		if previewed && a.Dispatch.Lease != lease || !mayGo(a) {
			return nil
		}
		cleared, err := g.clearToStart(ctx, t, a, look)
		if cleared {
			g.start(a, lease)
		}
		return err
	})
}

// Sweep expires the actions whose time has run out, and cancels those that wait for one that will not succeed.
func (d Dispatcher) Sweep(ctx context.Context) error {
	for {
		ids, err := d.gate.store.Lapsed(ctx, sweptAtOnce)
		for _, id := range ids {
			a, failure := d.Load(ctx, id)
			if failure == nil {
				_, failure = d.Change(ctx, a, cancelOrphan)
			}
			err = errors.Join(err, failure)
		}
		if err != nil || len(ids) < sweptAtOnce {
			return err
		}
	}
}

func cancelOrphan(a *action.Action) {
	if a.Obstacle == action.AfterFailed {
		a.End(action.Cancelled, action.EventCancelled, action.Ending{By: action.ActorGate, Reason: "it came after " + a.After + ", which did not succeed"})
	}
}
