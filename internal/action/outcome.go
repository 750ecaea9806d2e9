package action

import "time"

// Outcome is how an action was decided, without its content.
type Outcome struct {
	Tool, Agent string
	State       State
	Approved    bool // it has had its yes
	Edited      bool
	Repeat      bool
	Reviews     []string // the review policies that matched; read only if a person decided
	At          time.Time
	Decisions   []Decision
}
