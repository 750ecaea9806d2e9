package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/policy"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/text/visible"
)

func newPolicyCommand() *cobra.Command {
	test := &cobra.Command{
		Use:   "test [FILE]",
		Short: "List the past actions that a file's policies would decide differently",
		Long: "Replay history against the policies of a file, and list what would be decided differently. It changes nothing.\n" +
			"The file is FILE, or else the configuration file.",
		Args: cobra.MaximumNArgs(1),
	}
	database := addDatabaseFlags(test)
	since := test.Flags().String("since", "", "replay only this far back, such as 30d (default all)")
	asJSON := test.Flags().Bool("json", false, "print one JSON object for each difference")
	test.RunE = func(cmd *cobra.Command, args []string) error {
		set, err := policiesToTest(database, args)
		if err != nil {
			return err
		}
		var span time.Duration
		if *since != "" {
			if span, err = config.ParseDuration(*since); err != nil {
				return fmt.Errorf("--since: %w", err)
			}
		}
		report := replayReport{out: cmd.OutOrStdout(), json: *asJSON, replay: set.Replay()}
		return database.withStore(func(st *store.Store) error { return report.run(cmd.Context(), st, span) })
	}
	return commandGroup(&cobra.Command{Use: "policy", Short: "Try policies against history"}, test)
}

func policiesToTest(database *databaseFlags, args []string) (*policy.Set, error) {
	err := database.resolve()
	file := database.file
	if err == nil && len(args) == 1 {
		file, err = config.Load(args[0])
	}
	if err != nil {
		return nil, err
	}
	if file.Path == "" {
		return nil, errors.New("there is no " + config.DefaultName + "; name the file whose policies to test")
	}
	return policy.Compile(file.Policies)
}

// difference is a past action that would be decided differently.
type difference struct {
	ID       string       `json:"id"`
	Key      string       `json:"key"`
	Summary  string       `json:"summary"`
	State    action.State `json:"state"`
	Was      string       `json:"was"`
	WasBy    string       `json:"was_policy"`
	Would    string       `json:"would"`
	WouldBy  string       `json:"would_policy"`
	Why      string       `json:"why,omitempty"`
	Overrule bool         `json:"overrules_a_person"` // a person rejected it, and it would now run unseen
}

type replayReport struct {
	out                                     io.Writer
	json                                    bool
	replay                                  *policy.Replay
	replayed, different, overruled, skipped int
}

func (r *replayReport) run(ctx context.Context, st *store.Store, span time.Duration) error {
	filter := action.Filter{OldestFirst: true, Limit: action.MaxPageSize}
	if span > 0 {
		filter.Since = st.Now().Add(-span)
	}
	for more := true; more; {
		page, err := st.List(ctx, filter)
		if err != nil {
			return err
		}
		for _, a := range page.Actions {
			if err := r.add(a); err != nil {
				return err
			}
		}
		more, filter.Cursor = page.Truncated, page.Cursor
	}
	if r.json {
		return nil
	}
	summary := fmt.Sprintf("%d of %d actions would be decided differently.", r.different, r.replayed)
	if r.overruled > 0 {
		summary += fmt.Sprintf(" %d that a person rejected would run unseen.", r.overruled)
	}
	if r.skipped > 0 {
		summary += fmt.Sprintf(" %d erased ones were left out.", r.skipped)
	}
	_, err := fmt.Fprintln(r.out, summary)
	return err
}

func (r *replayReport) add(a *action.Action) error {
	if a.Erased {
		r.skipped++
	}
	if a.Erased || a.State == action.Draft {
		return nil
	}
	r.replayed++
	was, would := a.Revision.Ruling, r.replay.Judge(a)
	d := difference{
		ID: a.ID, Key: a.Key, Summary: a.Revision.Summary, State: a.State,
		Was: policy.Effect(was), WasBy: was.Name, Would: policy.Effect(would), WouldBy: would.Name, Why: would.Why,
		Overrule: would.Verdict == action.Allow && slices.ContainsFunc(a.Decisions, func(d action.Decision) bool { return d.Decision == action.Reject }),
	}
	if d.Was == d.Would {
		return nil
	}
	r.different++
	warning := ""
	if d.Overrule {
		r.overruled++
		warning = "  ! a person rejected it"
	}
	if r.json {
		return printJSON(r.out, d)
	}
	_, err := fmt.Fprintf(r.out, "%s  %s\n    %s\n", d.ID, d.Summary,
		visible.Line(fmt.Sprintf("key %s: %s (%s) -> %s (%s)%s", d.Key, d.Was, d.WasBy, d.Would, d.WouldBy, warning)))
	return err
}
