package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/tool"
)

func init() { register(newConfigCommand) }

func newConfigCommand() *cobra.Command {
	var path string
	check := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Check a configuration file as a start would",
		Long:  "Check a configuration file as a start would, and list its faults or its tools. It runs nothing, and reads no entry of secrets.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				if path != "" {
					return errors.New("name the file once: either with --config or without")
				}
				path = args[0]
			}
			return checkConfig(cmd.OutOrStdout(), cmp.Or(path, os.Getenv("YESONCE_CONFIG"), config.DefaultName))
		},
	}
	check.Flags().StringVar(&path, "config", "", "the configuration file (default $YESONCE_CONFIG, or "+config.DefaultName+")")
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Check the configuration",
		// Without these, a misspelt subcommand would print the help and pass in a script.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(check)
	return cmd
}

func checkConfig(out io.Writer, path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s; name the file with --config", path)
	}
	file, err := app.CheckConfig(path)
	if err != nil {
		return fmt.Errorf("the configuration is not valid:\n%w", err)
	}
	entries, err := tool.Compile(file)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	lines := []string{path + " is valid.", "Sets: " + cmp.Or(strings.Join(file.Keys(), ", "), "nothing")}
	if len(file.Variables) > 0 {
		lines = append(lines, "Variables: "+strings.Join(slices.Sorted(slices.Values(file.Variables)), ", "))
	}
	if len(entries) > 0 {
		lines = append(lines, "", "TOOL\tGUARANTEE\tPREVIEW\tAFTER AN UNKNOWN OUTCOME")
	}
	for _, entry := range entries {
		r, preview := entry.Runner(), "no"
		if r.HasPreview {
			preview = "yes"
		}
		lines = append(lines, strings.Join([]string{r.Name, string(r.Guarantee), preview, recoveryOf(r)}, "\t"))
	}
	_, err = fmt.Fprintln(table, strings.Join(lines, "\n"))
	return errors.Join(err, table.Flush())
}

func recoveryOf(r *tool.Runner) string {
	last := "ask a person"
	if r.Guarantee == action.ExactlyOnce {
		last = "send again safely"
	}
	if r.HasCheck {
		return "check, then " + last
	}
	return last
}
