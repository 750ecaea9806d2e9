package action

import (
	"cmp"
	"slices"
)

// Claim is a caller's attempt to run the action.
type Claim struct {
	Hash     string `json:"hash"` // of the claim string; it also names the claim's lease
	Round    int    `json:"round"`
	Reported State  `json:"reported,omitempty"`
}

func (a *Action) claim(hash string) *Claim {
	if i := slices.IndexFunc(a.Dispatch.Claims, func(c Claim) bool { return c.Hash == hash }); i >= 0 {
		return &a.Dispatch.Claims[i]
	}
	return nil
}

// RunsUnder reports whether the action is running under the claim with this hash.
func (a *Action) RunsUnder(hash string) bool {
	claim := a.claim(hash)
	return a.State == Running && claim != nil && claim.Round == a.Dispatch.Round && claim.Reported != ReportInterrupted
}

// ClaimRefusal returns why the claim that this lease stands for cannot start the action, or nil if it can.
func (a *Action) ClaimRefusal(lease Lease) *Error {
	switch {
	case !a.Caller:
		return Errorf(CodeWrongState, "The gate runs %s itself, so it cannot be claimed.", a.Tool).About(a)
	case a.Dispatch.Sends > 0:
		return Errorf(CodeAlreadyClaimed, "This action was claimed before, and its state is %s. Do not run it.", a.State).About(a)
	case a.State != Approved:
		refusal := a.WrongState(OpClaim)
		refusal.Passing = a.State == Pending
		return refusal
	case a.claim(lease.Name) != nil:
		return Errorf(CodeAlreadyClaimed, "That claim string was used for an earlier attempt.").Then("Claim it with a new random string.").About(a)
	case !a.FreeToStart(lease):
		return a.NotYet()
	}
	return nil
}

// NotYet refuses a claim that may succeed later.
func (a *Action) NotYet() *Error {
	refusal := Errorf(CodeWrongState, "This action cannot start yet: %s.", cmp.Or(a.HeldBecause(), "another claim is being checked")).
		Then("Do not run it. Wait on the action, then claim it again.").About(a)
	refusal.Passing = true
	return refusal
}

// Report is a caller's account of how its run ended.
type Report struct {
	ClaimHash string
	Status    State    // Succeeded, Failed, Ran, ReportInterrupted, or Uncertain if something else ran than was accepted
	Happened  Happened // with Failed: No if provably nothing was applied
	ExitCode  *int
	Output    []byte
	// Check is what the tool's check saw after a "no"; nil if the tool has none.
	Check *Check
}

// Report records the outcome of a claim. A success is recorded however late it comes, and saying the same again changes nothing.
func (a *Action) Report(r Report) error {
	claim := a.claim(r.ClaimHash)
	switch {
	case len(a.Dispatch.Claims) == 0:
		return a.WrongState(OpReport)
	case claim == nil:
		return Errorf(CodeAlreadyClaimed, "This action was claimed under another claim string.").Then("Report with the string that claimed it.").About(a)
	case claim.Reported == r.Status:
		return nil
	case claim.Reported == Succeeded:
		return a.WrongState(OpReport)
	}
	if r.Status == ReportInterrupted && !a.RunsUnder(r.ClaimHash) || claim.Reported == ReportInterrupted && r.Status != Succeeded {
		return a.WrongState(OpReport)
	}
	claim.Reported = r.Status
	switch {
	case r.Status == Succeeded:
		a.succeed(a.Agent, claim.Round, a.keepReport(r, ""))
	case r.Status == ReportInterrupted:
		a.interrupt()
	case a.RunsUnder(r.ClaimHash) && r.Status == Uncertain:
		data := a.keepReport(r, "The caller reported that something else ran than was accepted.")
		data["cause"], a.Dispatch.DoubtedAt = "ran_other", a.Now
		a.move(Uncertain, ActorGate, EventUncertain, data)
	case a.RunsUnder(r.ClaimHash) && r.Status == Ran:
		data := a.keepReport(r, "")
		data["happened"], a.Result.Untold, a.NotApplied = Maybe, true, false
		a.move(Failed, a.Agent, EventRan, data)
	case a.RunsUnder(r.ClaimHash):
		a.failAsReported(r)
	default:
		// By now it is a person's question, or answered. The report is kept for them, and settles nothing.
		data := Data{}
		if a.State == Uncertain && claim.Round == a.Dispatch.Round {
			data = a.keepReport(r, "The caller reported a failure after its time had run out.")
		}
		data["reported"], data["happened"] = r.Status, cmp.Or(r.Happened, Maybe)
		a.record(a.Agent, EventReported, data)
	}
	return nil
}

// failAsReported believes a caller's "nothing was applied" only if the tool's check, where it has one, agrees.
func (a *Action) failAsReported(r Report) {
	const reported = "The caller reported that nothing was applied"
	var check Check
	if r.Check != nil {
		check = *r.Check
		check.At, a.Dispatch.Check = a.Now, &check
	}
	switch {
	case check.Done:
		data := a.keepReport(r, reported+", and the tool's check found its effect.")
		data["by"] = "check"
		a.succeed(ActorGate, a.Dispatch.Round, data)
	case check.Failed:
		a.fail(a.Agent, false, a.keepReport(r, reported+", and the tool's check could not be read to confirm that."))
	default:
		a.fail(a.Agent, r.Happened == No, a.keepReport(r, ""))
	}
}

func (a *Action) keepReport(r Report, detail string) Data {
	result := Result{ExitCode: r.ExitCode, Detail: detail}
	if sent := a.Dispatch.SentAt; !sent.IsZero() {
		result.Duration = max(0, a.Now.Sub(sent))
	}
	return a.setResult(result, r.Output)
}

// RenewClaim gives the claim that this lease stands for its whole time again.
func (a *Action) RenewClaim(lease Lease) error {
	if !a.RunsUnder(lease.Name) {
		return Errorf(CodeWrongState, "This action is not running under that claim; its state is %s.", a.State).
			Then("Stop the write if you can, and report how it ended.").About(a)
	}
	a.takeLease(lease)
	return nil
}
