package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/caller/hook"
	"github.com/yesonce/yesonce/internal/caller/hosts"
	"github.com/yesonce/yesonce/internal/caller/setup"
	"github.com/yesonce/yesonce/internal/userfile"
)

func newSetupCommand() *cobra.Command {
	var options setup.Options
	cmd := &cobra.Command{
		Use:   "setup " + strings.Join(hosts.Names(), "|"),
		Short: "Put the gate in front of a coding agent's irreversible commands",
		Long: "Print the settings that put the gate in front of a coding agent's irreversible commands, or merge them with --write.\n" +
			"--write also saves the gate's address and an agent's token in ~/.yesonce/hooks. It takes the token from YESONCE_TOKEN,\n" +
			"or makes one if the gate is on this machine.",
		Example: "  yesonce setup claude-code --write\n  yesonce setup claude-code --check",
		Args:    takes(1, 1),
	}
	flags := cmd.Flags()
	write := flags.Bool("write", false, "merge the settings into the host's file, and keep the rest of it")
	check := flags.Bool("check", false, "prove that the installed hook is live and reaches the gate")
	remove := flags.Bool("remove", false, "take the hook out, and keep the rest of the file")
	project := flags.Bool("project", false, "use the settings of the working directory, not the user's")
	flags.StringVar(&options.File, "file", "", "use this file")
	flags.StringVar(&options.URL, "url", "", "the gate's address, to be written into the settings")
	match := flags.String("match", "", "gate the calls that match this regular expression; '' gates all (default: what the guard asks about)")
	flags.StringVar(&options.Tools, "tools", "", "hook the tools whose names match this regular expression (default: the host's shell)")
	flags.StringVar(&options.Preview, "preview", "", "a shell line whose output the reviewer sees")
	flags.DurationVar(&options.Wait, "wait", defaultHookWait, "deny after this long without a decision")
	database := addDatabaseFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("project", "file")
	cmd.MarkFlagsMutuallyExclusive("write", "check", "remove")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options.Host, err = hosts.Find(args[0]); err != nil {
			return err
		}
		if options.Wait < 0 {
			return errors.New("--wait cannot be negative")
		}
		if flags.Changed("match") {
			options.Match = match
		}
		if *project {
			options.Project = "."
		}
		options.Program = hookProgram(*project)
		switch {
		case *check:
			return checkSetup(cmd, options)
		case *remove:
			return removeSetup(cmd, options)
		case *write:
			return writeSetup(cmd, options, database)
		default:
			return applySetup(cmd, options, printChange)
		}
	}
	return cmd
}

func applySetup(cmd *cobra.Command, options setup.Options, apply func(*cobra.Command, setup.Change) error) error {
	if options.Project == "" { // a project's settings are shared, so they name no gate unasked
		saved, _ := setup.LoadAccess(options.Host)
		options.Inbox = cmp.Or(os.Getenv("YESONCE_URL"), saved.URL)
	}
	changes, err := setup.Plan(options)
	for i := 0; i < len(changes) && err == nil; i++ {
		err = apply(cmd, changes[i])
	}
	if advice := options.Host.Settings.Advice; advice != "" && err == nil {
		cmd.PrintErrln(advice)
	}
	return err
}

// writeSetup makes no token for settings that would be refused.
func writeSetup(cmd *cobra.Command, options setup.Options, database *databaseFlags) error {
	changes, err := setup.Plan(options)
	for i := 0; i < len(changes) && err == nil; i++ {
		err = changes[i].Try()
	}
	if err = cmp.Or(err, setup.CheckSwitches(options)); err != nil {
		return err
	}
	noAccess := saveAccess(cmd, options, database)
	if err := applySetup(cmd, options, writeChange); err != nil {
		return err
	}
	if noAccess != nil {
		cmd.PrintErrf("No token was saved: %v.\nUntil the hook has one, it blocks the calls that need a yes. Start the gate and repeat this command with its "+
			"--config, --data-dir or --demo.\nFor a gate elsewhere, set YESONCE_URL and YESONCE_TOKEN first; `yesonce token create %s --role agent` makes a token there.\n",
			noAccess, options.Host.Name)
	}
	return nil
}

func checkSetup(cmd *cobra.Command, options setup.Options) error {
	in, err := setup.Find(options)
	if err != nil {
		return err
	}
	found := []*setup.Installed{in}
	if all := setup.FindAll(options.Host, "."); options.Project == "" && options.File == "" && all != nil {
		found = all
	}
	if found[0] == nil {
		return fmt.Errorf("%s has no Yesonce hook, so nothing is gated; `%s` puts it in", options.Host.Title, options.SetupLine())
	}
	for _, in := range found {
		if err := printLine(cmd, in.Path+" is live. "+hook.CheckPassed, in.Check(cmd.Context())); err != nil {
			return err
		}
	}
	return nil
}

func removeSetup(cmd *cobra.Command, options setup.Options) error {
	changes, err := setup.Plan(options)
	if err != nil {
		return err
	}
	for _, change := range slices.Backward(changes) { // first what names the plug-in
		changed, err := change.Remove()
		outcome := "There was no hook in "
		if changed {
			outcome = "Took the hook out of "
		}
		if err := printLine(cmd, outcome+change.Path, err); err != nil {
			return err
		}
	}
	if others := setup.FindAll(options.Host, "."); others != nil {
		cmd.PrintErrf("%s has the hook too.\n", others[0].Path)
		return nil
	}
	// Other projects' hooks may still need the token.
	if path, err := setup.AccessPath(options.Host); options.Project == "" && options.File == "" && err == nil && os.Remove(path) == nil {
		cmd.PrintErrf("Deleted %s. `yesonce token revoke` ends its token.\n", path)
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
	if changed {
		return printLine(cmd, "Wrote "+change.Path, err)
	}
	return printLine(cmd, "Already up to date: "+change.Path, err)
}

// hookProgram names this binary so that a host finds it whatever its PATH. A project's settings are shared between
// machines, so they use the bare name. A link on PATH is preferred to its target, which an upgrade may move.
func hookProgram(shared bool) string {
	self, err := os.Executable()
	if shared || err != nil {
		return "yesonce"
	}
	if onPath, err := exec.LookPath("yesonce"); err == nil && filepath.IsAbs(onPath) && userfile.Same(onPath, self) {
		self = onPath
	}
	return filepath.ToSlash(self)
}
