package gate

import (
	"cmp"
	"context"
	"errors"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/tool"
)

// ChangesetSubmission is an agent's request for several writes, which get one yes and run in order.
type ChangesetSubmission struct {
	Key, Title, Reason string
	Again              bool
	Steps              []Step
}

// Step is one write of a changeset.
type Step struct {
	Tool string
	Args []byte // a JSON object; none means {}
}

// plannedStep is a step with its next revision, on which policy has not ruled yet.
type plannedStep struct {
	tool     *tool.Tool
	revision action.Revision
}

// SubmitChangeset records every step or none, or returns the changeset that the key already stands for.
func (g *Gate) SubmitChangeset(ctx context.Context, who action.Principal, s ChangesetSubmission) (c *action.Changeset, replayed bool, err error) {
	if err = permitted(who, action.OpSubmit); err == nil {
		c, replayed, err = g.submitChangeset(ctx, who, s)
	}
	if err != nil {
		return nil, false, g.audited(ctx, who, action.OpSubmit, "", err)
	}
	return g.deliverSteps(ctx, who, c), replayed, nil
}

func (g *Gate) submitChangeset(ctx context.Context, who action.Principal, s ChangesetSubmission) (c *action.Changeset, replayed bool, err error) {
	blank, submissions, err := g.blankChangeset(who, s)
	if err != nil {
		return nil, false, err
	}
	// A key that was used keeps its answer, whatever has become of the tools since, and costs no preview.
	if c, err = g.changesetOfKey(ctx, blank); c != nil || err != nil {
		return c, err == nil, err
	}
	gap := g.store.KnownGap()
	recalled, err := g.recallChangeset(ctx, blank)
	if err != nil {
		return nil, false, err
	}
	planned, err := g.planSteps(ctx, who, blank, submissions, s.Title)
	if err == nil {
		err = g.previewSteps(ctx, blank, planned)
	}
	if err != nil {
		return nil, false, err
	}
	var refused action.Refused
	for range maxTries {
		if gap == nil && g.store.KnownGap() != nil {
			return g.submitChangeset(ctx, who, s) // the database may have forgotten this very request
		}
		if c, err = g.newChangeset(ctx, blank, planned, refused, recalled); err == nil {
			err = g.saveChangeset(ctx, c)
		}
		if err == nil {
			return c, false, nil
		}
		full := action.CodeOf(err) == action.CodeTooManyOpen
		if !full && !errors.Is(err, store.ErrConflict) && !noteRefusal(&refused, err) {
			return nil, false, err
		}
		// The same request, sent twice at once, may have taken the key or the last places.
		if earlier, failure := g.changesetOfKey(ctx, blank); earlier != nil || failure != nil {
			return earlier, failure == nil, failure
		}
		if full {
			return nil, false, err
		}
	}
	return nil, false, errContended
}

func (s *ChangesetSubmission) check() error {
	switch count := len(s.Steps); {
	case count < action.MinSteps:
		return action.Invalid("steps holds %d; a changeset has %d to %d.", count, action.MinSteps, action.MaxSteps).Then("Submit a single write as an action.")
	case count > action.MaxSteps:
		return ErrTooManySteps
	}
	shared := Submission{Key: s.Key, Reason: s.Reason, Tool: "any", Metadata: objectOrEmpty(nil)}
	return cmp.Or(shared.check(), checkText("title", s.Title, action.MaxTitleBytes))
}

// ErrTooManySteps refuses a changeset that is too long. A door may return it as soon as it has counted that many.
var ErrTooManySteps = action.Errorf(action.CodeTooLarge, "steps holds more than %d, which is the limit.", action.MaxSteps).
	Then("Nothing was submitted. Split the changeset.")

// blankChangeset checks the form of a submission, and makes its steps without revisions.
func (g *Gate) blankChangeset(who action.Principal, s ChangesetSubmission) (*action.Changeset, []Submission, error) {
	if err := s.check(); err != nil {
		return nil, nil, err
	}
	steps, submissions := make([]*action.Action, len(s.Steps)), make([]Submission, len(s.Steps))
	for i, step := range s.Steps {
		submissions[i] = Submission{Tool: step.Tool, Args: step.Args, Key: s.Key, Reason: s.Reason, Again: s.Again}
		var err error
		if steps[i], err = g.blankAction(who, &submissions[i]); err != nil {
			return nil, nil, action.InStep(i+1, err)
		}
	}
	return action.NewChangeset(steps), submissions, nil
}

// changesetOfKey returns the changeset that blank's key stands for. It is nil if the key is new, or passes on to blank.
func (g *Gate) changesetOfKey(ctx context.Context, blank *action.Changeset) (*action.Changeset, error) {
	first := blank.Steps[0]
	holder, err := g.store.ActionByKey(ctx, first.Agent, first.Key)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	case holder.Step != 1:
		return nil, errKeyReused(first.Key, holder.ID, "is no changeset")
	}
	c, err := g.store.Changeset(ctx, holder.Changeset, false)
	switch {
	case err != nil:
		return nil, err
	case c.Repeats(blank):
		return g.changeChangeset(ctx, c, unchanged)
	case c.PassesKeyOn():
		first.KeyUse = holder.KeyUse + 1
		return nil, nil
	}
	return nil, errKeyReused(first.Key, c.ID, "has other steps")
}

func errKeyReused(key, holder, how string) error {
	return action.Errorf(action.CodeKeyReused, "The key %q already stands for %s, which %s.", key, holder, how).
		Then("To retry that, send it as it was first sent. For something different, use a new key.")
}

