package store

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/yesonce/yesonce/internal/action"
)

// change is what one caller has to commit: the unsaved part of an action, or events that go with no action's change.
type change struct {
	*action.Action
	events []action.Event
	// flushes says that the group must take the deliveries along.
	flushes bool

	applied bool
	err     error
	sent    chan bool // says whether the group that took it from the queue has sent it
}

func changeOf(a *action.Action) *change { return &change{Action: a, events: a.Unsaved().Events} }

// id is empty for a change with no action.
func (c *change) id() string {
	if c.Action == nil {
		return ""
	}
	return c.ID
}

// presumed reports whether the action is taken to have been sent before a restore, which no obstacle can prevent.
func (c *change) presumed() bool { return c.Action != nil && c.Unsaved().Presumed }

func (c *change) inserts() bool { return c.Action != nil && c.Version == 0 }
func (c *change) updates() bool { return c.Action != nil && c.Version > 0 }
func (c *change) revises() bool { return c.Action != nil && c.Unsaved().Revised }

// starts reports whether the change may apply only if nothing stands in the action's way.
func (c *change) starts() bool {
	return !c.presumed() && (slices.Contains(c.Unsaved().Through, action.Running) || c.Unsaved().Reserved)
}

// alone reports whether the change would slow its neighbours, being large or likely to fail.
func (c *change) alone() bool {
	if c.Action == nil {
		return false
	}
	r := &c.Revision
	size := len(c.Unsaved().Output)
	if c.revises() {
		size += len(r.Args) + len(r.MaskedArgs) + len(r.Plan) + len(zeroIfNull(r.Preview).Text)
	}
	return size > maxGroupedBytes || c.Unsaved().Erased || len(r.Ruling.Limits) > 0 || c.restsOnGrant()
}

// clashes reports whether c's guards need to see what other writes. In one statement they would not.
func (c *change) clashes(other *change) bool {
	if c.Action == nil || other.Action == nil {
		return false
	}
	mine, theirs := &c.Revision, &other.Revision
	return c.ID == other.ID ||
		c.revises() && other.revises() && mine.Fingerprint == theirs.Fingerprint ||
		mine.Target != "" && mine.Target == theirs.Target && c.starts()
}

// slot returns the action's place among its agent's drafts and pending actions, or nil if it is neither.
func (c *change) slot() *int {
	const firstSpare = 1 << 30
	switch {
	case c.State != action.Draft && c.State != action.Pending:
		return nil
	case c.inserts():
		return &c.Slot.Number
	}
	return new(firstSpare + rand.IntN(firstSpare))
}

// queuedAt returns the action's place in the queue for its target, or zero if it has none.
func (c *change) queuedAt() time.Time {
	switch {
	case c.Revision.Target == "":
	case c.State == action.Approved:
		return c.UpdatedAt
	case c.State == action.Uncertain:
		return beforeAll
	}
	return time.Time{}
}

// startsAt returns the time of the yes on which the change starts the action, or zero if it does not.
func (c *change) startsAt() time.Time {
	if !c.starts() {
		return time.Time{}
	}
	return cmp.Or(c.Dispatch.ApprovedAt, c.UpdatedAt)
}

// twin returns the number that the change takes among its twins, or zero if it takes none.
func (c *change) twin() int64 {
	if !c.revises() {
		return 0
	}
	return c.Revision.Twin
}
