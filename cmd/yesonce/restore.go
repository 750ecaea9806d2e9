package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/action"
)

func init() { register(newAfterRestoreCommand) }

func newAfterRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "after-restore",
		Short: "Make a database that was restored from a backup safe to serve",
		Long: "A backup does not know what ran after it was taken. Run this on the restored database before any serve starts.\n" +
			"It pauses dispatch, and marks every draft and every pending, approved or running action uncertain.",
		Args: cobra.NoArgs,
	}
	f := addDatabaseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		st, closeDatabase, err := f.open(cmd.Context())
		if err != nil {
			return err
		}
		defer closeDatabase()
		if err := st.Sequence(cmd.Context()); err != nil {
			return err
		}
		// Reporting success on the wrong database would let the operator start on the real one unprotected.
		if size, err := st.LogSize(cmd.Context()); err != nil {
			return err
		} else if size == 0 {
			return errors.New("this database has never been used, so it is not the restored one; check --database-url and --data-dir")
		}
		marked, err := st.AfterRestore(cmd.Context(), action.ActorOperator)
		if err != nil {
			return fmt.Errorf("the work is not finished, so run this again before you start serve: %w", err)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), describeRestore(marked))
		return err
	}
	return cmd
}

func describeRestore(marked map[action.State]int) string {
	var counts []string
	for _, state := range action.States {
		if marked[state] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", marked[state], state))
		}
	}
	if counts == nil {
		counts = []string{"none, since nothing was open"}
	}
	return "Dispatch is paused. Marked uncertain: " + strings.Join(counts, ", ") + `.

1. Start serve, and revoke again any token that was revoked after the backup.
2. In the inbox, answer "Did this happen?" for each uncertain action.
3. Keys first used after the backup are forgotten. Cancel what agents submit again that has already run.
4. Resume dispatch on the admin page.
`
}
