package web

import "github.com/yesonce/yesonce/internal/action"

// Cautions returns the remarks that the inbox puts beside an action's line, for a message that shows the same line.
func Cautions(a *action.Action) []string {
	var texts []string
	for _, f := range flags(a) {
		texts = append(texts, f.Text)
	}
	return texts
}

// Waiting says why a pending action is held, and how far it is from its quorums.
func Waiting(a *action.Action) string { return joinSome(" ", whyHeld(a), progress(a)) }
