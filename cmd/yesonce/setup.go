package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/caller/hook"
	"github.com/yesonce/yesonce/internal/caller/setup"
)

func init() { register(newSetupCommand) }

func newSetupCommand() *cobra.Command {
	var options setup.Options
	var write bool
	cmd := &cobra.Command{
		Use:   "setup " + strings.Join(hook.HostNames(), "|"),
		Short: "Put the gate in front of a coding agent's irreversible commands",
		Long: "Print the settings that put the gate in front of a coding agent's irreversible commands, or merge them with --write.\n" +
			"The hook reads YESONCE_TOKEN and YESONCE_URL from the agent's environment. No token is written.",
		Example: "  yesonce setup claude-code --write",
		Args:    takes(1, 1),
	}
	flags := cmd.Flags()
	flags.BoolVar(&write, "write", false, "merge the settings into the host's file, and keep the rest of it")
	flags.BoolVar(&options.Project, "project", false, "use the settings of the working directory, not the user's")
	flags.StringVar(&options.File, "file", "", "use this file")
	flags.StringVar(&options.URL, "url", "", "the gate's address, to be written into the settings")
	flags.StringVar(&options.Match, "match", "", "gate the calls that match this regular expression; '' gates all (default: commands that cannot be undone)")
	flags.StringVar(&options.Tools, "tools", "", "hook the tools whose names match this regular expression (default: the host's shell)")
	flags.StringVar(&options.Preview, "preview", "", "a shell line whose output the reviewer sees")
	flags.DurationVar(&options.Wait, "wait", defaultHookWait, "deny after this long without a decision")
	cmd.MarkFlagsMutuallyExclusive("project", "file")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options.Host, err = hook.FindHost(args[0]); err != nil {
			return err
		}
		if options.Wait < 0 {
			return errors.New("--wait cannot be negative")
		}
		if !flags.Changed("match") {
			options.Match = setup.DefaultMatch
		}
		options.Program = hookProgram(options.Project)
		return applySetup(cmd, options, write)
	}
	return cmd
}

func applySetup(cmd *cobra.Command, options setup.Options, write bool) error {
	changes, advice, err := setup.Plan(options)
	if err != nil {
		return err
	}
	apply := printChange
	if write {
		apply = writeChange
	}
	for _, change := range changes {
		if err := apply(cmd, change); err != nil {
			return err
		}
	}
	cmd.PrintErrf("Start %s with an agent's token in YESONCE_TOKEN; `yesonce token create %s --role agent` makes one.\n", options.Host.Title, options.Host.Name)
	if advice != "" {
		cmd.PrintErrln(advice)
	}
	return nil
}

func printChange(cmd *cobra.Command, change setup.Change) error {
	text, err := change.Merge(nil)
	if err != nil {
		return err
	}
	cmd.PrintErrf("This belongs in %s; --write puts it there.\n", change.Path)
	_, err = cmd.OutOrStdout().Write(text)
	return err
}

func writeChange(cmd *cobra.Command, change setup.Change) error {
	changed, err := change.Write()
	if err != nil {
		return err
	}
	outcome := "Already up to date:"
	if changed {
		outcome = "Wrote"
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), outcome, change.Path)
	return err
}

// hookProgram names this binary so that a host finds it whatever its PATH. A project's settings are shared between
// machines, so they use the bare name. A link on PATH is preferred to its target, which an upgrade may move.
func hookProgram(shared bool) string {
	self, err := os.Executable()
	if shared || err != nil {
		return "yesonce"
	}
	if onPath, err := exec.LookPath("yesonce"); err == nil && filepath.IsAbs(onPath) && sameFile(onPath, self) {
		self = onPath
	}
	return filepath.ToSlash(self)
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
