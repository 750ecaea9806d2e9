package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/tool"
)

// staleAllowances is how often policy may allow an action whose preview keeps changing, before a person must look.
const staleAllowances = 3

// fingerprint checks a request's arguments, and names the tool and their value.
func fingerprint(toolName string, args []byte) (string, error) {
	if len(args) > action.MaxArgsBytes {
		return "", tooLarge("args", len(args), action.MaxArgsBytes)
	}
	canonical, err := exactjson.Canonical(args)
	switch {
	case errors.Is(err, exactjson.ErrTooDeep):
		return "", action.Errorf(action.CodeTooLarge, "args: %v.", err).Then("Nest the arguments less deeply.")
	case errors.Is(err, exactjson.ErrExponent):
		return "", action.Errorf(action.CodeInvalidArgs, "args: %v.", err).Then("Correct the number, or send it as a string.")
	case err != nil:
		return "", action.Errorf(action.CodeInvalidJSON, "args: %v.", err).Then("Correct the JSON and send it again.")
	case canonical[0] != '{':
		return "", action.Errorf(action.CodeInvalidArgs, "args must be a JSON object.").Then("Send the arguments as an object, by name.")
	}
	return action.Hash(append(fmt.Appendf(nil, "%q", toolName), canonical...)), nil
}

// findTool returns the tool that a request names. forCaller says that the agent will run it.
func (g *Gate) findTool(name string, forCaller bool) (*tool.Tool, error) {
	t, ok := g.tools.Lookup(name)
	switch {
	case ok && forCaller && !t.Caller:
		return nil, invalid("The gate runs %s itself, so run cannot be \"caller\".", name).Then("Leave out run.")
	case ok:
		return t, nil
	case forCaller:
		return tool.ForCaller(name)
	}
	nearest := ""
	if names := g.tools.Nearest(name); len(names) > 0 {
		nearest = " The nearest are: " + strings.Join(names, ", ") + "."
	}
	return nil, action.Errorf(action.CodeUnknownTool, "There is no tool %.64q.%s", name, nearest).
		Then("List the tools and use one of their names. For a write that you run yourself, add run: \"caller\".")
}

// toolOf returns the tool of an existing action, as it is configured now.
func (g *Gate) toolOf(a *action.Action) (*tool.Tool, error) {
	t, err := g.findTool(a.Tool, a.Caller)
	if err != nil || t.Caller != a.Caller {
		return nil, action.Errorf(action.CodeUnknownTool, "The tool %s is no longer configured as it was.", a.Tool).
			Then("Restore the tool, or cancel the action.")
	}
	return t, nil
}

// CallOf describes an action to its tool.
func CallOf(a *action.Action) executor.Call {
	call := executor.Call{
		ActionID: a.ID, Key: a.Key, Agent: a.Agent, Args: a.Revision.Args,
		Round: a.Dispatch.Round, Doubted: a.Dispatch.Doubted(),
	}
	for _, d := range a.Accepts() {
		call.AcceptedBy = append(call.AcceptedBy, d.By)
	}
	return call
}

func callWith(a *action.Action, args []byte) executor.Call {
	call := CallOf(a)
	call.Args = args
	return call
}

// describe validates args, and makes the part of a's next revision that needs no network.
func describe(t *tool.Tool, a *action.Action, args []byte, fingerprint string) (action.Revision, error) {
	shown, err := t.Describe(callWith(a, args))
	return action.Revision{
		Number: a.Revision.Number + 1,
		Args:   args, MaskedArgs: shown.MaskedArgs, ArgsHash: action.Hash(args), Fingerprint: fingerprint,
		Summary: shown.Summary, SummaryCut: shown.SummaryCut, Target: shown.Target, Plan: shown.Plan,
		Settings: t.Settings, Guarantee: t.Guarantee, Lifetime: t.Expires,
	}, err
}

// redescribe makes a's next revision from the same arguments, under the tool's settings of today.
func redescribe(t *tool.Tool, a *action.Action, preview *action.Preview) (action.Revision, error) {
	r, err := describe(t, a, a.Revision.Args, a.Revision.Fingerprint)
	r.AgentSummary = a.Revision.AgentSummary
	setPreview(&r, preview)
	return r, err
}

func setPreview(r *action.Revision, preview *action.Preview) {
	r.Preview, r.Compared = preview, preview.ComparedHash()
}

