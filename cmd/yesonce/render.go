package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/visible"
)

// isTerminal is a variable so that tests can stand in for a person.
var isTerminal = func(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) //nolint:gosec // a descriptor fits an int
}

func (s *session) print(text string) error {
	_, err := io.WriteString(s.out, text)
	return err
}

// printJSON gives a program the exact bytes, and a terminal the same value with its hidden characters escaped.
func printJSON(out io.Writer, value any) error {
	if !isTerminal(out) {
		return api.Encode(out, value)
	}
	encoded, err := api.Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, visible.JSON(string(exactjson.Indent(encoded))))
	return err
}

// answer prints what the gate answered: as JSON with --json, and else as this text.
func (s *session) answer(value any, text string) error {
	if s.json {
		return printJSON(s.out, value)
	}
	return s.print(text)
}

// printOutcome says in a few lines how an action stands after a command.
func (s *session) printOutcome(a *api.Action, err error) error {
	if err != nil {
		return err
	}
	var page terminalPage
	page.headline(a)
	if a.State == api.Draft {
		page.preview(a.Preview)
		page.block("Plan", a.Plan)
	}
	page.result(a.Result)
	fmt.Fprintf(&page, "%s\n%s\n", visible.Line(a.Next), visible.Line(a.URL))
	return s.answer(a, page.String())
}

// printLine prints a command's answer, unless the command failed or has none.
func printLine(cmd *cobra.Command, text string, err error) error {
	if err == nil && text != "" {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSuffix(text, "\n"))
	}
	return err
}

// table lines up rows in columns, with their hidden characters made visible.
func table(rows [][]string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = visible.Line(cell)
		}
		_, _ = fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush()
	return text.String()
}

func actionTable(actions []api.Action) string {
	rows := [][]string{{"ID", "STATE", "CREATED", "AGENT", "SUMMARY"}}
	for _, a := range actions {
		rows = append(rows, []string{a.ID, string(a.State), a.CreatedAt.Local().Format("2006-01-02 15:04"), a.Agent, stepMark(&a) + markedSummary(&a)})
	}
	return table(rows)
}

func stepMark(a *api.Action) string {
	if a.Changeset == "" {
		return ""
	}
	return fmt.Sprintf("[step %d of %s] ", a.Step, a.Changeset)
}

// markedSummary puts the gate's marks first, where an argument's text cannot push them out of sight.
func markedSummary(a *api.Action) string {
	var marks string
	if a.Repeat {
		marks += "[repeat] "
	}
	if a.Edited {
		marks += "[edited] "
	}
	if a.SummaryCut {
		marks += "[cut] "
	}
	if a.NoPreview != "" {
		marks += "[no preview] "
	}
	if a.Effect != "" {
		marks += visible.Line(a.Effect) + " · "
	}
	return marks + visible.Line(a.Summary)
}

// actionDetail shows all that a yes covers. Nothing in it is cut.
func actionDetail(a *api.Action) string {
	var page terminalPage
	page.headline(a)
	page.line("Happened", string(a.Happened))
	page.line("Agent", a.Agent)
	page.line("Team", a.Team)
	page.line("Key", a.Key)
	page.line("Tool", fmt.Sprintf("%s (run by the %s, %s)", a.Tool, a.Run, strings.ReplaceAll(a.Guarantee, "_", " ")))
	page.line("Target", a.Target)
	page.line("Destination", a.Destination)
	if a.EffectSource == api.RunCaller {
		page.line("Effect", "It and the target come from the agent's machine.")
	}
	if a.RepeatOf != nil {
		page.line("Repeat of", *a.RepeatOf)
	} else if a.Repeat {
		page.line("Repeat of", "an action of another team")
	}
	if a.Changeset != "" {
		page.line("Changeset", fmt.Sprintf("%s (step %d)", a.Changeset, a.Step))
	}
	if a.After != nil {
		page.line("After", *a.After)
	}
	page.line("Policy", strings.TrimSpace(fmt.Sprintf("%s: %s. %s", a.Policy.Name, a.Policy.Verdict, a.Policy.Why)))
	if a.Policy.Grant != "" {
		page.line("Grant", a.Policy.Grant+", made by "+a.Policy.GrantedBy)
	}
	page.line("Digest", fmt.Sprintf("%s (revision %d)", a.Digest, a.Revision))
	page.line("Created", localTime(a.CreatedAt))
	if a.State == api.Draft || a.State == api.Pending || a.State == api.Approved {
		page.line("Expires", localTime(a.ExpiresAt))
	}
	page.line("Page", a.URL)
	for _, d := range a.Decisions {
		page.line("Decision", strings.TrimSpace(fmt.Sprintf("%s by %s, revision %d, %s. %s", d.Decision, d.By, d.Revision, localTime(d.At), d.Note)))
	}
	page.block("Summary, in the agent's words", a.AgentSummary)
	page.block("Reason, in the agent's words", a.Reason)
	page.content(a)
	if a.Check != nil {
		page.block("What the check saw, from the target", a.Check.Saw)
	}
	return page.String()
}

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") }

// terminalPage lays out an action for a terminal. Every text that it is given passes through visible.
type terminalPage struct{ strings.Builder }

func (s *terminalPage) headline(a *api.Action) {
	fmt.Fprintf(s, "%s  %s  %s\n", visible.Line(a.ID), visible.Line(string(a.State)), markedSummary(a))
}

func (s *terminalPage) line(label, value string) {
	if value != "" {
		fmt.Fprintf(s, "%-10s %s\n", label, visible.Line(value))
	}
}

// block sets text off with a bar on each line, so that none of it can pose as a label of ours.
func (s *terminalPage) block(label, text string) {
	if text == "" {
		return
	}
	fmt.Fprintf(s, "%s:\n", visible.Line(label))
	for line := range strings.Lines(visible.Block(text)) {
		fmt.Fprintf(s, "  | %s\n", strings.TrimSuffix(line, "\n"))
	}
}

func (s *terminalPage) content(a *api.Action) {
	s.block("Arguments", string(exactjson.Indent(a.Args)))
	s.preview(a.Preview)
	s.block("Plan", a.Plan)
	s.result(a.Result)
}

func (s *terminalPage) preview(p *api.Preview) {
	switch {
	case p == nil:
	case p.Kind == "error":
		s.block("The preview failed", p.Text)
	case p.Source == api.RunCaller:
		s.block("Preview, from the agent", p.Text)
	default:
		s.block("Preview, from the target", p.Text)
	}
}

func (s *terminalPage) result(r *api.Result) {
	if r == nil {
		return
	}
	var facts []string
	if r.Status != nil {
		facts = append(facts, fmt.Sprintf("HTTP %d", *r.Status))
	}
	if r.ExitCode != nil {
		facts = append(facts, fmt.Sprintf("exit %d", *r.ExitCode))
	}
	facts = append(facts, fmt.Sprintf("%d ms", r.DurationMS), fmt.Sprintf("%d bytes of output", r.Bytes))
	s.line("Result", strings.Join(facts, ", "))
	s.line("Detail", r.Detail)
	label := "Output, from the target"
	if r.Truncated {
		label += " (cut; `yesonce show ID --output` prints all)"
	}
	s.block(label, r.Output)
}
