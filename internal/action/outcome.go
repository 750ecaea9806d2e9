package action

import "time"

// Outcome is how an action was decided, without its content.
type Outcome struct {
	Tool, Agent string
	State       State
	Approved    bool // it has had its yes
	Edited      bool
	At          time.Time
	Decisions   []Decision
}
