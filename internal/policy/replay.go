package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
)

// Replay judges past actions by a set, as if it had been in force.
type Replay struct {
	set     *Set
	allowed map[string][]time.Time // by policy, oldest first
}

// Replay starts a replay. Give it actions oldest first, since limits count those before.
func (s *Set) Replay() *Replay { return &Replay{set: s, allowed: map[string][]time.Time{}} }

// Judge returns the ruling that the action's last revision would have had.
func (r *Replay) Judge(a *action.Action) action.Ruling {
	revision := &a.Revision
	ruling := r.set.Judge(a.Question(revision))
	if revision.NeedsPerson != "" {
		return ruling.Held(revision.NeedsPerson)
	}
	for _, limit := range ruling.Limits {
		times := r.allowed[limit.Policy]
		if len(times) >= limit.Count && times[len(times)-limit.Count].After(revision.At.Add(-limit.Window)) {
			return ruling.OverLimit(limit.Policy)
		}
	}
	for _, limit := range ruling.Limits {
		times := append(r.allowed[limit.Policy], revision.At)
		r.allowed[limit.Policy] = times[max(0, len(times)-limit.Count):]
	}
	return ruling
}

// Effect says in a few words what a ruling does. Two rulings decide alike if their effects are equal.
func Effect(r action.Ruling) string {
	effect := string(r.Verdict)
	var demands []string
	for _, q := range r.Quorums {
		if q.Approvals > 1 || len(q.By) > 0 || q.NotOwner {
			demands = append(demands, demand(q))
		}
	}
	if slices.Sort(demands); len(demands) > 0 {
		effect += " by " + strings.Join(slices.Compact(demands), " and ")
	}
	if r.Delay > 0 {
		effect += ", delay " + r.Delay.String()
	}
	return effect
}

func demand(q action.Quorum) string {
	text := fmt.Sprint(q.Approvals)
	if len(q.By) > 0 {
		text += " of " + strings.Join(slices.Sorted(slices.Values(q.By)), "/")
	}
	if q.NotOwner {
		text += " (not the owner)"
	}
	return text
}
