package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/caller"
	"github.com/yesonce/yesonce/internal/text/visible"
)

func newSubmitCommand() *cobra.Command {
	var submission api.Submission
	var file, metadata string
	var wait time.Duration
	cmd := &cobra.Command{
		Use:   "submit TOOL [ARGS] --key KEY",
		Short: "Submit an action",
		Long: "Submit an action. ARGS is a JSON object, or - for standard input. Repeating the command with the same key is safe.\n\n" +
			"Exit status: 77 if it was rejected, expired or cancelled, 70 if uncertain, 1 if it failed,\n" +
			"and 75 if --wait ran out or the gate cannot be reached.",
		Example: `  yesonce submit refund '{"charge": "ch_1", "cents": 4200}' --key refund-881 --reason "Charged twice" --wait 10m`,
		Args:    takes(1, 2),
	}
	flags := cmd.Flags()
	flags.StringVar(&submission.Key, "key", "", "names this intent; keep it the same on every retry")
	flags.StringVar(&submission.Reason, "reason", "", "why, for the reviewer")
	flags.StringVarP(&file, "file", "f", "", "read the arguments from this file")
	flags.StringVar(&metadata, "metadata", "", "a JSON object of your own, which comes back untouched")
	flags.BoolVar(&submission.Draft, "draft", false, "validate and preview it, and ask nobody; repeat without --draft to submit it")
	flags.BoolVar(&submission.Join, "join", false, "without a key: join your own open twin, if there is one")
	flags.BoolVar(&submission.Again, "again", false, "ask a person although a twin was rejected")
	flags.StringVar(&submission.After, "after", "", "run only after the action with this id has succeeded")
	flags.DurationVar(&wait, "wait", 0, "wait this long for the outcome, such as 90s or 2h")

	return asClient(cmd, func(s *session, args []string) (err error) {
		if submission.Key == "" && !submission.Join {
			return errors.New("--key is required: name the intent, such as refund-881, and keep that key on every retry")
		}
		submission.Tool, submission.Metadata = args[0], json.RawMessage(metadata)
		if submission.Args, err = readArguments(args[1:], file, cmd.InOrStdin()); err != nil {
			return err
		}
		return s.submit(submission, wait)
	})
}

func (s *session) submit(submission api.Submission, wait time.Duration) error {
	a, err := s.Submit(s.ctx, submission)
	if err != nil {
		return err
	}
	if a.Replayed {
		s.note("This was submitted before; nothing new was made.")
	}
	waits := wait > 0 && a.State != api.Draft
	if waits && !a.NeedsAgent() {
		s.note(fmt.Sprintf("Waiting up to %s for %s", wait, a.URL))
		if a, err = s.Wait(s.ctx, a.ID, wait); err != nil {
			return err
		}
	}
	if err := s.printOutcome(a, nil); err != nil {
		return err
	}
	return exitStatus(a.State, waits)
}

// exitStatus tells a script how a submit ended. One that is still open is a success, unless the script waited for more.
func exitStatus(state api.State, waited bool) error {
	switch {
	case state == api.Failed:
		return exitError{code: 1}
	case state == api.Uncertain, state == api.Ran:
		return exitError{code: caller.ExitUncertain}
	case state.Ended() && state != api.Succeeded:
		return exitError{code: caller.ExitRefused}
	case waited && state != api.Succeeded:
		return exitError{code: caller.ExitUndecided}
	default:
		return nil
	}
}

// note tells a person something on standard error, where it cannot spoil the output.
func (s *session) note(text string) {
	if !s.json {
		s.cmd.PrintErrln(visible.Line(text))
	}
}
