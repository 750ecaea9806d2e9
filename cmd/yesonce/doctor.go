package main

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/app"
	"github.com/yesonce/yesonce/internal/doctor"
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the database, the configuration and what it relies on",
		Long: "Check the database's durability settings, the configuration, its secrets, upstream servers, notifiers and your coding agents' hooks.\n" +
			"It writes nothing, migrates nothing and sends no message. It exits 1 if a check fails, and 0 after mere warnings.",
		Args: cobra.NoArgs,
	}
	f := addDatabaseFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print the findings as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		findings := append(examine(cmd.Context(), f), hookFindings()...)
		if err := printFindings(cmd, findings, *asJSON); err != nil || !doctor.Failed(findings) {
			return err
		}
		return exitError{code: 1}
	}
	return cmd
}

func examine(ctx context.Context, f *databaseFlags) []doctor.Finding {
	if err := f.resolve(); err != nil {
		findings := doctor.Faults(err)
		// Without the file, only a flag or a variable can say where the database is.
		if url := cmp.Or(f.databaseURL, os.Getenv("YESONCE_DATABASE_URL")); url != "" {
			findings = append(findings, doctor.Database(url, "")(ctx)...)
		}
		return findings
	}
	var checks []doctor.Check
	var findings []doctor.Finding
	url, urlErr := f.ownDatabase(ctx)
	if c, err := app.Compile(f.file); err != nil {
		findings = doctor.Faults(err)
	} else {
		checks = doctor.Configured(c, doctor.Installation{PublicURL: cmp.Or(os.Getenv("YESONCE_PUBLIC_URL"), f.file.PublicURL), DatabaseURL: url, DataDir: f.dataDir})
	}
	if urlErr != nil {
		findings = append(findings, doctor.Faults(urlErr)...)
	} else {
		checks = append(checks, doctor.Database(url, f.dataDir))
	}
	return append(findings, doctor.Run(ctx, checks)...)
}

func printFindings(cmd *cobra.Command, findings []doctor.Finding, asJSON bool) error {
	if asJSON {
		return printJSON(cmd.OutOrStdout(), map[string]any{"findings": findings})
	}
	var rows [][]string
	for _, finding := range findings {
		text := finding.Detail
		if finding.Fix != "" {
			text = strings.TrimSuffix(text, ".") + ". " + finding.Fix
		}
		rows = append(rows, []string{string(finding.Status), finding.Check, text})
	}
	return printLine(cmd, table(rows), nil)
}
