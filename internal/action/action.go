// Package action owns the domain: actions and their revisions, states, principals, events and coded errors.
// It imports nothing else of ours.
package action

import (
	"encoding/json"
	"time"
)

// Limits on what a caller may send and what the gate keeps.
const (
	MaxKeyBytes      = 255
	MaxArgsBytes     = 4 << 20
	MaxMetadataBytes = 4 << 10
	MaxTextBytes     = 16 << 10 // a reason, a note or a caller's summary
	MaxEffectBytes   = 2 << 10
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
	KeyUse   int    // how many earlier actions had this key, and passed it on
	Agent    string
	Team     string // its agent's at submit, or NoTeam
	Owner    string // the person who answered for the agent at submit, if any
	Tool     string
	Reason   string          // the agent's own words
	Metadata json.RawMessage // the agent's own object, untouched
	After    string          // the action that must succeed first
	Caller   bool            // the agent claims it and runs it
	Again    bool            // the agent asked although a twin was rejected

	// Changeset is the id of the changeset that the action is a step of, if any. Step is its place there, from 1.
	Changeset string
	Step      int
	// Whole is set only in the stand-in that Changeset.Line makes.
	Whole *Changeset

	// FirstFingerprint is that of the request that first used the key. Edits leave it alone.
	FirstFingerprint string

	Revision Revision

	State      State
	NotApplied bool // for a failed action: there is proof that nothing took effect
	Decisions  []Decision
	Ending     Ending
	Result     *Result
	Dispatch   Dispatch
	Erased     bool // its content was removed

	Delivered bool // the agent has been told of this state

	CreatedAt time.Time
	UpdatedAt time.Time // when the state last changed
	ExpiresAt time.Time

	// These are worked out on each read.
	Obstacle     Obstacle      // why an approved action cannot start yet, or a running one is not sent again
	RejectedTwin *RejectedTwin // for an action that has not started
	Gap          *Gap          // the gap in which it may have run, until its state says so
	OwnerUnknown bool          // for a pending action: no person has the name in Owner

	Refused
	// Grants may allow it as it is submitted.
	Grants []*Grant
	// Now is the database's time when the action was read. Every change is stamped with it.
	Now time.Time
	// Slot is the place that a new draft or pending action asks for.
	Slot Slot
	// Version makes a write fail if anyone else wrote since the read.
	Version int64

	unsaved Unsaved
}

// Refused is what the database has refused in earlier tries to save one change.
type Refused struct {
	OverLimit   string   // a policy that is past its limit
	EndedGrants []string // those that have ended since they were read
}

// Slot is one of an agent's max_open places for drafts and pending actions. No two have the same, which keeps the limit exact.
type Slot struct {
	Number int
	// GuessedAmong is max_open if the number was picked at random, with no look at which are free.
	GuessedAmong int
}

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
	if a.Whole != nil {
		return a.Whole.Happened()
	}
	if a.Gap != nil {
		return Maybe
	}
	return a.State.happened(a.NotApplied)
}

// Keyless reports whether the agent joined, and gave no key.
func (a *Action) Keyless() bool { return a.Key == a.ID }

// PassesKeyOn reports whether its agent may use the action's key again, for changed arguments.
func (a *Action) PassesKeyOn() bool { return a.State == Rejected && a.Ending.MayRetry }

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
// The clock of an approved action stands still during a pause: resuming moves its expiry on.
func (a *Action) Overdue() bool {
	return a.State.Unsent() && a.Obstacle != Paused && a.Gap == nil && !a.Now.Before(a.ExpiresAt)
}

// ContentBytes returns the size of the parts of the action that can be large.
func (a *Action) ContentBytes() int {
	r := &a.Revision
	size := len(r.Args) + len(r.MaskedArgs) + len(r.Plan) + len(r.AgentSummary) + len(a.Reason) + len(a.Metadata)
	if r.Preview != nil {
		size += len(r.Preview.Text) + len(r.Preview.Compared)
	}
	if a.Result != nil {
		size += len(a.Result.Output)
	}
	return size
}
