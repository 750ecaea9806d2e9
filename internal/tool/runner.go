package tool

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/executor"
)

// Runner is the half of a tool that sends. It is safe for concurrent use.
type Runner struct {
	*Tool
	RetryFor   time.Duration
	Idempotent time.Duration // how long the target deduplicates; zero if it does not
	HasCheck   bool
	// SafeResend says that the executor itself deduplicates for ever, so it may be sent again after an unknown outcome.
	SafeResend bool
	// MayOutlive tells a person what of a send may still be running after its gate has died. It is empty if nothing can.
	MayOutlive string

	executor   executor.Executor
	conditions conditions
	check      CheckFunc
}

// Send makes one attempt within the tool's timeout. The outcome is judged by the tool's conditions, and masked.
func (r *Runner) Send(ctx context.Context, call executor.Call) executor.Outcome {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	return r.Interpret(call, r.executor.Send(ctx, call))
}

// Interpret judges an executor's outcome by the tool's conditions, and masks it. Only a late one needs this call.
func (r *Runner) Interpret(call executor.Call, outcome executor.Outcome) executor.Outcome {
	outcome.Answered = answered(outcome)
	outcome = r.conditions.judge(call, outcome)
	if outcome.Status != nil && *outcome.Status == http.StatusUnauthorized && r.secrets != nil {
		r.secrets.Forget() // Otherwise a revoked token would fail every write until its ttl ran out.
	}

	mask := r.masker(call)
	masked := mask.Bytes(outcome.Output, outcome.Cuts...)
	outcome.Bytes = max(outcome.Bytes, int64(len(outcome.Output))) + int64(len(masked)-len(outcome.Output))
	outcome.Output, outcome.Detail = masked[:min(len(masked), action.MaxOutputBytes)], mask.String(outcome.Detail)
	// Headers are not masked, and offsets no longer fit the output.
	outcome.Headers, outcome.Cuts, outcome.Stderr = nil, nil, 0
	return outcome
}

// Check looks for the effect of a send. It leaves At zero.
func (r *Runner) Check(ctx context.Context, call executor.Call) action.Check {
	if r.check == nil {
		return action.Check{Failed: true, Saw: "This tool has no check."}
	}
	ctx, cancel := context.WithTimeout(ctx, r.readTimeout())
	defer cancel()
	check := r.check(ctx, call)
	saw := r.masker(call).Bytes([]byte(check.Saw))
	check.Saw, _ = action.Excerpt(saw, int64(len(saw)))
	check.Saw = strings.TrimSpace(check.Saw)
	return check
}
