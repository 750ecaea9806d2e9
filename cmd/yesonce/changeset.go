package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/visible"
)

func newChangesetCommand() *cobra.Command {
	var given api.ChangesetSubmission
	var wait time.Duration
	cmd := &cobra.Command{
		Use:   "changeset FILE --key KEY",
		Short: "Submit several writes for one yes",
		Long: "Submit 2 to 100 writes that get one yes and run in order. FILE, or - for standard input, holds a JSON array of\n" +
			`{"tool": ..., "args": ...}, or an object with steps and any of key, title and reason. Flags take precedence.` + "\n" +
			"show, accept, reject and cancel take the changeset's id. The exit status is that of submit.",
		Example: `  yesonce changeset steps.json --key offboard-17 --title "Offboard customer 17" --wait 10m`,
		Args:    takes(1, 1),
	}
	flags := cmd.Flags()
	flags.StringVar(&given.Key, "key", "", "names this intent; keep it the same on every retry")
	flags.StringVar(&given.Title, "title", "", "what the steps do together, for the reviewer")
	flags.StringVar(&given.Reason, "reason", "", "why, for the reviewer")
	flags.BoolVar(&given.Again, "again", false, "ask a person although the twin of a step was rejected")
	flags.DurationVar(&wait, "wait", 0, "wait this long for the outcome, such as 90s or 2h")

	return asClient(cmd, func(s *session, args []string) error {
		text, err := readArguments(nil, args[0], cmd.InOrStdin())
		if err != nil {
			return err
		}
		read, err := parseChangeset(text)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		given.Key, given.Title, given.Reason = cmp.Or(given.Key, read.Key), cmp.Or(given.Title, read.Title), cmp.Or(given.Reason, read.Reason)
		if given.Steps = read.Steps; given.Key == "" {
			return errors.New("--key is required: name the intent, such as offboard-17, and keep that key on every retry")
		}
		return s.submitChangeset(given, wait)
	})
}

// parseChangeset reads valid JSON, and keeps each step's arguments as they are written.
func parseChangeset(text []byte) (s api.ChangesetSubmission, err error) {
	steps := json.RawMessage(text)
	if exactjson.Kind(text) == exactjson.Object {
		steps = nil
		err = readFields(text, map[string]any{"key": &s.Key, "title": &s.Title, "reason": &s.Reason, "steps": &steps})
	}
	if err != nil || exactjson.Kind(steps) != exactjson.Array {
		return s, cmp.Or(err, errors.New(`it must hold an array of {"tool": ..., "args": ...}, or an object with such steps`))
	}
	for i, element := range exactjson.Children(steps) {
		var step api.Step
		if err := readFields(element.Value, map[string]any{"tool": &step.Tool, "args": &step.Args}); err != nil {
			return s, fmt.Errorf("step %d: %w", i+1, err)
		}
		s.Steps = append(s.Steps, step)
	}
	return s, nil
}

// readFields refuses a misspelt field, which would otherwise be dropped. Each field is a string or takes any value.
func readFields(object []byte, fields map[string]any) error {
	names := strings.Join(slices.Sorted(maps.Keys(fields)), ", ")
	if exactjson.Kind(object) != exactjson.Object {
		return fmt.Errorf("it must be an object with %s", names)
	}
	for _, member := range exactjson.Children(object) {
		into, known := fields[member.Name]
		if !known {
			return fmt.Errorf("unknown field %.64q; the fields are %s", member.Name, names)
		}
		if json.Unmarshal(member.Value, into) != nil {
			return fmt.Errorf("%s must be a string", member.Name)
		}
	}
	return nil
}

func (s *session) submitChangeset(submission api.ChangesetSubmission, wait time.Duration) error {
	c, err := s.SubmitChangeset(s.ctx, submission)
	if err != nil {
		return err
	}
	if c.Replayed {
		s.note("This was submitted before; nothing new was made.")
	}
	if wait > 0 && !c.NeedsAgent() {
		s.note(fmt.Sprintf("Waiting up to %s for %s", wait, c.URL))
		if c, err = s.WaitChangeset(s.ctx, c.ID, wait); err != nil {
			return err
		}
	}
	if err := s.printChangeset(c, nil); err != nil {
		return err
	}
	// A script takes the status of a refusal to mean that nothing ran.
	if c.State.Ended() && c.Happened == api.Maybe {
		return exitStatus(api.Failed, true)
	}
	return exitStatus(c.State, wait > 0)
}

// printChangeset is printOutcome for a changeset.
func (s *session) printChangeset(c *api.Changeset, err error) error {
	if err != nil {
		return err
	}
	rows := make([][]string, len(c.Steps))
	for i, step := range c.Steps {
		rows[i] = []string{fmt.Sprintf("%3d", i+1), step.ID, string(step.State), markedSummary(&step)}
	}
	return s.answer(c, changesetHeadline(c)+table(rows)+visible.Line(c.Next)+"\n"+visible.Line(c.URL)+"\n")
}

func changesetHeadline(c *api.Changeset) string {
	return visible.Line(fmt.Sprintf("%s  %s  %d steps: %s", c.ID, c.State, len(c.Steps), c.Title)) + "\n"
}

// changesetDetail shows all that a yes covers. Nothing in it is cut.
func changesetDetail(c *api.Changeset) string {
	var page terminalPage
	page.WriteString(changesetHeadline(c))
	page.line("Happened", string(c.Happened))
	page.line("Agent", c.Agent)
	page.line("Key", c.Key)
	page.line("Policy", strings.TrimSpace(fmt.Sprintf("%s: %s. %s", c.Policy.Name, c.Policy.Verdict, c.Policy.Why)))
	page.line("Digest", c.Digest)
	page.line("Page", c.URL)
	page.block("Reason, in the agent's words", c.Reason)
	for i, step := range c.Steps {
		fmt.Fprintf(&page, "\nStep %d  ", i+1)
		page.headline(&step)
		page.line("Tool", step.Tool)
		page.line("Target", step.Target)
		page.line("Destination", step.Destination)
		if step.DependsOn > 0 {
			page.line("Depends on", fmt.Sprintf("step %d, which changes what this preview shows", step.DependsOn))
		}
		page.content(&step)
	}
	return page.String()
}

func (s *session) showChangeset(id string, wait time.Duration, output bool) error {
	if output {
		return errors.New("a changeset has no output of its own; give --output the id of one of its steps")
	}
	c, err := s.WaitChangeset(s.ctx, id, wait)
	if err != nil {
		return err
	}
	return s.answer(c, changesetDetail(c)+"\n"+visible.Line(c.Next)+"\n")
}
