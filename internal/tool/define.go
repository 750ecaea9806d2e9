package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/secret"
	"github.com/yesonce/yesonce/internal/text/lazy"
	"github.com/yesonce/yesonce/internal/tool/placeholder"
	"github.com/yesonce/yesonce/internal/tool/schema"
)

// The defaults of a tool.
const (
	DefaultExpires       = 72 * time.Hour
	DefaultTimeout       = 30 * time.Second
	DefaultCallerTimeout = time.Hour
	DefaultRetryFor      = 10 * time.Minute
)

// PreviewFunc reads the world before a write, and has no effect. An *action.Error refuses the call; any other error
// is shown as a preview that failed. Its text and its effect are masked and bounded afterwards.
type PreviewFunc func(ctx context.Context, call executor.Call) (*action.Preview, error)

// RemarksFunc tells the agent of an undecided action what other actions hold. Its answer is worked out on each read and
// never stored, so that erasing one of those actions leaves no copy. Lines go above the preview, and advice into next.
type RemarksFunc func(ctx context.Context, call executor.Call) (lines, advice string, err error)

// CheckFunc looks for the effect of a send whose outcome is unknown. What it saw is masked and cut afterwards.
type CheckFunc func(ctx context.Context, call executor.Call) action.Check

// Definition describes a tool. It needs only a name, and an Executor or Caller.
type Definition struct {
	Name        string
	Description string
	Input       json.RawMessage
	// Summary and Target are templates.
	Summary, Target string
	// TargetedSummary, if set, is the summary of a call whose target is not empty.
	TargetedSummary string

	// Expires and Timeout have defaults.
	Expires, Timeout, Idempotent time.Duration

	Executor    executor.Executor
	Caller      bool
	SafeResend  bool // the executor itself deduplicates, for ever
	NeedsPerson bool
	Deferred    bool
	Teams       []string
	Upstream    *Upstream
	Preview     PreviewFunc // without one, the Executor stands in if it is an executor.Looker
	Remarks     RemarksFunc
	Check       CheckFunc

	// Settings is any text that changes when the way the tool runs does. A change voids every yes.
	Settings string
	// Secrets, if set, has its values masked in every answer.
	Secrets *secret.Store
}

// Entry is a tool with both its halves, ready for a catalogue.
type Entry struct {
	runner  *Runner
	link    *link   // nil if it calls no MCP server
	refines *Runner // the tool that it may stand in for, when it is offered
}

// Tool returns the read-only half.
func (e *Entry) Tool() *Tool { return e.runner.Tool }

// Runner returns the half that sends.
func (e *Entry) Runner() *Runner { return e.runner }

// Define makes a tool.
func Define(d Definition) (*Entry, error) {
	entry, faults := define(d)
	if len(faults) > 0 {
		return nil, fmt.Errorf("tool %q: %w", d.Name, errors.Join(faults...))
	}
	return entry, nil
}

func define(d Definition) (*Entry, []error) {
	if d.Caller {
		d.Executor, d.Timeout = new(executor.Caller), cmp.Or(d.Timeout, DefaultCallerTimeout)
	}
	t := &Tool{
		Name: d.Name, Description: strings.TrimSpace(d.Description), Guarantee: action.AtMostOnce,
		Caller: d.Caller, HasPreview: d.Preview != nil, NeedsPerson: d.NeedsPerson, Deferred: d.Deferred, Teams: d.Teams, Upstream: d.Upstream,
		Expires: cmp.Or(d.Expires, DefaultExpires), Timeout: cmp.Or(d.Timeout, DefaultTimeout),
		Remarks: d.Remarks, preview: d.Preview, secrets: d.Secrets,
	}
	t.looker, _ = d.Executor.(executor.Looker)
	r := &Runner{
		Tool: t, RetryFor: DefaultRetryFor, Idempotent: d.Idempotent,
		HasCheck: d.Check != nil, SafeResend: d.SafeResend, executor: d.Executor, check: d.Check,
	}
	// No send starts within the timeout of the window's end, so a shorter window allows no second one.
	if d.SafeResend || d.Idempotent > t.Timeout {
		t.Guarantee = action.ExactlyOnce
	}
	t.Settings = action.Hash(fmt.Appendf(nil, "%t %t %d %d %d %q %s", d.Caller, d.SafeResend, t.Timeout, r.RetryFor, d.Idempotent, d.Target, d.Settings))

	faults := t.parse(d)
	if err := checkName(d.Name); err != nil {
		faults = append(faults, err)
	}
	if d.Executor == nil {
		return nil, append(faults, errors.New("it has no executor"))
	}
	t.plan = d.Executor.Plan
	return &Entry{runner: r}, faults
}

func (t *Tool) parse(d Definition) (faults []error) {
	var err error
	if t.schema, err = schema.Compile(d.Input); err == nil {
		t.Input = t.schema.JSON
	} else {
		faults = append(faults, &executor.SettingError{Field: "input", Err: err})
	}
	template := func(key, text string) *placeholder.Template {
		if text = strings.TrimSpace(lineBreak().ReplaceAllString(text, " ")); text == "" {
			return nil
		}
		parsed, err := executor.ParseField(key, "", text)
		if err != nil {
			faults = append(faults, err)
		}
		return parsed
	}
	t.summary, t.target = template("summary", d.Summary), template("target", d.Target)
	t.targetedSummary = template("summary", d.TargetedSummary)
	if t.schema != nil && t.targetIsHiddenBy(t.schema) {
		faults = append(faults, executor.BadField("target", "",
			"%q reads a writeOnly value, and a target is shown and looked up in the clear; build it from other arguments", d.Target))
	}
	return faults
}

// targetIsHiddenBy reports whether the target would be masked, so that asking by the real one would wrongly say no.
func (t *Tool) targetIsHiddenBy(input *schema.Schema) bool {
	return t.target != nil && slices.ContainsFunc(t.target.Paths(), input.Hides)
}

var (
	lineBreak = lazy.Regexp(`\s*\n\s*`)
	// validName takes what MCP allows in a name, and the : and / that some hosts add.
	validName = lazy.Regexp(`^[A-Za-z0-9_][A-Za-z0-9_.:/-]*$`)
)

func checkName(name string) error {
	if len(name) > maxNameBytes || !validName().MatchString(name) {
		return fmt.Errorf("%.140q cannot name a tool; use 1 to 128 letters, digits and _ . : / -, and start with a letter, a digit or _", name)
	}
	return nil
}

// ForCaller returns a tool that is not configured, and that the agent runs itself. The error is an *action.Error.
func ForCaller(name string) (*Tool, error) {
	if err := checkName(name); err != nil {
		return nil, action.Errorf(action.CodeInvalidRequest, "tool: %v.", err).Then("Send it again under such a name.")
	}
	entry, err := Define(Definition{Name: name, Caller: true})
	if err != nil {
		return nil, err
	}
	return entry.Tool(), nil
}

const maxNameBytes = 128
