package worker

import (
	"cmp"
	"context"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/gate"
)

const askPauseEvery = time.Second

// recover takes over a running or uncertain action that is due: its lease ran out, or its next try has come.
// After an unknown outcome it asks the check first, and prepares a resend only where that cannot repeat the effect.
func (j *job) recover(ctx context.Context, a *action.Action) (*action.Action, error) {
	a, err := j.change(ctx, a, j.takeOver)
	if err != nil || !j.holds(a) {
		return a, err
	}
	var check *action.Check
	if a.Dispatch.Doubted() && j.settingsAccepted(a) && j.runner.HasCheck {
		seen := j.runner.Check(ctx, gate.CallOf(a))
		check = &seen
	}
	// Not knowing counts as paused.
	paused, err := j.dispatch.Paused(ctx, a.Agent)
	paused = paused || err != nil
	round := a.Dispatch.Round

	return j.change(ctx, a, func(a *action.Action) {
		switch {
		case check != nil && check.Done:
			confirm(a, round, *check)
		case j.holds(a) && !a.Dispatch.InFlight:
			if check != nil {
				noteCheck(a, *check)
			}
			j.goOn(a, paused)
		}
	})
}

func (j *job) takeOver(a *action.Action) {
	d := &a.Dispatch
	if a.State != action.Running && a.State != action.Uncertain || !d.Due(a.Now) {
		return
	}
	if a.Caller && a.State == action.Running {
		d.DoubtedAt = a.Now
		a.SetResult(action.Result{Duration: a.Now.Sub(d.SentAt), Detail: "The caller claimed it, and did not report in time."}, nil)
		j.giveUp(a, action.Data{"cause": "no_report"})
		return
	}
	// During a change of configuration, a process that still has the accepted settings gets the first chance.
	if !j.settingsAccepted(a) && !d.Due(a.Now.Add(-j.gate.Settings().Lease)) {
		return
	}
	if d.InFlight {
		d.InFlight, d.DoubtedAt = false, cmp.Or(d.DoubtedAt, a.Now)
		a.SetResult(action.Result{Detail: "The process that was sending it stopped before it recorded an answer."}, nil)
	}
	j.take(a)
}

// goOn decides the next step of an action that this job holds, and that no check has settled.
func (j *job) goOn(a *action.Action, paused bool) {
	d := &a.Dispatch
	switch {
	case a.State == action.Uncertain:
		j.planCheck(a)
	case d.Doubted() && !j.deduplicated(a, a.Now):
		j.giveUp(a, action.Data{"sends": d.Sends})
	case !j.settingsAccepted(a):
		a.Fail(action.ActorGate, true, a.SetResult(action.Result{Detail: "No send took effect, and the tool's settings changed before the next."}, nil))
	case paused:
		rest(a, a.Now.Add(askPauseEvery), "dispatch is paused")
	default:
		d.Sends, d.SentAt, d.InFlight, d.Waiting = d.Sends+1, a.Now, true, ""
		j.take(a)
		a.Record(action.ActorGate, action.EventResent, action.Data{"digest": a.Revision.Digest, "round": d.Round, "send": d.Sends})
	}
}

// confirm records that the check found the effect.
func confirm(a *action.Action, round int, check action.Check) {
	if a.State == action.Succeeded {
		return
	}
	check.At = a.Now
	if !a.Erased {
		a.Dispatch.Check = &check
	}
	result := action.Result{Detail: "The answer to the send was lost, and the tool's check found its effect."}
	data := a.SetResult(result, []byte(check.Saw))
	data["by"] = "check"
	a.Succeed(action.ActorGate, round, data)
}

// noteCheck keeps what the check saw, and records an event when its verdict is news.
func noteCheck(a *action.Action, check action.Check) {
	earlier := a.Dispatch.Check
	check.At = a.Now
	a.Dispatch.Check = &check
	if earlier == nil || earlier.Failed != check.Failed {
		a.Record(action.ActorGate, action.EventChecked, action.Data{"done": false, "unreadable": check.Failed})
	}
}
