package policy

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/text/visible"
	"github.com/yesonce/yesonce/internal/tool/expr"
)

// GrantRequest is a grant as a person wrote it. Only For is required.
type GrantRequest struct {
	For, Scope, When string
	Uses             *int
}

// Terms checks the request. Its refusal names the field.
func (r GrantRequest) Terms() (action.GrantTerms, error) {
	terms := action.GrantTerms{Uses: action.DefaultGrantUses, Scope: cmp.Or(action.GrantScope(r.Scope), action.ScopeArgs), When: strings.TrimSpace(r.When)}
	if r.Uses != nil {
		terms.Uses = *r.Uses
	}
	var err error
	switch terms.For, err = config.ParseDuration(r.For); {
	case r.For == "":
		return terms, malformed("grant.for is required: a duration such as 1h, at most 24h.")
	case err != nil || terms.For <= 0 || terms.For > action.MaxGrantLength:
		return terms, malformed("grant.for is %.64q; it must be a duration such as 15m or 1h, above zero and at most 24h.", r.For)
	case terms.Uses < 1 || terms.Uses > action.MaxGrantUses:
		return terms, malformed("grant.uses is %d; it must be from 1 to %d.", terms.Uses, action.MaxGrantUses)
	case !slices.Contains(action.GrantScopes, terms.Scope):
		return terms, malformed("grant.scope is %.64q; it must be args, target or tool.", r.Scope)
	case len(terms.When) > action.MaxConditionBytes:
		return terms, malformed("grant.when has %d bytes, and the limit is %d.", len(terms.When), action.MaxConditionBytes)
	case !utf8.ValidString(terms.When) || visible.Block(terms.When) != terms.When:
		return terms, malformed("grant.when holds a hidden character; write it as an escape.")
	}
	if _, err := compileCondition(terms.When); err != nil {
		return terms, malformed("grant.when: %v.", err)
	}
	return terms, nil
}

func malformed(format string, args ...any) error {
	return action.Invalid(format, args...).Then("Nothing was accepted or granted. Correct the grant and send it again.")
}

// compileCondition takes no condition to match everything.
func compileCondition(when string) (*expr.Program, error) {
	return environment().Condition(cmp.Or(when, "true"))
}

// Holds reports whether a grant's condition is true of an action. One that fails is not.
func Holds(when string, q action.Question) bool {
	if when == "" {
		return true
	}
	program, err := compileCondition(when)
	if err != nil {
		return false
	}
	holds, _ := program.Bool(varsOf(q))
	return holds
}
