package action

import "time"

// Pause stops dispatch. Submits and decisions go on, and approved actions wait.
type Pause struct {
	Agent string // empty for all agents
	By    string
	At    time.Time
}
