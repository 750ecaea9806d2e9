package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/rules/export"
	"github.com/yesonce/yesonce/internal/rules/hostfile"
	"github.com/yesonce/yesonce/internal/text/visible"
)

func newRulesCommand() *cobra.Command {
	return commandGroup(&cobra.Command{Use: "rules", Short: "Work with the rule library"}, newExportRulesCommand())
}

// ruleExport is one run of `rules export`, and its answer for --json.
type ruleExport struct {
	File     string `json:"file"`
	Rules    int    `json:"rules"`
	UpToDate bool   `json:"up_to_date"` // before this run
	Written  bool   `json:"written"`
	IndexOf  string `json:"index_of,omitempty"`

	project, tag, format string
	maxBytes             int
	check, force         bool
}

func newExportRulesCommand() *cobra.Command {
	var e ruleExport
	cmd := &cobra.Command{
		Use:   "export --into FILE | --into DIR --format claude|cursor|copilot",
		Short: "Copy the rules into the files that coding agents read",
		Long: "Write the active rules into one marked block of a file such as AGENTS.md, and leave the rest of it alone.\n" +
			"With --format, write one scoped file for each rule into a directory, and leave every other file alone.",
		Example: "  yesonce rules export --into AGENTS.md\n  yesonce rules export --into CLAUDE.md --project billing --check\n" +
			"  yesonce rules export --into .cursor/rules --format cursor",
		Args: takes(0, 0),
	}
	flags := cmd.Flags()
	flags.StringVar(&e.File, "into", "", "the file or directory to update; it is made if it is missing")
	flags.StringVar(&e.format, "format", "", "write a file for each rule, as claude, cursor or copilot reads it")
	flags.StringVar(&e.project, "project", "", "only this project's rules, and those that hold everywhere")
	flags.StringVar(&e.tag, "tag", "", "only the rules with this tag")
	flags.IntVar(&e.maxBytes, "max-bytes", 0, "the size past which the block becomes an index; 0 for none (32768 for AGENTS.md)")
	flags.BoolVar(&e.check, "check", false, "write nothing, and exit 1 if the export is out of date")
	flags.BoolVar(&e.force, "force", false, "export even if that leaves no rule where there were some")
	return asClient(cmd, func(s *session, _ []string) error {
		if err := e.checkFlags(); err != nil {
			return err
		}
		if !flags.Changed("max-bytes") && export.ReadByCodex(e.File) {
			e.maxBytes = export.CodexBytes
		}
		if err := e.run(s); err != nil {
			return err
		}
		return e.report(s)
	})
}

func (e *ruleExport) checkFlags() error {
	info, err := os.Stat(e.File)
	isDir := err == nil && info.IsDir() || strings.HasSuffix(filepath.ToSlash(e.File), "/") || filepath.Ext(e.File) == "" && hostfile.OfFolder(e.File) != ""
	format := hostfile.Format(e.format)
	switch {
	case e.File == "":
		return errors.New("name the file with --into, as in --into AGENTS.md")
	case e.maxBytes < 0, e.maxBytes > 0 && format != "":
		return errors.New("--max-bytes takes the size of one file, or 0, and does not go with --format")
	case format == "" && isDir:
		return fmt.Errorf("%s is a directory; add --format claude, cursor or copilot, or name a file such as AGENTS.md", e.File)
	case format != "" && !slices.Contains(hostfile.Formats, format):
		return fmt.Errorf("%q is not a format; write claude, cursor or copilot", e.format)
	case format != "" && !isDir && (err == nil || hostfile.OfFile(e.File) != ""):
		return fmt.Errorf("--format writes into a directory, such as %s; leave it out to write into %s", format.Folder(), e.File)
	}
	return nil
}

func (e *ruleExport) run(s *session) error {
	rules, err := e.chosenRules(s)
	if err != nil {
		return err
	}
	plan, err := e.plan(s, rules)
	if err != nil {
		return fmt.Errorf("%s was not changed: %w", e.File, err)
	}
	if plan.Empties && !e.force {
		return fmt.Errorf("%s was not changed: it holds rules, and the gate has none to export. "+
			"Check the gate's rules.dir, and --project and --tag. If no rule should be left, add --force", e.File)
	}
	e.Rules, e.UpToDate, e.IndexOf = len(rules), plan.UpToDate(), plan.IndexOf
	if e.UpToDate || e.check {
		return nil
	}
	e.Written = true
	return plan.Apply()
}

func (e *ruleExport) chosenRules(s *session) ([]api.Rule, error) {
	library, err := s.Library(s.ctx, e.project)
	if err != nil {
		return nil, err
	}
	for _, problem := range library.Problems {
		if problem.File != "" {
			problem.Reason = "left out " + problem.File + ": " + problem.Reason
		}
		s.cmd.PrintErrln("yesonce:", visible.Line(problem.Reason))
	}
	if library.Note != "" {
		s.cmd.PrintErrln("yesonce:", visible.Line(library.Note))
	}
	tag := strings.TrimSpace(e.tag)
	return slices.DeleteFunc(library.Rules, func(r api.Rule) bool {
		return tag != "" && !slices.ContainsFunc(r.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
	}), nil
}

func (e *ruleExport) plan(s *session, rules []api.Rule) (*export.Plan, error) {
	format := hostfile.Format(e.format)
	if format == "" {
		return export.ToFile(e.File, rules, e.maxBytes)
	}
	if dir, err := filepath.Abs(e.File); err == nil && hostfile.OfFolder(dir) != format {
		s.cmd.PrintErrf("yesonce: %s looks for these files in %s, and not in %s\n", format, format.Folder(), e.File)
	}
	return export.ToDir(e.File, format, rules)
}

func (e *ruleExport) report(s *session) (err error) {
	count := fmt.Sprintf("Rules: %d.", e.Rules)
	if e.IndexOf != "" {
		count += fmt.Sprintf(" In full they would pass %d bytes, so the block is an index of the files in %s. Commit those too.", e.maxBytes, e.IndexOf)
	}
	switch {
	case s.json:
		err = printJSON(s.out, e)
	case e.Written:
		err = s.print(fmt.Sprintf("Updated %s. %s\n", e.File, count))
	case e.UpToDate:
		err = s.print(fmt.Sprintf("%s is up to date. %s\n", e.File, count))
	}
	if err == nil && !e.UpToDate && !e.Written {
		return fmt.Errorf("%s is out of date; run this command without --check", e.File)
	}
	return err
}
