package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store/evidence"
)

// guard makes a batch fail unless the database is as this process last saw it. Behind a pooler nothing else can tell.
// It returns the changes that may go into the batch, and a function that takes the batch's outcome. A change that is
// left out, or that the guard stops, is not applied: its caller reads again, and decides by the history as it is now.
func (w *historyWatch) guard(batch *pgx.Batch, group []*change) (admitted []*change, finish func(context.Context, error) error) {
	required, checked, gap := w.requiredHistory()
	if required == nil {
		return group, func(_ context.Context, err error) error { return err }
	}
	batch.Queue("require_history", required)
	admitted = slices.DeleteFunc(slices.Clone(group), func(c *change) bool {
		c.applied = false
		return gapForbids(gap, c) != nil
	})
	return admitted, func(ctx context.Context, err error) error {
		switch {
		case err == nil:
			w.rememberCommit(admitted, checked)
			w.journal(journalEntries(admitted, false))
		case historyChanged(err):
			_, err = w.awaitVerdict(ctx)
		case !rolledBack(err):
			w.rememberUnanswered()
			w.journal(journalEntries(admitted, true))
		}
		return err
	}
}

// requiredHistory returns the arguments of require_history, or nil in a command, and the part of the view that they stand for.
func (w *historyWatch) requiredHistory() (required args, own []evidence.Commit, gap *action.Gap) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.directory == nil {
		return nil, nil, nil
	}
	required = commitArgs(evidence.Commits(w.memory))
	required["changed_at"], required["started_at"], required["file"] = w.mark.changedAt, w.mark.startedAt, w.mark.file
	return required, w.memory.Own, w.gap.Load()
}

// rememberCommit runs before anyone learns of the commit, and so before its send. It replaces the commits that its
// guard found: a database that holds this one holds those.
func (w *historyWatch) rememberCommit(group []*change, checked []evidence.Commit) {
	i := slices.IndexFunc(group, func(c *change) bool { return c.applied && c.Action != nil && len(c.events) > 0 })
	if i < 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	overlapping := slices.DeleteFunc(slices.Clone(w.memory.Own), func(c evidence.Commit) bool { return slices.Contains(checked, c) })
	w.memory.Own = append(overlapping, evidence.Commit{ActionID: group[i].ID, At: group[i].Now})
	w.save(w.directory.WriteAndKeepOpen)
}

func (w *historyWatch) rememberUnanswered() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.memory.UnsureAt = w.memory.SeenAt
	w.save(w.directory.Write)
}

// gapForbids says why a gap rules a change out, if it does.
func gapForbids(gap *action.Gap, c *change) error {
	switch {
	case gap == nil || c.presumed() || c.Action == nil:
		return nil
	// To end it as unsent would say "nothing ran", which nobody knows yet. The success of a send is true either way.
	case gap.Holds() && c.Version > 0 && !c.CreatedAt.After(gap.To) && (c.State != action.Succeeded || c.Dispatch.Sends == 0):
		if !gap.Asking {
			return action.Errorf(action.CodeUnavailable, "%s It is marking the actions that were open.", gap.Summary()).
				Then("Send the same request again in a moment.")
		}
		refusal := action.Errorf(action.CodeWrongState, "%s Actions from before then cannot change until an admin has answered %q",
			gap.Summary(), action.GapQuestion).Then("Send the same request again after that answer.")
		refusal.Passing = true
		return refusal
	// Policy allowed it just before the gap was known.
	case gap.ResumedAt.IsZero() && c.Revision.Ruling.Verdict == action.Allow && slices.Contains(c.Unsaved().Through, action.Approved):
		return ErrConflict
	}
	return nil
}
