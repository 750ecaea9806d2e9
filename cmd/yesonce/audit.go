package main

import (
	"bytes"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/audit"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/text/visible"
)

func newAuditCommand() *cobra.Command {
	return commandGroup(&cobra.Command{
		Use:   "audit",
		Short: "Export and verify the audit log",
		Long:  "These commands work whether or not the gate is running. Verifying a file needs no database and no network.",
		Example: "  yesonce audit key > audit.pub\n  yesonce audit export > audit.jsonl\n" +
			"  yesonce audit verify audit.jsonl --key audit.pub",
	}, newAuditKeyCommand(), newAuditExportCommand(), newAuditVerifyCommand(), newAuditRotateCommand())
}

func (f *databaseFlags) keyring() (audit.Keyring, error) {
	if err := f.resolve(); err != nil {
		return audit.Keyring{}, err
	}
	return audit.NewKeyring(f.dataDir, os.Getenv)
}

func withAuditLog(database *databaseFlags, use func(*audit.Log) error) error {
	keys, err := database.keyring()
	if err != nil {
		return err
	}
	return database.withStore(func(st *store.Store) error { return use(audit.New(st, keys)) })
}

func newAuditKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "key",
		Short: "Print the public half of the signing key",
		Long:  "The key is the one in " + audit.KeyVariable + ", or else the one in the data directory, which is made if the log has none yet.",
		Args:  cobra.NoArgs,
	}
	generate := cmd.Flags().Bool("generate", false, "print a new private key for "+audit.KeyVariable+" instead, and store nothing")
	database := addDatabaseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *generate {
			private, err := audit.GenerateKey("")
			return printLine(cmd, private, err)
		}
		public, err := publicAuditKey(cmd, database)
		return printLine(cmd, public, err)
	}
	return cmd
}

func publicAuditKey(cmd *cobra.Command, database *databaseFlags) (public string, err error) {
	keys, err := database.keyring()
	if err != nil {
		return "", err
	}
	if key, err := keys.Current(); err != nil {
		return "", err
	} else if key != nil {
		return key.Public, nil
	}
	// A new key would be the wrong one for a log that is signed already.
	err = database.withStore(func(st *store.Store) error {
		head, _, err := st.AuditHead(cmd.Context())
		if err != nil {
			return err
		}
		if public = head.PublicKey; public != "" {
			cmd.PrintErrf("yesonce: there is no key in %s or %s, so this one is only the database's word\n", audit.KeyVariable, database.dataDir)
			return nil
		}
		key, err := keys.Ensure()
		if err == nil {
			public = key.Public
		}
		return err
	})
	return public, err
}

func newAuditExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export",
		Short:   "Print a JSON line for each event, then a signed checkpoint",
		Example: "  yesonce audit export > audit.jsonl",
		Args:    cobra.NoArgs,
	}
	database := addDatabaseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		out := cmd.OutOrStdout()
		if isTerminal(out) {
			out = &escapedLines{to: out}
		}
		return withAuditLog(database, func(log *audit.Log) error { return log.Export(cmd.Context(), out) })
	}
	return cmd
}

// escapedLines passes on whole lines of JSON with their hidden characters escaped.
type escapedLines struct {
	to   io.Writer
	held []byte
}

func (e *escapedLines) Write(p []byte) (int, error) {
	e.held = append(e.held, p...)
	end := bytes.LastIndexByte(e.held, '\n') + 1
	_, err := io.WriteString(e.to, visible.JSON(string(e.held[:end])))
	e.held = e.held[end:]
	return len(p), err
}

func newAuditRotateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Hand the log over to a new signing key, and print its public half",
		Long: "The new key is the one in " + audit.NextKeyVariable + ", or else a new one that replaces the one in the data directory.\n" +
			"The old key signs the handover, so whoever holds the old public key can still verify everything.",
		Args: cobra.NoArgs,
	}
	lost := cmd.Flags().Bool("lost", false, "go on without the old key; those who verify then need the new one")
	return onDatabase(cmd, withAuditLog, func(ctx context.Context, log *audit.Log, _ []string) (string, error) {
		return log.Rotate(ctx, *lost)
	})
}
