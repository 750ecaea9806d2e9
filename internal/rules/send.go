package rules

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/rules/gitrepo"
	"github.com/yesonce/yesonce/internal/sleep"
)

// receipt is the output of a write that succeeded.
type receipt struct {
	ID      string `json:"id,omitempty"`
	File    string `json:"file,omitempty"`
	Retired string `json:"retired,omitempty"`
	Commit  string `json:"commit"`
}

// Send implements executor.Executor. The trailer in git's history is what makes a second send harmless.
func (w writer) Send(ctx context.Context, call executor.Call) executor.Outcome {
	defer sleep.Wake(w.scanRequested)
	done, err := w.commit(ctx, call)
	if err == nil {
		output, _ := json.Marshal(done)
		return executor.Outcome{Verdict: action.SendSucceeded, Output: output}
	}
	outcome := executor.Outcome{Verdict: action.SendTryAgain, Detail: "Nothing was committed: " + err.Error() + "."}
	switch {
	case errors.Is(err, gitrepo.ErrUnsure):
		outcome.Verdict, outcome.Detail = action.SendUnknown, "The remote may have the commit: "+err.Error()+"."
	case errors.Is(err, gitrepo.ErrDeclined):
		outcome.Verdict = action.SendNotApplied
	case action.CodeOf(err) != "":
		outcome.Verdict, outcome.Detail = action.SendNeverApplied, "Nothing was committed. "+err.Error()
		if w.options.Remote != nil {
			outcome.Verdict = action.SendNotApplied // an earlier push may still be on its way
		}
	}
	return outcome
}

func (w writer) commit(ctx context.Context, call executor.Call) (receipt, error) {
	request, err := ReadRequest(w.tool, call.Args)
	if err != nil {
		return receipt{}, err
	}
	tx, err := w.repo.Begin(ctx)
	if err != nil {
		return receipt{}, err
	}
	defer tx.End()
	for {
		done, err := w.tryCommit(ctx, tx, request, call)
		if done.Commit != "" || err != nil && !errors.Is(err, gitrepo.ErrMoved) {
			return done, err
		}
		if ctx.Err() != nil {
			return done, cmp.Or(err, ctx.Err())
		}
	}
}

// tryCommit returns no commit and no error if it has only given git the file that it is to remove.
func (w writer) tryCommit(ctx context.Context, tx *gitrepo.Tx, request Request, call executor.Call) (receipt, error) {
	pullErr := tx.Pull(ctx)
	proposed := action.TimeOf(call.ActionID)
	// Even a clone that cannot follow the remote may have seen the commit there.
	if earlier, err := tx.Find(trailerFor(call.ActionID), proposed); earlier != "" {
		return w.receiptFor(call.ActionID, request, earlier), nil
	} else if err := cmp.Or(pullErr, err); err != nil {
		return receipt{}, err
	}
	a, err := w.options.Actions.Action(ctx, call.ActionID)
	if err != nil {
		return receipt{}, fmt.Errorf("cannot read the action: %w", err)
	}
	by := authorship{action: call.ActionID, agent: call.Agent, editedBy: Editors(a), acceptedBy: call.AcceptedBy, at: time.Now()}
	if by.at.Before(proposed) {
		by.at = proposed // or Find would take the commit for too old
	}
	c, err := w.plan(request, by)
	if err == nil {
		err = checkAccepted(a, call, c)
	}
	if err != nil {
		return receipt{}, err
	}
	if c.untracked {
		message := "Record rule before it is removed: " + clip(c.removed.Title, 100) + "\n"
		_, err := tx.Commit(ctx, gitrepo.Commit{Files: map[string][]byte{c.removed.Path: c.removedText}, Message: message, At: by.at})
		return receipt{}, err
	}
	hash, err := tx.Commit(ctx, gitrepo.Commit{Files: c.files, Message: c.message(by), At: by.at})
	if err != nil {
		return receipt{}, err
	}
	w.directory.rescan()
	done := receipt{Retired: request.Removes, Commit: hash}
	if c.added != nil {
		done.ID, done.File = c.added.ID, c.added.Path
	}
	return done, nil
}

// checkAccepted looks again while holding the repository, since a send may come long after the gate's own look.
func checkAccepted(a *action.Action, call executor.Call, c *change) error {
	switch {
	case a.State != action.Running || a.Dispatch.Round != call.Round:
		return errors.New("the action is no longer running")
	case a.Revision.Compared != action.Hash([]byte(c.compared)):
		return cannotApply("the rule changed after this was accepted")
	}
	return nil
}

// Editors returns the people whose words are in a proposal: whoever edited the rule on its page, and a reviewer who edited the action.
func Editors(a *action.Action) []string {
	switch {
	case a.Tool != ProposeTool:
		return nil
	case a.Agent == PageAgent:
		return distinct([]string{a.Owner, a.Revision.Editor})
	case a.Edited():
		return distinct([]string{a.Revision.Editor})
	default:
		return nil
	}
}

func (l *Library) receiptFor(actionID string, request Request, commit string) receipt {
	done := receipt{Retired: request.Removes, Commit: commit}
	if r := l.AddedBy(actionID); r != nil {
		done.ID, done.File = r.ID, r.Path
	}
	return done
}

// AddedBy returns the active rule that an action added, or nil.
func (l *Library) AddedBy(actionID string) *Rule {
	return l.directory.current().first(func(r *Rule) bool { return r.Action == actionID })
}
