package worker

import (
	"cmp"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/executor"
)

// settle records what this job's send proved, and what is to follow.
func (j *job) settle(a *action.Action, round int, outcome executor.Outcome, took time.Duration) {
	d := &a.Dispatch
	keep := func() action.Data {
		return a.SetResult(action.Result{
			Status: outcome.Status, ExitCode: outcome.ExitCode, Duration: took, Bytes: outcome.Bytes, Detail: outcome.Detail,
		}, outcome.Output)
	}
	if outcome.Verdict == executor.Succeeded {
		// A success counts from any state and under any lease, but the same effect is not recorded twice.
		if !a.Witnessed(round) {
			a.Succeed(action.ActorGate, round, keep())
		}
		return
	}
	if !j.sending(a) {
		return // another process has taken over, and already assumes the worst of this send
	}

	// An error proves nothing about an earlier send whose outcome is unknown.
	doubted := d.Doubted()
	switch verdict := outcome.Verdict; {
	case verdict == executor.NeverApplied, verdict == executor.NotApplied && !doubted:
		a.Fail(action.ActorGate, true, keep())
	case verdict == executor.Failed && !doubted:
		a.Fail(action.ActorGate, false, keep())
	case verdict == executor.TryAgain && !doubted:
		if data := keep(); !j.tryLater(a, d.StartedAt, outcome.RetryAfter, data) {
			a.Fail(action.ActorGate, true, data)
		}
	case verdict == executor.TryAgain, verdict == executor.Unknown:
		d.DoubtedAt = cmp.Or(d.DoubtedAt, a.Now)
		j.afterUnknown(a, outcome.RetryAfter, keep())
	default:
		j.giveUp(a, keep())
	}
}

// afterUnknown keeps the action running while a check or a safe resend can still settle it.
func (j *job) afterUnknown(a *action.Action, retryAfter time.Duration, data action.Data) {
	d := &a.Dispatch
	switch {
	case j.deduplicated(a, a.Now.Add(retryAfter)) && j.tryLater(a, d.DoubtedAt, retryAfter, data):
	case j.settingsAccepted(a) && j.runner.HasCheck && d.Check == nil && !j.deduplicated(a, a.Now):
		rest(a, a.Now, "its outcome is being looked up")
		a.Record(action.ActorGate, action.EventRetrying, data)
	default:
		j.giveUp(a, data)
	}
}

// tryLater plans the next send, unless retry_for, counted from since, leaves no time for it.
func (j *job) tryLater(a *action.Action, since time.Time, retryAfter time.Duration, data action.Data) bool {
	if j.runner == nil {
		return false
	}
	left := since.Add(j.runner.RetryFor).Sub(a.Now)
	if left <= 0 || retryAfter > left {
		return false
	}
	next := a.Now.Add(max(retryAfter, min(a.Dispatch.BackOff(), left)))
	rest(a, next, "the gate will send it again")
	data["next_at"] = next
	a.Record(action.ActorGate, action.EventRetrying, data)
	return true
}

// rest gives up the lease between two steps. With no send in flight, a crash now leaves no doubt behind.
func rest(a *action.Action, until time.Time, why string) {
	d := &a.Dispatch
	d.Lease, d.InFlight, d.DueAt, d.Waiting = "", false, until, why
	a.Touch()
}

// giveUp hands an unknown outcome to a person. The check, if there is one, goes on being asked.
func (j *job) giveUp(a *action.Action, data action.Data) {
	a.Move(action.Uncertain, action.ActorGate, action.EventUncertain, data)
	j.planCheck(a)
}

func (j *job) planCheck(a *action.Action) {
	var next time.Time
	if j.settingsAccepted(a) && j.runner.HasCheck {
		if left := a.UpdatedAt.Add(j.runner.RetryFor).Sub(a.Now); left > 0 {
			next = a.Now.Add(min(a.Dispatch.BackOff(), left))
		}
	}
	rest(a, next, "")
}

// deduplicated reports whether the target would know a send that starts at this time from the earlier ones.
func (j *job) deduplicated(a *action.Action, at time.Time) bool {
	if !j.settingsAccepted(a) {
		return false
	}
	r := j.runner
	return r.SafeResend || r.Idempotent > 0 && at.Add(r.Timeout).Before(a.Dispatch.StartedAt.Add(r.Idempotent))
}
