package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/server/wire"
	"github.com/yesonce/yesonce/internal/store"
)

const stepsAfterLoss = `1. With serve running, revoke again any token that was revoked in that time.
2. In the inbox, answer "Did this happen?" for each uncertain action.
3. Resume dispatch on the admin page.
4. Check the target before you accept a write that an agent may have sent in that time.
5. Once no agent will retry such a write, run: yesonce gap close
`

func newGapCommand() *cobra.Command {
	gap := onGap(&cobra.Command{
		Use:   "gap",
		Short: "Show, answer and close a gap in the database's history",
		Long: "serve notices a database that was restored, rolled back or copied, and records the time that it has forgotten as a gap.\n" +
			"These commands open the database, and work whether or not serve is running.",
		Args: cobra.NoArgs,
	}, func(context.Context, *store.Store, []string) error { return nil })

	gap.AddCommand(onGap(&cobra.Command{
		Use:   "answer yes|no",
		Short: "Answer: " + action.GapQuestion,
		Long: "yes, which is also the answer if you are not sure, pauses dispatch and marks every open action uncertain.\n" +
			"no lets accepted actions start at once, so any that did run would run a second time.",
		Args: takes(1, 1), ValidArgs: []string{"yes", "no"},
	}, func(ctx context.Context, st *store.Store, args []string) error {
		ran, err := action.ParseGapAnswer(args[0])
		if err != nil {
			return err
		}
		return st.AnswerGap(ctx, action.ActorOperator, "", ran)
	}))

	gap.AddCommand(onGap(&cobra.Command{
		Use:   "close",
		Short: "Trust the records again",
		Long:  "`happened` answers no again, and policies allow again. Close the gap once no agent will retry a write from that time.",
		Args:  cobra.NoArgs,
	}, func(ctx context.Context, st *store.Store, _ []string) error {
		return st.CloseGap(ctx, action.ActorOperator, "")
	}))
	return gap
}

// onGap has cmd open the database, run change, and print the gap that is then in force.
func onGap(cmd *cobra.Command, change func(ctx context.Context, st *store.Store, args []string) error) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print the gap as JSON")
	return onDatabase(cmd, (*databaseFlags).withUsedStore, func(ctx context.Context, st *store.Store, args []string) (string, error) {
		if err := change(ctx, st, args); err != nil {
			return "", err
		}
		gap, err := st.Gap(ctx)
		if err == nil && *asJSON {
			return "", printJSON(cmd.OutOrStdout(), wire.GapAnswer(gap))
		}
		return describeGap(gap), err
	})
}

func describeGap(gap *action.Gap) string {
	switch {
	case gap == nil:
		return "No gap is on record. serve looks for one when it starts, and while it runs.\n"
	case gap.Asking:
		return fmt.Sprintf(`%s
The evidence: %s. Nothing starts until you answer.

%s

  yesonce gap answer yes    or if you are not sure: every open action becomes uncertain
  yesonce gap answer no     every gate was stopped before the copy was made: accepted actions start at once
`, gap.Summary(), gap.Cause, action.GapQuestion)
	}
	return fmt.Sprintf("%s\nThe evidence: %s.\n\n%s", gap.Summary(), gap.Cause, stepsAfterLoss)
}
