// Package doctor owns the checks of `yesonce doctor`. None of them writes anything, or sends a message.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// checkTimeout bounds each check, so that a silent server cannot hold up the report.
const checkTimeout = 20 * time.Second

// Status is how a check came out.
type Status string

// The statuses. Fail means that the gate cannot work, or cannot keep its promises.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Finding is the outcome of one check.
type Finding struct {
	Status Status `json:"status"`
	Check  string `json:"check"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Check looks at one part of an installation.
type Check func(ctx context.Context) []Finding

// Run runs the checks side by side, and returns their findings in order.
func Run(ctx context.Context, checks []Check) []Finding {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	findings := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { findings[i] = check(ctx) })
	}
	running.Wait()
	return slices.Concat(findings...)
}

// Failed reports whether any finding is a failure.
func Failed(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == Fail })
}

// probe makes a check of a function that says what it found, or why it could not.
func probe(name, fix string, try func(ctx context.Context) (string, error)) Check {
	return func(ctx context.Context) []Finding {
		detail, err := try(ctx)
		if err != nil {
			return []Finding{{Fail, name, err.Error(), fix}}
		}
		return []Finding{ok(name, "%s", detail)}
	}
}

func ok(check, format string, args ...any) Finding {
	return Finding{Status: OK, Check: check, Detail: fmt.Sprintf(format, args...)}
}

func failure(check string, err error) Finding {
	return Finding{Status: Fail, Check: check, Detail: err.Error()}
}
