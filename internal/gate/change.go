package gate

import (
	"context"
	"errors"
	"fmt"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

// maxTries bounds the retries after conflicts. Each conflict means that someone else made progress.
const maxTries = 100

var errContended = action.Errorf(action.CodeUnavailable, "Too many requests are changing the same thing at once.").
	Then("Send the same request again in a moment.")

// act is the frame of every use case on an existing action: role, visibility, change, and the audit of a refusal.
func (g *Gate) act(ctx context.Context, who action.Principal, op action.Op, id string, edit func(*action.Action) error) (*action.Action, error) {
	var a *action.Action
	err := permitted(who, op)
	if err == nil {
		a, err = g.load(ctx, who, id)
	}
	if err == nil {
		a, err = g.change(ctx, a, edit)
	}
	if err != nil {
		return nil, g.audited(ctx, who, op, id, err)
	}
	return g.deliver(ctx, who, a)
}

// actOnRecent is act for a plain decision. It first tries the copy that this process saved last, and so skips a read.
// Only a change that commits proves that copy current: any other outcome is worked out again from the database.
func (g *Gate) actOnRecent(ctx context.Context, who action.Principal, op action.Op, id string, edit func(*action.Action) error) (*action.Action, error) {
	if recent := g.hub.Recent(id); recent != nil && undecided(recent) && permitted(who, op) == nil && who.Sees(recent) {
		a, err := g.change(ctx, recent, edit)
		if err == nil && a.Version > recent.Version {
			return g.deliver(ctx, who, a)
		}
		if err != nil && action.CodeOf(err) == "" {
			return nil, err
		}
	}
	return g.act(ctx, who, op, id, edit)
}

// undecided reports whether a copy can be judged with no fresh look at pauses, or at who is still a reviewer.
func undecided(a *action.Action) bool { return a.State == action.Pending && len(a.Decisions) == 0 }

// changeByID is change for the gate's own work, on an action that it has yet to read.
func (g *Gate) changeByID(ctx context.Context, id string, edit func(*action.Action) error) (*action.Action, error) {
	current, err := g.store.Action(ctx, id)
	if err != nil {
		return nil, err
	}
	return g.change(ctx, current, edit)
}

// change applies edit to a copy of the action and saves it. One past its expiry expires before edit sees it,
// and one whose grant has ended returns to the inbox.
func (g *Gate) change(ctx context.Context, given *action.Action, edit func(*action.Action) error) (*action.Action, error) {
	readAgain := func() (*action.Action, error) { return g.store.Action(ctx, given.ID) }
	return untilSaved(given.ID, given, readAgain, func(current *action.Action, refused action.Refused) (a *action.Action, edited bool, err error) {
		a = current.Clone()
		a.Now, a.Refused = g.store.Now(), refused
		switch {
		case current == given && a.State == action.Approved && a.Overdue():
			return nil, false, store.ErrConflict // only a fresh read knows whether a pause has stopped its clock
		case a.Expire(), a.LoseGrant():
			return a, false, g.save(ctx, a)
		}
		if err = edit(a); err == nil && a.Changed() {
			err = g.save(ctx, a)
		}
		return a, true, err
	})
}

// attempt edits a copy of current and saves it. If time has changed it, it saves only that, and edited is false.
type attempt[T any] func(current T, refused action.Refused) (saved T, edited bool, err error)

// untilSaved is the read-edit-save loop. If anyone else wrote first, it reads again and repeats,
// so of any racing changes exactly one sees each state.
func untilSaved[T any](id string, current T, readAgain func() (T, error), try attempt[T]) (none T, _ error) {
	var refused action.Refused
	for range maxTries {
		saved, edited, err := try(current, refused)
		switch {
		case err == nil && edited:
			return saved, nil
		case err == nil:
			current = saved
		case noteRefusal(&refused, err):
		case !errors.Is(err, store.ErrConflict):
			return none, err
		default:
			if current, err = readAgain(); err != nil {
				return none, fmt.Errorf("read %s again: %w", id, err)
			}
		}
	}
	return none, errContended
}

// deliver notes that the agent is being told how its action ended, so that a later join does not return it again.
func (g *Gate) deliver(ctx context.Context, who action.Principal, a *action.Action) (*action.Action, error) {
	if who.Role != action.RoleAgent || !a.State.Ended() || a.Delivered || ctx.Err() != nil {
		return g.withRemarks(ctx, who, a.ForReader(who)), nil
	}
	g.store.NoteDelivered(a)
	// A caller without a key may join again at once, and in another process. The answer is true either way.
	if a.Keyless() {
		if err := g.store.FlushDelivered(ctx); err != nil {
			g.log.Warn("cannot note that a result was delivered", "action", a.ID, "error", err)
		}
	}
	return a, nil
}
