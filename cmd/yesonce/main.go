// Command yesonce serves the gate, and is a client of it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/text/visible"
)

// exitError ends the program with code. Its err, if there is one, is printed first.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err != nil {
		return e.err.Error()
	}
	return fmt.Sprintf("exit status %d", e.code)
}

func (e exitError) Unwrap() error { return e.err }

func main() {
	os.Exit(execute(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// execute runs one command line and returns its exit status. Commands that need signals catch their own.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{code: failureCode(args), err: err}
	}
	if exit.err != nil {
		_, _ = fmt.Fprintln(stderr, "yesonce:", visible.Block(err.Error()))
	}
	return exit.code
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "yesonce",
		Short: "A gate between AI agents and the writes they cannot undo",
		Long: "Yesonce stands between an AI agent and the things it cannot undo. The agent submits a write with a key,\n" +
			"a person accepts or rejects it, the write runs once, and anyone can ask whether it happened.",
		Example:       "  yesonce serve --demo",
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("yesonce {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		newServeCommand(), newConfigCommand(), newDoctorCommand(), newPolicyCommand(), newVersionCommand(),
		newTokenCommand(), newLoginLinkCommand(), newAuditCommand(), newGapCommand(), newAfterRestoreCommand(), newPostgresCommand(),
		newSubmitCommand(), newChangesetCommand(), newRunCommand(), newHappenedCommand(), newListCommand(), newShowCommand(),
		newAcceptCommand(), newRejectCommand(), newCancelCommand(), newResolveCommand(), newGrantCommand(), newRulesCommand(),
		newSetupCommand(), newHookCommand(), newGuardCommand(), newImportCommand(), newMCPCommand(),
	)
	return root
}

// completeFlag has the scripts of `yesonce completion` offer these values for a flag, and no file names.
func completeFlag(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// commandGroup makes cmd the parent of subcommands. Left alone, cobra would answer a misspelt one with help and status 0.
func commandGroup(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(subcommands...)
	return cmd
}
