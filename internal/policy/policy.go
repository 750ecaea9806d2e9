// Package policy owns the written rules that allow an action, deny it, or say which people decide.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/tool/expr"
)

var environment = sync.OnceValue(func() *expr.Env {
	return expr.NewEnv(expr.String("tool"), expr.Object("args"), expr.String("agent"), expr.String("team"), expr.String("target"), commandsFunction())
})

// Set is the policies of one file. It is safe for concurrent use.
type Set struct {
	policies []policy
	// OnFailure, if set before the first Judge, is told of each expression that fails for a reason an admin should know.
	OnFailure func(policyName, cause string)
}

type policy struct {
	config.Policy
	verdict action.Verdict
	when    *expr.Program
}

// Compile checks the policies, and lists all that is wrong with them.
func Compile(written []config.Policy) (*Set, error) {
	set := new(Set)
	var errs config.Errors
	lines := map[string]int{}
	for _, p := range written {
		if line, taken := lines[p.Name]; taken {
			errs.Add(p.At("name").Errorf("%q already names the policy on line %d; limits and records go by name, so choose another", p.Name, line))
		}
		lines[p.Name] = p.Line()
		when, err := compileCondition(string(p.When))
		errs.Add(p.At("when").Wrap(err))
		set.policies = append(set.policies, policy{Policy: p, verdict: action.Verdict(p.Then), when: when})
	}
	return set, errs.Err()
}

// Judge applies every policy that matches, and the strictest wins. With no match, or an expression that fails, a person decides.
func (s *Set) Judge(q action.Question) action.Ruling {
	vars := varsOf(q)
	var t matched
	for _, p := range s.policies {
		matches, err := p.when.Bool(vars)
		if err != nil {
			cause := causeOf(err, p.when.String())
			if s.OnFailure != nil && !errors.Is(err, errUnknowable) {
				s.OnFailure(p.Name, cause)
			}
			why := fmt.Sprintf("Policy %q could not be worked out (%s), so a person decides.", p.Name, cause)
			t.failure = cmp.Or(t.failure, &action.Ruling{Name: p.Name, Why: why})
			matches = p.verdict == action.Review // The worst case: a review that might have matched keeps its demands.
		}
		switch {
		case !matches:
		case p.verdict == action.Deny:
			return action.Ruling{Verdict: action.Deny, Name: p.Name, Why: p.Message}
		case p.verdict == action.Allow:
			t.allows = append(t.allows, p)
		default:
			t.reviews = append(t.reviews, p)
		}
	}
	return t.ruling(q)
}

func varsOf(q action.Question) expr.Vars {
	return expr.Vars{"tool": q.Tool, "args": expr.JSON(q.Args), "agent": q.Agent, "team": q.Team, "target": q.Target}
}

// causeOf says why an expression failed without quoting the arguments, which may be masked or later erased.
func causeOf(err error, source string) string {
	if key, missing := strings.CutPrefix(err.Error(), "no such key: "); missing && strings.Contains(source, key) {
		return "it reads " + key + ", which is missing"
	}
	if errors.Is(err, errUnknowable) {
		return err.Error()
	}
	cause := err.Error()
	if i := strings.IndexAny(cause, `:"'`); i >= 0 {
		cause = cause[:i]
	}
	return strings.TrimSpace(cause)
}

// matched gathers the matching policies that do not deny.
type matched struct {
	allows  []policy
	reviews []policy
	failure *action.Ruling // of the first expression that failed
}

func (t *matched) ruling(q action.Question) action.Ruling {
	r := action.DefaultRuling()
	for _, p := range slices.Concat(t.allows, t.reviews) {
		r.Delay = max(r.Delay, p.Delay)
	}
	for _, p := range t.reviews {
		r.Quorums = append(r.Quorums, action.Quorum{Policy: p.Name, Approvals: p.Approvals, By: p.By, NotOwner: p.NotOwner})
	}
	switch {
	case t.failure != nil:
		r.Name, r.Why = t.failure.Name, t.failure.Why
	case len(t.reviews) > 0:
		strictest := slices.MaxFunc(t.reviews, func(a, b policy) int { return cmp.Compare(a.Approvals, b.Approvals) })
		r.Name, r.Why = strictest.Name, cmp.Or(strictest.Message, demands(strictest))
	case len(t.allows) > 0 || q.Grant != nil:
		return t.allowed(r, q)
	}
	return r
}

func (t *matched) allowed(r action.Ruling, q action.Question) action.Ruling {
	r.Verdict, r.Why = action.Allow, ""
	switch i := slices.IndexFunc(t.allows, func(p policy) bool { return p.Repeats || !q.Repeat }); {
	case i >= 0:
		r.Name = t.allows[i].Name
	case q.Grant != nil:
		r.Name, r.Grant = action.GrantPolicy, q.Grant
	default:
		r.Name = t.allows[0].Name
		return r.Held(fmt.Sprintf("It repeats an earlier action, which policy %q does not allow.", r.Name))
	}
	for _, p := range t.allows {
		if p.Limit.Count > 0 {
			r.Limits = append(r.Limits, action.Limit{Policy: p.Name, Count: p.Limit.Count, Window: p.Limit.Window})
		}
	}
	// Each limit takes a lock, and all who take them must do so in one order.
	slices.SortFunc(r.Limits, func(a, b action.Limit) int { return cmp.Compare(a.Policy, b.Policy) })
	return r
}

func demands(p policy) string {
	text := fmt.Sprintf("Policy %q asks for a person's accept", p.Name)
	if p.Approvals > 1 {
		text = fmt.Sprintf("Policy %q asks for %d accepts", p.Name, p.Approvals)
	}
	if len(p.By) > 0 {
		text += " from " + strings.Join(p.By, " or ")
	}
	if p.NotOwner {
		text += ", and not from the agent's owner"
	}
	return text + "."
}
