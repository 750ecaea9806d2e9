package app

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/yesonce/yesonce/internal/policy"
)

const policySource = "policy"

func init() {
	register(feature{
		check: func(c *Configuration) (err error) {
			c.Policy, err = policy.Compile(c.File.Policies)
			return err
		},
		start: func(_ context.Context, a *App) error {
			a.OnReload(func(*Configuration) { a.Health.Clear(policySource) })
			return nil
		},
	})
}

// watchPolicy shows an expression that fails to admins, until the next reload. The log hears of the first only.
func (a *App) watchPolicy(set *policy.Set) {
	var logged atomic.Bool
	set.OnFailure = func(name, cause string) {
		a.Health.Set(policySource, fmt.Sprintf("%q could not be worked out for an action (%s), so that went to a person. Guard it with has() or with the tool's name.", name, cause))
		if !logged.Swap(true) {
			a.Log.Warn("a policy could not be worked out, so a person decides", "policy", name, "cause", cause)
		}
	}
}