// readPreview asks the tool for a preview, or else takes the caller's, which may be nil.
func readPreview(ctx context.Context, t *tool.Tool, call executor.Call, fromCaller *string) (*action.Preview, error) {
	if t.HasPreview {
		return t.Preview(ctx, call)
	}
	if fromCaller == nil {
		return nil, nil
	}
	return &action.Preview{
		Kind: action.PreviewText, Source: action.FromCaller,
		Text: string(t.Scrub(call.Args, []byte(*fromCaller))), Compared: "caller\n" + *fromCaller,
	}, nil
}

func (g *Gate) twinsOf(ctx context.Context, a *action.Action, fingerprint string) (store.Twins, error) {
	return g.store.Twins(ctx, a, fingerprint, a.Now.Add(-g.Settings().TwinWindow))
}

// revise makes r the action's revision, after working out its twins and policy afresh.
func (g *Gate) revise(ctx context.Context, t *tool.Tool, a *action.Action, r action.Revision) error {
	twins, err := g.twinsOf(ctx, a, r.Fingerprint)
	if err == nil {
		a.Revise(g.judged(t, a, r, twins))
	}
	return err
}

// judged returns r with its place among its twins, and policy's ruling on it.
func (g *Gate) judged(t *tool.Tool, a *action.Action, r action.Revision, twins store.Twins) action.Revision {
	r.Twin, r.Repeat = twins.Count+1, twins.Repeat
	settings := g.settings.Load()
	r.Ruling, r.RuledUnder, r.NeedsPerson = settings.Policy.Judge(a.Question(&r)), settings, needsPerson(t, a, &r, twins)
	if r.NeedsPerson != "" {
		r.Ruling = r.Ruling.Held(r.NeedsPerson)
	} else if a.OverLimit != "" {
		r.Ruling = r.Ruling.OverLimit(a.OverLimit)
	}
	return r
}

// denial applies today's policies to an approved action. The same policies would only say the same again.
func (g *Gate) denial(a *action.Action) (ruling action.Ruling, denied bool) {
	if settings := g.settings.Load(); a.Revision.RuledUnder != settings {
		ruling = settings.Policy.Judge(a.Question(&a.Revision))
	}
	return ruling, ruling.Verdict == action.Deny
}

// needsPerson says why no policy may allow r, or "" if one may.
func needsPerson(t *tool.Tool, a *action.Action, r *action.Revision, twins store.Twins) string {
	switch {
	case t.NeedsPerson:
		return "This tool always needs a person."
	case r.Cause == action.CauseEdited || r.Fingerprint != a.FirstFingerprint:
		return "A reviewer edited it, and no policy allows an edit."
	case r.Preview.Failed():
		return "Its preview could not be read."
	case twins.Rejection != nil:
		return "A person rejected the same request before."
	case r.Cause == action.CauseStale && r.Number > staleAllowances:
		return "Its preview keeps changing."
	}
	if _, found := exactjson.CaseTwins(r.Args); found {
		return "Two of its argument names differ only in letter case."
	}
	return ""
}

// revisionData is what an event says of a new revision.
func revisionData(a *action.Action) action.Data {
	r := &a.Revision
	data := action.Data{
		"tool": a.Tool, "key": a.Key, "digest": r.Digest, "args_hash": r.ArgsHash,
		"policy": r.Ruling.Name, "verdict": r.Ruling.Verdict, "approvals": r.Ruling.Approvals(),
	}
	if r.Repeat != nil {
		data["repeat_of"] = r.Repeat.Of
	}
	return data
}

// applyRuling approves or rejects a pending action, if policy or the accepts so far settle it.
func applyRuling(a *action.Action) {
	ruling := a.Revision.Ruling
	accepts := a.Accepts()
	switch {
	case ruling.Verdict == action.Deny:
		deny(a, ruling)
	case ruling.Verdict == action.Allow:
		a.Approve(action.PolicyActor(ruling.Name))
	case ruling.Met(accepts):
		a.Approve(accepts[len(accepts)-1].By)
	}
}

func deny(a *action.Action, ruling action.Ruling) {
	a.End(action.Rejected, action.EventRejected, action.Ending{By: action.PolicyActor(ruling.Name), Reason: ruling.Why})
}
