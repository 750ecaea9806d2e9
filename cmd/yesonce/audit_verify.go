package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/audit"
	"github.com/yesonce/yesonce/internal/text/visible"
)

// verification is one run of `audit verify`.
type verification struct {
	cmd      *cobra.Command
	database *databaseFlags
	keys     []string
	since    string
	anyKey   bool

	trust audit.Trust
	local *audit.Key // this machine's own key, if it has one and --key was not given
	bar   *progressBar
}

func newAuditVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [FILE]",
		Short: "Check an export or a receipt offline, or with no file the database",
		Long: "Exits with 0 if everything holds, and else with 1 and the first thing that is wrong. FILE may be - for standard input.\n" +
			"Against the database it also checks each action against its events, and that each dispatch had its yes.",
		Example: "  yesonce audit verify audit.jsonl --key audit.pub --since last-month.txt\n  yesonce audit verify receipt.json --key audit.pub\n  yesonce audit verify",
		Args:    cobra.MaximumNArgs(1),
	}
	v := &verification{cmd: cmd, database: addDatabaseFlags(cmd)}
	cmd.Flags().StringArrayVar(&v.keys, "key", nil, "a public key that you trust, or a file of them (may be repeated)")
	cmd.Flags().StringVar(&v.since, "since", "", "a file with an earlier checkpoint, export or receipt that the log must continue")
	cmd.Flags().BoolVar(&v.anyKey, "any-key", false, "pass whoever signed it, so that only damage is found, and no forgery")
	cmd.MarkFlagsMutuallyExclusive("key", "any-key")
	cmd.RunE = func(_ *cobra.Command, args []string) error { return v.run(args) }
	return cmd
}

func (v *verification) run(args []string) error {
	if err := v.readTrust(); err != nil {
		return err
	}
	v.bar = newProgressBar(v.cmd.ErrOrStderr())
	subject, verify := "the database", v.verifyDatabase
	if len(args) == 1 {
		subject, verify = "the file", func() (audit.Report, error) { return v.verifyFile(args[0]) }
	}
	report, err := verify()
	v.bar.clear()
	var trust []string
	if err == nil {
		trust, err = v.describeTrust(report, subject)
	}
	if err != nil {
		return errors.New(visible.Line(err.Error()))
	}
	for _, line := range append(describeReport(report, len(args) == 0), trust...) {
		err = printLine(v.cmd, visible.Line(line), err)
	}
	return err
}

func (v *verification) readTrust() error {
	for _, given := range v.keys {
		text, err := os.ReadFile(given)
		if err != nil {
			text = []byte(given)
		}
		keys, err := audit.ReadKeys(bytes.NewReader(text))
		if err != nil {
			return fmt.Errorf("--key: %w", err)
		}
		v.trust.Keys = append(v.trust.Keys, keys...)
	}
	// A file must verify whatever state this machine's own gate is in.
	if keys, err := v.database.keyring(); err == nil && len(v.keys) == 0 {
		v.local, _ = keys.Current()
	}
	if !v.cmd.Flags().Changed("since") {
		return nil
	}
	file, err := os.Open(v.since)
	if err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	defer file.Close()
	if v.trust.Since, err = audit.ReadCheckpoint(file); err != nil {
		return fmt.Errorf("--since %s: %w", v.since, err)
	}
	return nil
}

func (v *verification) verifyFile(path string) (audit.Report, error) {
	name, from := "standard input", v.cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return audit.Report{}, err
		}
		defer file.Close()
		name, from = path, file
		if info, err := file.Stat(); err == nil {
			v.bar.total, from = info.Size(), io.TeeReader(file, v.bar)
		}
	}
	report, err := audit.Verify(from, v.trust)
	if err != nil {
		err = fmt.Errorf("%s does not verify: %w", name, err)
	}
	return report, err
}

func (v *verification) verifyDatabase() (report audit.Report, err error) {
	trust := v.trust
	// Whoever can write to the database can put in a key of their own, so the gate's key has the last word.
	if v.local != nil {
		trust.Keys = []string{v.local.Public}
	}
	err = withAuditLog(v.database, func(log *audit.Log) (err error) {
		if report, err = log.VerifyDatabase(v.cmd.Context(), trust, v.bar.show); err != nil {
			return fmt.Errorf("the database does not verify: %w", err)
		}
		return nil
	})
	return report, err
}

func describeReport(report audit.Report, database bool) []string {
	if report.ActionID != "" {
		lines := []string{fmt.Sprintf("OK: the receipt of %s holds %d of the %d events of %s.", report.ActionID, len(report.Events), report.Size, report.Origin)}
		var width int
		for _, e := range report.Events {
			width = max(width, len(e.Actor))
		}
		for _, e := range report.Events {
			lines = append(lines, fmt.Sprintf("  %s  %-9s  %-*s  %s", e.At.Format(time.RFC3339), e.Type, width, e.Actor, e.Subject()))
		}
		return lines
	}
	lines := []string{fmt.Sprintf("OK: all %d events of %s are as they were signed.", report.Size, report.Origin)}
	if database {
		lines = append(lines, fmt.Sprintf("All %d actions agree with their events, and each dispatch had its yes.", report.Actions))
	}
	if report.PresumedSent > 0 {
		lines = append(lines, fmt.Sprintf("After a restore, %d of them may have run on a yes that was lost with the rest.", report.PresumedSent))
	}
	if report.SignedNow > 0 {
		lines = append(lines, fmt.Sprintf("The last %d events were signed only during this check.", report.SignedNow))
	}
	if report.Unsigned > 0 {
		lines = append(lines, fmt.Sprintf("%d later events are not signed yet, so nothing vouches for them.", report.Unsigned))
	}
	return lines
}

// describeTrust says what the result rests on. It fails if that is only a key which the subject brought along.
func (v *verification) describeTrust(report audit.Report, subject string) ([]string, error) {
	var why string
	switch {
	case slices.Contains(v.trust.Keys, report.Key):
		why = "That is the key you gave."
	case len(v.trust.Keys) > 0:
		why = "The key you gave handed the log over to that one."
	case v.local != nil && v.local.Public == report.Key:
		why = "That is the key in " + v.local.Source + "."
	case v.local != nil && report.VouchedBy(v.local.Public):
		why = "The key in " + v.local.Source + " handed the log over to that one."
	case report.SinceVouches:
		why = "That key, or one that handed the log over to it, signed the earlier checkpoint."
	case v.anyKey:
		why = "That key came from " + subject + " itself, so this does not prove who signed."
	default:
		return nil, fmt.Errorf("%s is undamaged, but nothing shows that its key, %s, is the gate's, and a forgery has a key too. "+
			"Pass --key with what `yesonce audit key` prints on the gate's machine, or --any-key to look only for damage", subject, report.Key)
	}
	lines := []string{"Signed by " + report.Key, why}
	if v.trust.Since != "" {
		lines = slices.Insert(lines, 0, fmt.Sprintf("It continues the earlier checkpoint of %d events.", report.Since))
	}
	return lines, nil
}
