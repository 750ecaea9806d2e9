package action

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Limits on a changeset.
const (
	MinSteps      = 2
	MaxSteps      = 100
	MaxTitleBytes = 1 << 10
	// MaxChangesetBytes bounds the arguments, plans and previews of all steps together, since they are read together.
	MaxChangesetBytes = 24 << 20
)

const (
	actionPrefix    = "act_"
	changesetPrefix = "chg_"
)

// Changeset is several actions that get one yes and run in order. It stores nothing of its own, so it cannot disagree
// with its steps: each comes after the one before it, each holds the title as its AgentSummary, and the first holds the key.
type Changeset struct {
	ID    string
	Steps []*Action
}

// IsChangesetID reports whether id has the form of a changeset's id.
func IsChangesetID(id string) bool {
	return strings.HasPrefix(id, changesetPrefix) && ValidID(FirstStepID(id))
}

// FirstStepID returns the id of a changeset's first step, from which its own is made. Any other id is returned as it is.
func FirstStepID(id string) string {
	if rest, found := strings.CutPrefix(id, changesetPrefix); found {
		return actionPrefix + rest
	}
	return id
}

// NewChangeset chains new actions, which have no revision yet. The first must hold the key, and gives the others their ids.
func NewChangeset(steps []*Action) *Changeset {
	c := &Changeset{ID: changesetPrefix + strings.TrimPrefix(steps[0].ID, actionPrefix), Steps: steps}
	for i, step := range steps {
		if step.Changeset, step.Step = c.ID, i+1; i > 0 {
			step.ID = stepID(steps[0].ID, step.Step, step.FirstFingerprint)
			step.After, step.Key = steps[i-1].ID, fmt.Sprintf("%s/%d", c.ID, step.Step)
		}
	}
	return c
}

// CloneAt returns a copy whose steps can be changed at this time.
func (c *Changeset) CloneAt(now time.Time, refused Refused) *Changeset {
	clone := &Changeset{ID: c.ID, Steps: make([]*Action, len(c.Steps))}
	for i, step := range c.Steps {
		clone.Steps[i] = step.Clone()
		clone.Steps[i].Now, clone.Steps[i].Refused = now, refused
	}
	return clone
}

// IsStep reports whether the action is one step of a changeset.
func (a *Action) IsStep() bool { return a.Step > 0 }

// Title is the agent's own name for the changeset.
func (c *Changeset) Title() string {
	return cmp.Or(strings.TrimSpace(c.unerased().Revision.AgentSummary), fmt.Sprintf("A changeset of %d steps", len(c.Steps)))
}

// Reason is why the agent says that it asks.
func (c *Changeset) Reason() string { return c.unerased().Reason }

func (c *Changeset) unerased() *Action {
	return c.Steps[max(0, slices.IndexFunc(c.Steps, func(step *Action) bool { return !step.Erased }))]
}

// Digest names the current revision of every step, in order.
func (c *Changeset) Digest() string {
	named := []byte("yesonce changeset v1\n" + c.ID + "\n")
	for _, step := range c.Steps {
		named = append(append(named, step.Revision.Digest...), '\n')
	}
	return Hash(named)
}

// Revision counts from 1, and grows whenever the digest changes.
func (c *Changeset) Revision() int {
	revision := 1
	for _, step := range c.Steps {
		revision += step.Revision.Number - 1
	}
	return revision
}

// Current returns the step that the changeset stands at: the first that is open, or else the one that stopped it, or else the last.
func (c *Changeset) Current() *Action {
	if i := slices.IndexFunc(c.Steps, func(step *Action) bool { return !step.State.Ended() }); i >= 0 {
		return c.Steps[i]
	}
	for _, state := range []State{Failed, Rejected, Expired, Cancelled} {
		if steps := c.in(state); len(steps) > 0 {
			return steps[0]
		}
	}
	return c.Steps[len(c.Steps)-1]
}

// State is that of the current step, but a changeset is running between two steps too.
func (c *Changeset) State() State {
	state := c.Current().State
	if state == Approved && c.Begun() {
		return Running
	}
	return state
}

// Begun reports whether some step has been sent, or may have been.
func (c *Changeset) Begun() bool {
	return slices.ContainsFunc(c.Steps, func(step *Action) bool {
		return step.Gap != nil || slices.Contains([]State{Running, Succeeded, Failed, Uncertain}, step.State)
	})
}

// Happened is yes if every step took effect, and no if none did. One that has ended part of the way is maybe.
func (c *Changeset) Happened() Happened {
	count := map[Happened]int{}
	for _, step := range c.Steps {
		count[step.Happened()]++
	}
	switch {
	case count[Yes] == len(c.Steps):
		return Yes
	case count[No] == len(c.Steps):
		return No
	case count[InProgress] > 0 && count[Maybe] == 0:
		return InProgress
	default:
		return Maybe
	}
}

// NeedsAgent reports whether a wait is over.
func (c *Changeset) NeedsAgent() bool { return c.Current().NeedsAgent() }

// Unsent returns the steps that can still start.
func (c *Changeset) Unsent() []*Action { return c.in(Pending, Approved) }

func (c *Changeset) in(states ...State) []*Action {
	return c.where(func(step *Action) bool { return slices.Contains(states, step.State) })
}

func (c *Changeset) where(keep func(*Action) bool) []*Action {
	return slices.DeleteFunc(slices.Clone(c.Steps), func(step *Action) bool { return !keep(step) })
}

// Changed returns the steps that have something to save. The store must write all of them or none.
func (c *Changeset) Changed() []*Action { return c.where((*Action).Changed) }

// Repeats reports whether other asks for the same writes in the same order.
func (c *Changeset) Repeats(other *Changeset) bool {
	return slices.EqualFunc(c.Steps, other.Steps, func(a, b *Action) bool { return a.FirstFingerprint == b.FirstFingerprint })
}

// PassesKeyOn reports whether its agent may use the key again, for changed steps. Nothing has run then.
func (c *Changeset) PassesKeyOn() bool { return c.Steps[0].PassesKeyOn() }

// InStep names the step that a refusal is about. Any other error is returned as it is.
func InStep(number int, err error) error {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	named := *refusal
	named.Detail = fmt.Sprintf("Step %d (steps[%d]): %s", number, number-1, refusal.Detail)
	return &named
}
