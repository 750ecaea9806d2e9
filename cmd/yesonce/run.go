package main

import (
	"errors"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/caller"
	"github.com/yesonce/yesonce/internal/text/visible"
)

func newRunCommand() *cobra.Command {
	var command caller.Command
	cmd := &cobra.Command{
		Use:   "run --key KEY [flags] -- COMMAND...",
		Short: "Run a command once, after a yes",
		Long: "Run a command once, after a yes. Its output and exit status are passed on, and replayed for a key that has run.\n" +
			"The reviewer also sees the scripts that it starts and the variables that they read; a change to one voids the yes.\n\n" +
			"If it does not run, the exit status is 75 while undecided or when the gate cannot be reached,\n" +
			"77 when rejected, expired or cancelled, and 70 when uncertain.",
		Example:               `  yesonce run --key "deploy-$COMMIT" --preview 'terraform show -no-color plan' -- terraform apply plan`,
		Args:                  takes(1, math.MaxInt),
		DisableFlagsInUseLine: true,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&command.Key, "key", "", "names this intent; keep it the same on every retry")
	flags.StringVar(&command.Reason, "reason", "", "why, for the reviewer")
	flags.StringVar(&command.Preview, "preview", "", "a shell line whose output the reviewer sees; if it differs just before the run, the yes is void")
	flags.StringSliceVar(&command.IgnoredEnv, "ignore-env", nil, "variables that differ from run to run, and are neither shown nor compared; * stands for any text")
	flags.DurationVar(&command.Wait, "wait", 10*time.Minute, "how long to wait for a decision")
	flags.BoolVar(&command.Again, "again", false, "ask a person although the same command was rejected")

	return asClient(cmd, func(s *session, argv []string) error {
		if command.Key == "" {
			return errors.New("--key is required: name the intent, such as deploy-4f2a, and keep that key on every retry")
		}
		command.Argv, command.Stdin, command.Stdout, command.Stderr = argv, cmd.InOrStdin(), s.out, cmd.ErrOrStderr()
		command.Note = func(text string) { cmd.PrintErrln("yesonce:", visible.Line(text)) }
		if s.json {
			command.Stdout = command.Stderr
		}
		status, a, err := command.Run(s.ctx, s.Client)
		if err == nil && s.json && a != nil {
			_ = printJSON(s.out, a) // the exit status must stay the command's
		}
		if err == nil && status != 0 {
			return exitError{code: status}
		}
		return err
	})
}
