package action

import (
	"slices"
	"strings"
	"time"
)

// Verdict is what policy says about a revision.
type Verdict string

// The verdicts.
const (
	Allow  Verdict = "allow"
	Review Verdict = "review"
	Deny   Verdict = "deny"
)

// DefaultPolicy names the ruling that applies when no policy matches.
const DefaultPolicy = "default"

// Question is what policy is asked.
type Question struct {
	Tool   string
	Args   []byte
	Agent  string
	Target string
	Repeat bool
}

// Question returns what policy is asked about the revision r of the action.
func (a *Action) Question(r *Revision) Question {
	return Question{Tool: a.Tool, Args: r.Args, Agent: a.Agent, Target: r.Target, Repeat: r.Repeat != nil}
}

// Ruling is policy's answer.
type Ruling struct {
	Verdict Verdict `json:"verdict"`
	Name    string  `json:"name"`
	// Why is a sentence for people: why the action is held, or a denial's message.
	Why string `json:"why,omitempty"`
	// Quorums must all be met. A review without any needs one accept from any reviewer.
	Quorums []Quorum      `json:"quorums,omitempty"`
	Delay   time.Duration `json:"delay,omitempty"`
	// Limits are those of the policies that allow. Past any of them, the allow becomes a review.
	Limits []Limit `json:"-"`
}

// Quorum is one policy's demand for accepts.
type Quorum struct {
	Policy    string   `json:"policy"`
	Approvals int      `json:"approvals"`
	By        []string `json:"by,omitempty"` // groups; empty means any reviewer
	NotOwner  bool     `json:"not_owner,omitempty"`
}

// Limit caps how often a policy allows within a sliding window.
type Limit struct {
	Policy string
	Count  int
	Window time.Duration
}

// DefaultRuling sends the action to one person.
func DefaultRuling() Ruling {
	return Ruling{Verdict: Review, Name: DefaultPolicy, Why: "No policy covers it, so a person decides."}
}

// Held turns an allow into a review, and leaves stricter rulings alone.
func (r Ruling) Held(why string) Ruling {
	if r.Verdict == Allow {
		r.Verdict, r.Why, r.Limits = Review, why, nil
	}
	return r
}

// OverLimit holds an action that a policy would allow but for its limit.
func (r Ruling) OverLimit(policy string) Ruling {
	return r.Held("Policy \"" + policy + "\" has reached its limit.")
}

// Approvals is the fewest accepts that can approve the action.
func (r Ruling) Approvals() int {
	if r.Verdict != Review {
		return 0
	}
	most := 1
	for _, q := range r.Quorums {
		most = max(most, q.Approvals)
	}
	return most
}

// Met reports whether accepts, each from another person, satisfy every quorum.
func (r Ruling) Met(accepts []Decision) bool {
	for _, q := range r.Quorums {
		counted := 0
		for _, d := range accepts {
			if q.counts(d.Groups) {
				counted++
			}
		}
		if counted < q.Approvals {
			return false
		}
	}
	return len(accepts) > 0
}

func (q Quorum) counts(groups []string) bool {
	return len(q.By) == 0 || slices.ContainsFunc(q.By, func(g string) bool { return slices.Contains(groups, g) })
}

// Bar returns why this person's accept cannot count for the action, or nil if it can.
func (a *Action) Bar(who Principal) *Error {
	quorums := a.Revision.Ruling.Quorums
	var wanted []string
	counts := len(quorums) == 0
	for _, q := range quorums {
		if q.NotOwner && strings.EqualFold(a.Owner, who.Name) {
			return Errorf(CodeForbidden, "Policy %q bars the agent's owner, and you own %s.", q.Policy, a.Agent).
				Then("Ask another reviewer to accept it.")
		}
		counts = counts || q.counts(who.Groups)
		wanted = append(wanted, q.By...)
	}
	if !counts {
		return Errorf(CodeForbidden, "Only members of %s may accept this action.", strings.Join(wanted, " or ")).
			Then("Ask a member of one of those groups to accept it.")
	}
	return nil
}
