package gate

import (
	"context"
	"errors"
	"hash/crc32"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/tool"
)

// request is a submission that is well formed, on its way to being an action.
type request struct {
	Submission
	blank    *action.Action // the action before its first revision
	tool     *tool.Tool
	revision action.Revision
	twins    action.Twins // as last read
	// recalled says that it repeats a request that was started in a gap, and that blank has that action's id.
	recalled bool
}

// Submit makes an action, or returns the one that the key, or a join, already stands for.
func (g *Gate) Submit(ctx context.Context, who action.Principal, s Submission) (a *action.Action, replayed bool, err error) {
	if err = permitted(who, action.OpSubmit); err == nil {
		a, replayed, err = g.submit(ctx, who, s)
	}
	if err != nil {
		return nil, false, g.audited(ctx, who, action.OpSubmit, "", err)
	}
	if replayed && a.State == action.Draft && !s.Draft {
		a, err = g.SubmitDraft(ctx, who, a.ID)
		return a, true, err
	}
	a, err = g.deliver(ctx, who, a)
	return a, replayed, err
}

func (g *Gate) submit(ctx context.Context, who action.Principal, s Submission) (a *action.Action, replayed bool, err error) {
	blank, err := g.blankAction(who, &s)
	if err != nil {
		return nil, false, err
	}
	r, gap := &request{Submission: s, blank: blank}, g.store.KnownGap()
	if err := g.recall(ctx, r); err != nil {
		return nil, false, err
	}
	if r.tool, r.revision, err = g.firstRevision(ctx, who, blank, s); err != nil {
		// A key that was used keeps its answer, whatever has become of the tool since.
		r.tool, r.revision = nil, action.Revision{Fingerprint: blank.FirstFingerprint, Session: blank.Revision.Session}
		return g.replayOrRefuse(ctx, r, err)
	}

	if !s.Draft {
		if err := g.readGrants(ctx, who, blank); err != nil {
			return nil, false, err
		}
	}

	// A preview costs a call to the target, so it is not read for a replay, a refusal, or an action that is born rejected.
	if r.tool.Looks() {
		var endTurn func()
		a, replayed, endTurn, err = g.lookBeforePreview(ctx, r)
		defer endTurn()
		if replayed || err != nil {
			return a, replayed, err
		}
	}
	if a == nil || a.State != action.Rejected {
		seen, err := lookAt(ctx, r.tool, callWith(blank, s.Args), s.CallersLook)
		if err != nil {
			return nil, false, err
		}
		seen.applyTo(&r.revision)
	}

	// Key and content are nearly always new, so the first try does not look. If they are not, the store refuses it.
	if a, err = g.makeUnseen(ctx, r); a != nil {
		if err = g.save(ctx, a); !r.mayTryAgain(err) {
			return a, false, err
		}
	} else if err != nil {
		return nil, false, err
	}
	if gap == nil && g.store.KnownGap() != nil {
		return g.submit(ctx, who, s) // the database may have forgotten this very request
	}
	return g.lookAndSave(ctx, r)
}

// mayTryAgain reports whether a new look could lead to another outcome than err, and keeps what err has taught.
func (r *request) mayTryAgain(err error) bool {
	return errors.Is(err, store.ErrConflict) || noteRefusal(&r.blank.Refused, err)
}

// makeUnseen makes the action with no look at its key or its twins. It returns nil if the store's guards could not make up for that.
func (g *Gate) makeUnseen(ctx context.Context, r *request) (*action.Action, error) {
	names, err := g.otherNames(ctx, r.tool)
	if err != nil || r.Draft || r.recalled || len(names) > 0 {
		return nil, err
	}
	a := g.newAction(r)
	if g.guessSlot(a); g.admitApproved(ctx, a) != nil {
		return nil, nil // it may be a replay, which needs no room
	}
	return a, nil
}

// lookAndSave returns the action that the request stands for, or saves a new one. It repeats if anyone else wrote first.
func (g *Gate) lookAndSave(ctx context.Context, r *request) (a *action.Action, replayed bool, err error) {
	turn := &g.twinTurns[crc32.ChecksumIEEE([]byte(r.revision.Fingerprint))%uint32(len(g.twinTurns))]
	turn.Lock()
	defer turn.Unlock()
	for range maxTries {
		if a, replayed, err = g.lookAndMake(ctx, r); replayed || err != nil {
			return a, replayed, err
		}
		if err = g.save(ctx, a); !r.mayTryAgain(err) {
			return a, false, err
		}
	}
	return nil, false, errContended
}

// lookAndMake returns the action that the request stands for, or else a new one for which its agent has room. It saves nothing.
func (g *Gate) lookAndMake(ctx context.Context, r *request) (a *action.Action, replayed bool, err error) {
	r.blank.Now = g.store.Now()
	if a, err = g.earlier(ctx, r); a != nil || err != nil {
		return a, err == nil, err
	}
	if !r.blank.Keyless() {
		if r.twins, err = g.twinsOf(ctx, r.tool, r.blank, &r.revision); err != nil {
			return nil, false, err
		}
	}
	a = g.newAction(r)
	if err = g.findRoom(ctx, a); action.CodeOf(err) == action.CodeTooManyOpen {
		// The same request, sent twice at once, may have taken the last place.
		return g.replayOrRefuse(ctx, r, err)
	}
	return a, false, err
}

// newAction returns the new action, as far as policy and the twins that were last read take it.
func (g *Gate) newAction(r *request) *action.Action {
	a := r.blank.Clone()
	a.Now = g.store.Now()
	a.CreatedAt, a.UpdatedAt = a.Now, a.Now
	switch revision := g.judged(r.tool, a, r.revision, r.twins); {
	case r.recalled:
		a.Recall(revision)
	case r.Draft:
		a.SaveDraft(revision)
	default:
		a.Submit(revision, r.twins)
	}
	return a
}

// SubmitDraft puts a draft forward. Doing so again changes nothing.
func (g *Gate) SubmitDraft(ctx context.Context, who action.Principal, id string) (*action.Action, error) {
	return g.act(ctx, who, action.OpSubmit, id, func(a *action.Action) error {
		if isDraft, err := a.IsDraft(); !isDraft {
			return err
		}
		t, err := g.toolOf(a)
		if err != nil {
			return err
		}
		r, err := redescribe(ctx, t, a, look{})
		if err != nil {
			return err
		}
		if t.Looks() {
			seen, err := lookAt(ctx, t, CallOf(a), CallersLook{})
			if err != nil {
				return err
			}
			seen.applyTo(&r)
		} else {
			r.Preview, r.Compared, r.Effect = a.Revision.Preview, a.Revision.Compared, a.Revision.Effect
		}
		if err := g.readGrants(ctx, who, a); err != nil {
			return err
		}
		a.Now = g.store.Now()
		r.Number, r.Cause, r.By = a.Revision.Number, action.CauseSubmitted, who.Name
		r, twins, err := g.judge(ctx, t, a, r)
		if err != nil {
			return err
		}
		a.Submit(r, twins)
		return g.admitApproved(ctx, a)
	})
}
