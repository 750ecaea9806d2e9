// Package action owns the domain: actions and their revisions, states, principals, events and coded errors.
// It imports nothing else of ours.
package action

import (
	"encoding/json"
	"slices"
	"time"
)

// Limits on what a caller may send and what the gate keeps.
const (
	MaxKeyBytes      = 255
	MaxArgsBytes     = 4 << 20
	MaxMetadataBytes = 4 << 10
	MaxTextBytes     = 16 << 10 // a reason, a note or a caller's summary
	MaxPreviewBytes  = 1 << 20
	MaxRequestBytes  = 8 << 20
	MaxOutputBytes   = 16 << 20
	MaxBatch         = 100
	MaxWait          = 300 * time.Second
)

// Action is one write that an agent asked for, with its current revision.
type Action struct {
	ID       string
	Key      string // the id itself when the agent joined without a key
	Agent    string
	Owner    string // the person who answered for the agent at submit, if any
	Tool     string
	Reason   string          // the agent's own words
	Metadata json.RawMessage // the agent's own object, untouched
	After    string          // the action that must succeed first
	Caller   bool            // the agent claims it and runs it
	Again    bool            // the agent asked although a twin was rejected

	// FirstFingerprint is that of the request that first used the key. Edits leave it alone.
	FirstFingerprint string

	Revision Revision

	State      State
	NotApplied bool // for a failed action: there is proof that nothing took effect
	Decisions  []Decision
	Ending     Ending
	Result     *Result
	Dispatch   Dispatch
	Erased     bool // arguments, preview, plan and output were removed

	Delivered bool // the agent has been told of this state

	CreatedAt time.Time
	UpdatedAt time.Time // when the state last changed
	ExpiresAt time.Time

	// Obstacle says why an approved action cannot start yet. It is worked out on each read.
	Obstacle Obstacle
	// OverLimit names a policy whose limit refused the last try to save this change.
	OverLimit string
	// Now is the database's time when the action was read. Every change is stamped with it.
	Now time.Time
	// Version makes a write fail if anyone else wrote since the read.
	Version int64

	unsaved Unsaved
}

// Decision is what one person, or one policy, said about one revision.
type Decision struct {
	By       string        `json:"by"`
	Decision Choice        `json:"decision"`
	Note     string        `json:"note,omitempty"`
	Revision int           `json:"revision"`
	At       time.Time     `json:"at"`
	Waited   time.Duration `json:"waited,omitempty"` // since the revision was made
	Groups   []string      `json:"groups,omitempty"` // the person's groups then, for quorums
}

// Choice is the kind of a decision.
type Choice string

// The choices.
const (
	Accept     Choice = "accept"
	Reject     Choice = "reject"
	ResolveYes Choice = "resolve_yes"
	ResolveNo  Choice = "resolve_no"
)

// Ending says who rejected, cancelled or resolved an action, and why.
type Ending struct {
	By       string `json:"by,omitempty"`
	Reason   string `json:"reason,omitempty"`
	ByPerson bool   `json:"by_person,omitempty"`
	MayRetry bool   `json:"may_retry,omitempty"`
	Twin     string `json:"twin,omitempty"` // the rejected twin whose rejection was remembered
}

// Obstacle is what keeps an approved action from starting.
type Obstacle string

// The obstacles.
const (
	NoObstacle   Obstacle = ""
	AfterFailed  Obstacle = "after_failed" // the action named by After ended without success
	Paused       Obstacle = "paused"
	Delayed      Obstacle = "delayed"
	AfterWaiting Obstacle = "after"
	TargetBusy   Obstacle = "target"
)

// Happened answers for this action alone.
func (a *Action) Happened() Happened {
	switch {
	case a.State == Succeeded:
		return Yes
	case a.State == Uncertain, a.State == Failed && !a.NotApplied:
		return Maybe
	case a.State == Pending, a.State == Approved, a.State == Running:
		return InProgress
	default:
		return No
	}
}

// Edited reports whether the arguments differ from those that the agent submitted.
func (a *Action) Edited() bool { return a.Revision.Fingerprint != a.FirstFingerprint }

// NeedsAgent reports whether a wait is over: the agent has something to do.
func (a *Action) NeedsAgent() bool {
	if a.State == Approved {
		return a.Caller && a.Obstacle == NoObstacle
	}
	return a.State.Ended() || a.State == Uncertain
}

// Overdue reports whether the action has passed its expiry without being marked expired.
func (a *Action) Overdue() bool { return a.State.Unsent() && !a.Now.Before(a.ExpiresAt) }

// Accepts returns the accepts that count: those of the current revision.
func (a *Action) Accepts() []Decision {
	var accepts []Decision
	for _, d := range a.Decisions {
		if d.Decision == Accept && d.Revision == a.Revision.Number {
			accepts = append(accepts, d)
		}
	}
	return accepts
}

// Decided reports whether name made this choice about the current revision.
func (a *Action) Decided(name string, choice Choice) bool {
	return slices.ContainsFunc(a.Decisions, func(d Decision) bool {
		return d.By == name && d.Decision == choice && d.Revision == a.Revision.Number
	})
}
