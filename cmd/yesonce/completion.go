package main

import "github.com/spf13/cobra"

// completeFlag has the scripts of `yesonce completion` offer these values for a flag, and no file names.
func completeFlag(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}
