package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/caller/hook"
	_ "github.com/yesonce/yesonce/internal/caller/hook/delaygc" // for a quicker start
	"github.com/yesonce/yesonce/internal/caller/hosts"
	"github.com/yesonce/yesonce/internal/caller/setup"
	"github.com/yesonce/yesonce/internal/text/visible"
)

const (
	// exitBlocked is the only failure that hosts do not take as leave to run the tool.
	exitBlocked     = 2
	defaultHookWait = 9 * time.Minute
)

func newHookCommand() *cobra.Command {
	var h hook.Hook
	var match, tools string
	cmd := &cobra.Command{
		Use:   "hook " + strings.Join(hosts.Names(), "|"),
		Short: "Gate a coding agent's tool call; `yesonce setup` installs it",
		Long: "Gate a coding agent's tool call. The host runs this before and after a call, with the event on standard input.\n" +
			"`yesonce setup HOST` installs it. Any error exits with 2, which blocks the call.",
	}
	connection := addConnectionFlags(cmd)
	cmd.Flags().BoolVar(&h.Guard, "guard", false, "gate the command lines that would destroy something that nothing else holds")
	cmd.Flags().StringVar(&tools, "tools", "", "gate every call of the tools, other than shells, whose names match this regular expression")
	cmd.Flags().StringVar(&match, "match", "", "gate the calls whose shell command, or else whose input's JSON, matches this regular expression")
	cmd.Flags().StringVar(&h.Preview, "preview", "", "a shell line whose output the reviewer sees; if it differs just before the call, the yes is void")
	cmd.Flags().StringSliceVar(&h.IgnoredEnv, "ignore-env", nil, "variables that are neither shown nor compared; * stands for any text")
	cmd.Flags().DurationVar(&h.Wait, "wait", defaultHookWait, "deny after this long without a decision; keep it under the host's own timeout")
	h.Connect = func() (*api.Client, error) { return hookClient(*connection, h.Host) }
	h.HasOwnHook, h.Program = setup.IsOn, os.Args[0]
	h.Note = func(text string) { cmd.PrintErrln(visible.Line(text)) }

	run := func(args []string) (err error) {
		if err := takes(1, 1)(cmd, args); err != nil {
			return err
		}
		if h.Host, err = hosts.Find(args[0]); err != nil {
			return err
		}
		if h.Match, err = patternFlag(cmd, "match", match); err != nil {
			return err
		}
		if h.Tools, err = patternFlag(cmd, "tools", tools); err != nil {
			return err
		}
		if h.Wait < 0 {
			return errors.New("--wait cannot be negative")
		}
		return h.Run(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := run(args); err != nil {
			return exitError{exitBlocked, err}
		}
		return nil
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return exitError{exitBlocked, fmt.Errorf("%w; every call is blocked until the hook's command is corrected", err)}
	})
	return cmd
}

// patternFlag returns nil for a flag that was not given.
func patternFlag(cmd *cobra.Command, name, pattern string) (*regexp.Regexp, error) {
	if !cmd.Flags().Changed(name) {
		return nil, nil
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", name, err)
	}
	return compiled, nil
}

// hookClient prefers flags and variables to what setup saved.
func hookClient(flags clientFlags, host *hosts.Host) (*api.Client, error) {
	switch saved, err := setup.LoadAccess(host); {
	case flags.useSaved(saved):
		return flags.client()
	case err != nil:
		return nil, err
	case saved.Token == "":
		return nil, fmt.Errorf("no token: with the gate running, run `yesonce setup %s --write`, or set YESONCE_TOKEN", host.Name)
	default:
		return nil, fmt.Errorf("the saved token is for %s, not %s; set YESONCE_TOKEN too, or run `yesonce setup %s --write` again", saved.URL, flags.url, host.Name)
	}
}

// failureCode blocks the tool also when a hook's line fails before it reaches the hook, as on a flag put before "hook".
func failureCode(args []string) int {
	for i, arg := range args {
		if arg == "hook" && slices.ContainsFunc(args[i+1:], func(name string) bool { return slices.Contains(hosts.Names(), name) }) {
			return exitBlocked
		}
	}
	return 1
}