// planSteps validates every step, without a look at any target. All get the title and the reason, with the secrets of all masked.
func (g *Gate) planSteps(ctx context.Context, who action.Principal, blank *action.Changeset, submissions []Submission, title string) ([]plannedStep, error) {
	planned, reason := make([]plannedStep, len(blank.Steps)), submissions[0].Reason
	for i, step := range blank.Steps {
		t, r, err := g.firstRevision(ctx, who, step, submissions[i])
		if err == nil && t.Caller {
			err = action.Invalid("The caller runs %s, and a changeset holds only tools that the gate runs.", t.Name).Then("Submit that write as an action of its own.")
		}
		if unknown, ok := errors.AsType[*action.Error](err); ok && unknown.Code == action.CodeUnknownTool {
			err = unknown.Then("Nothing was submitted. List the tools, and use the name of one that the gate runs.")
		}
		call := callWith(step, r.Args)
		if err == nil {
			call.Key = blank.Steps[0].Key // which may hold the secrets of no step
			err = t.CheckKey(call)
		}
		if err != nil {
			return nil, action.InStep(step.Step, err)
		}
		planned[i], title, reason = plannedStep{t, r}, t.MaskWords(call, string(t.ScrubOutput(call, []byte(title)))), t.MaskWords(call, reason)
	}
	for i, step := range blank.Steps {
		planned[i].revision.AgentSummary, step.Reason = title, reason
	}
	return planned, nil
}

// previewSteps reads the previews one after the other, in one of the agent's turns.
func (g *Gate) previewSteps(ctx context.Context, blank *action.Changeset, planned []plannedStep) error {
	first := blank.Steps[0]
	waiting, cancel := context.WithTimeout(ctx, maxPreviewWait)
	defer cancel()
	_, endTurn, err := g.previewTurnsOf(first.Agent).take(waiting, &previewTurn{key: first.Key, ended: make(chan struct{})})
	defer endTurn()
	if err != nil {
		return err
	}
	size, targets := 0, map[string]bool{}
	for i, step := range blank.Steps {
		r := &planned[i].revision
		seen, err := lookAt(ctx, planned[i].tool, callWith(step, r.Args), CallersLook{})
		if err != nil && r.Target != "" && targets[r.Target] {
			seen, err = lookBeforeEarlierStep(err), nil
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return action.InStep(step.Step, err)
		}
		seen.applyTo(r)
		if size += (&action.Action{Revision: *r}).ContentBytes(); size > action.MaxChangesetBytes {
			return action.InStep(step.Step, action.Errorf(action.CodeTooLarge, "With this step, the arguments, plans and previews pass %d MiB, which is the limit.",
				action.MaxChangesetBytes>>20).Then("Nothing was submitted. Split the changeset."))
		}
		targets[r.Target] = true
	}
	return nil
}

// lookBeforeEarlierStep stands for a tool's refusal of a step whose target an earlier step has yet to change. It may apply by then.
func lookBeforeEarlierStep(refusal error) look {
	return gatesLook(&action.Preview{Kind: action.PreviewError, Source: action.FromGate, Text: refusal.Error(), Impossible: true})
}

// newChangeset returns the new changeset, as far as policy and the twins of its steps take it, if its agent has room for it.
func (g *Gate) newChangeset(ctx context.Context, blank *action.Changeset, planned []plannedStep, refused action.Refused, recalled bool) (*action.Changeset, error) {
	c := blank.CloneAt(g.store.Now(), refused)
	for _, step := range c.Steps {
		step.CreatedAt, step.UpdatedAt = step.Now, step.Now
	}
	judged, err := g.judgeSteps(ctx, c.Steps, planned)
	if err != nil {
		return nil, err
	}
	if recalled {
		c.Recall(judged)
		return c, nil
	}
	c.Submit(judged)
	first, maxOpen := c.Steps[0], g.Settings().MaxOpen
	if !needsSlot(first) {
		return c, g.admitApproved(ctx, first)
	}
	if len(c.Steps) > maxOpen {
		return nil, action.Errorf(action.CodeTooLarge, "It has %d steps, and an agent may have %d pending actions (max_open).", len(c.Steps), maxOpen).
			Then("Nothing was submitted. Split the changeset.")
	}
	slots, err := g.store.FreeSlots(ctx, first.Agent, maxOpen, len(c.Steps))
	if err == nil && len(slots) < len(c.Steps) {
		err = action.Errorf(action.CodeTooManyOpen, "%s has room for %d more pending actions, and each of the %d steps is one.", first.Agent, len(slots), len(c.Steps)).
			Then("Wait for decisions or cancel some, then send the same request again.")
	}
	for i, number := range slots {
		c.Steps[i].Slot.Number = number
	}
	return c, err
}

// judgeSteps is judge for steps that are saved together.
func (g *Gate) judgeSteps(ctx context.Context, steps []*action.Action, planned []plannedStep) ([]action.Judged, error) {
	var judged []action.Judged
	for i, step := range steps {
		t, r := planned[i].tool, planned[i].revision
		twins, err := g.twinsOf(ctx, t, step, &r)
		if err != nil {
			return nil, err
		}
		twins, r.Tables = twins.WithSteps(judged, &r), t.ChangedTables(callWith(step, r.Args))
		judged = append(judged, action.Judged{Step: step, Revision: g.judged(t, step, r, twins), Twins: twins})
	}
	return judged, nil
}
