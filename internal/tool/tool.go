// Package tool owns the catalogue of tools, and compiles the configuration into it.
//
// A tool has two halves. A Tool describes and previews, and is all that the gate holds.
// A Runner sends, and is for the worker alone.
package tool

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/secret"
	"github.com/yesonce/yesonce/internal/text/redact"
	"github.com/yesonce/yesonce/internal/text/visible"
	"github.com/yesonce/yesonce/internal/tool/placeholder"
	"github.com/yesonce/yesonce/internal/tool/profile"
	"github.com/yesonce/yesonce/internal/tool/schema"
)

// Tool is the half of a tool that can cause no effect. It is safe for concurrent use.
type Tool struct {
	Name        string
	Description string
	Input       json.RawMessage // always an object schema
	Guarantee   action.Guarantee
	Caller      bool      // the agent claims it and runs it
	HasPreview  bool      // one of its own, which agents see too
	NeedsPerson bool      // no policy may allow it
	Deferred    bool      // MCP does not list it
	Teams       []string  // the only ones for which it exists; none means everyone
	Upstream    *Upstream // nil unless it calls an MCP server
	Expires     time.Duration
	Timeout     time.Duration
	// Settings is the hash of every setting by which the tool runs, with variables by name.
	Settings string
	Remarks  RemarksFunc // nil for most

	schema  *schema.Schema
	summary *placeholder.Template // nil for the default line
	target  *placeholder.Template // nil for none
	plan    planner
	reads   []planner // the preview's and the check's, so that what they lack is refused at submit
	preview PreviewFunc
	looker  executor.Looker // used if it has no preview of its own
	profile *profile.Write  // nil for none; used where it has no summary or target of its own
	secrets *secret.Store

	targetedSummary *placeholder.Template // nil if summary serves every call

	variables []variableUse // those that may decide where it writes
}

// ExistsFor reports whether the agents of a team may use the tool.
func (t *Tool) ExistsFor(team string) bool {
	return len(t.Teams) == 0 || slices.Contains(t.Teams, team)
}

type planner func(executor.Call) (string, error)

// Description is what is worked out from a call's arguments, with hidden values masked.
type Description struct {
	Summary    string
	SummaryCut bool // the line does not show all of a value
	// Target is never masked, since actions are held and looked up by it. MaskedTarget is "" if it hides nothing.
	Target, MaskedTarget string
	TargetFromProfile    bool
	PathArgs             []string
	Plan                 string
	MaskedArgs           []byte   // nil if nothing is hidden
	WriteOnly            []string // nil if MaskedArgs is
}

// Describe validates a call and says what it would do. It uses no network.
// The arguments must be an object that has passed exactjson.Check. The error is an *action.Error.
func (t *Tool) Describe(call executor.Call) (Description, error) {
	if err := t.schema.Validate(call.Args); errors.Is(err, schema.ErrTooManyValues) || errors.Is(err, schema.ErrTooManySteps) {
		return Description{}, action.Errorf(action.CodeTooLarge, "%v.", err).Then("Nothing was submitted. Split it into several actions.")
	} else if err != nil {
		return Description{}, t.refusal(executor.Call{}, err) // It quotes no hidden value, so there is none to look for.
	}
	for _, read := range t.reads {
		if _, err := read(call); err != nil {
			return Description{}, t.refusal(call, err)
		}
	}
	plan, err := t.plan(call)
	if err != nil {
		return Description{}, t.refusal(call, err)
	}
	d, err := t.describeMasked(call, plan)
	if err != nil {
		return Description{}, t.refusal(call, err)
	}
	return d, nil
}

// describeMasked renders from masked arguments. Masking their values in the rendered text instead would let an agent
// hide any part of it, by making that part its password.
func (t *Tool) describeMasked(call executor.Call, plan string) (d Description, err error) {
	scope := executor.PlanScope(call)
	if d.Target, err = t.targetOf(scope); err != nil {
		return d, err
	}
	if d.TargetFromProfile = t.target == nil && d.Target != ""; d.TargetFromProfile {
		d.PathArgs = t.profile.Paths()
	}
	hidden := t.hidden(call)
	if d.MaskedArgs = shownArgs(hidden.Masked(call.Args), call.Args); d.MaskedArgs == nil {
		d.Plan = redact.Credentials(plan)
		d.Summary, d.SummaryCut, err = t.summarize(scope)
		return d, err
	}
	d.WriteOnly = append([]string{}, hidden...)
	render := func(from func(*placeholder.Scope) (string, error)) (string, error) {
		text, err := from(scope.With(d.MaskedArgs))
		if leaves := hidden.MaskedLeaves(call.Args); err != nil && leaves != nil {
			return from(scope.With(shownArgs(leaves, call.Args)))
		}
		return text, err
	}
	planOf := func(shown *placeholder.Scope) (string, error) {
		masked := call
		masked.Args = shown.Args
		return t.plan(masked)
	}
	if masked, err := render(planOf); err == nil {
		d.Plan = redact.Credentials(strings.ReplaceAll(masked, url.QueryEscape(schema.Mask), schema.Mask))
	} else if len(hidden) == 0 {
		d.Plan = MaskOutput(call, plan)
	} else {
		d.Plan = "The plan is not shown, because it cannot be written without a hidden argument."
	}
	if masked, err := render(t.targetOf); err != nil || masked != d.Target {
		d.MaskedTarget = cmp.Or(masked, schema.Mask)
	}
	d.Summary, err = render(func(shown *placeholder.Scope) (line string, err error) {
		line, d.SummaryCut, err = t.summarize(shown)
		return line, err
	})
	return d, err
}

func (t *Tool) refusal(call executor.Call, err error) *action.Error {
	refusal := action.Error{Code: action.CodeInvalidArgs, Detail: err.Error() + "."}
	if coded, ok := errors.AsType[*action.Error](err); ok {
		refusal = *coded
	}
	refusal.Detail = visible.Line(t.masker(call).String(refusal.Detail))
	if refusal.Next == "" && refusal.Code == action.CodeInvalidArgs {
		refusal.Next = "Nothing was submitted. Correct the arguments and send them again; the key is still free."
	}
	return &refusal
}
