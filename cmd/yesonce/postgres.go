package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/postgres"
)

var postgresClients = []string{"pg_dump", "pg_restore", "psql"}

func newPostgresCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "postgres [flags] " + strings.Join(postgresClients, "|") + " [ARGUMENT...]",
		Short: "Back up, restore or query the private Postgres",
		Long: "Run pg_dump, pg_restore or psql on the private Postgres, whether or not serve is running. Nothing is migrated.\n" +
			"Everything after the program's name is the program's own.",
		Example: "  yesonce postgres pg_dump --format=custom --file=yesonce.dump\n" +
			"  yesonce postgres --data-dir NEW pg_restore --dbname=yesonce --no-owner --single-transaction yesonce.dump",
		ValidArgs: postgresClients,
	}
	f := addDatabaseFlags(cmd)
	cmd.Flags().SetInterspersed(false)
	_ = cmd.Flags().MarkHidden("database-url")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || !slices.Contains(postgresClients, args[0]) {
			return errors.New("name the program to run: " + strings.Join(postgresClients, ", "))
		}
		if url, err := f.ownDatabase(cmd.Context()); err != nil {
			return err
		} else if url != "" {
			return fmt.Errorf("a database URL is set, so the private Postgres is not in use; run %s itself on your database", args[0])
		}
		// A mistyped directory must not yield a backup of nothing.
		if exists, _, err := postgres.Look(f.dataDir); err != nil {
			return err
		} else if !exists && args[0] != "pg_restore" {
			return fmt.Errorf("%s holds no private Postgres; name the gate's directory with --data-dir", f.dataDir)
		}
		return runPostgresClient(cmd, f.dataDir, args)
	}
	return cmd
}

func runPostgresClient(cmd *cobra.Command, dataDir string, args []string) (err error) {
	cluster, err := postgres.Open(cmd.Context(), postgres.Options{Dir: dataDir})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	client, err := cluster.Client(cmd.Context(), args[0], args[1:]...)
	if err != nil {
		return err
	}
	client.Stdin, client.Stdout, client.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	// Ctrl-C reaches the program too, and in psql it means only "cancel this query".
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	err = postgres.RunPrivately(client)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitError{code: max(exit.ExitCode(), 1)}
	}
	return err
}
