package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

func newAfterRestoreCommand() *cobra.Command {
	return onDatabase(&cobra.Command{
		Use:   "after-restore",
		Short: "Tell the gate that its database has forgotten what ran",
		Long: "serve notices a restored database by itself. Run this where it cannot: after the database and the data directory were rolled back together.\n" +
			"It opens a gap, pauses dispatch, and marks every draft and every pending, approved or running action uncertain.",
		Args: cobra.NoArgs,
	}, (*databaseFlags).withUsedStore, afterRestore)
}

func afterRestore(ctx context.Context, st *store.Store, _ []string) (string, error) {
	marked, err := st.AfterRestore(ctx, action.ActorOperator)
	if err != nil {
		return "", fmt.Errorf("the work is not finished, so run this again: %w", err)
	}
	gap, err := st.Gap(ctx)
	if err != nil || gap == nil {
		return "", err
	}
	var counts []string
	for _, state := range action.States {
		if marked[state] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", marked[state], state))
		}
	}
	if counts == nil {
		counts = []string{"none, since nothing was open"}
	}
	return "Dispatch is paused. Marked uncertain: " + strings.Join(counts, ", ") + ".\n" + gap.Summary() + "\n\n" + stepsAfterLoss, nil
}
