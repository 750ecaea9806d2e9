package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/tool"
)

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
			return checkConfig(cmd, cmp.Or(path, os.Getenv("YESONCE_CONFIG"), config.DefaultName))
		},
	}
	check.Flags().StringVar(&path, "config", "", "the configuration file (default $YESONCE_CONFIG, or "+config.DefaultName+")")
	return commandGroup(&cobra.Command{Use: "config", Short: "Check the configuration"}, check)
}

func checkConfig(cmd *cobra.Command, path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s; name the file with --config", path)
	}
	c, err := app.Load(path)
	if err != nil {
		return fmt.Errorf("the configuration is not valid:\n%w", err)
	}
	lines := []string{path + " is valid.", "Sets: " + cmp.Or(strings.Join(c.File.Keys(), ", "), "nothing")}
	if len(c.File.Variables) > 0 {
		lines = append(lines, "Variables: "+strings.Join(slices.Sorted(slices.Values(c.File.Variables)), ", "))
	}
	rows := [][]string{{"TOOL", "GUARANTEE", "PREVIEW", "AFTER AN UNKNOWN OUTCOME"}}
	for _, entry := range c.Tools {
		r, preview := entry.Runner(), "no"
		if r.HasPreview {
			preview = "yes"
		}
		rows = append(rows, []string{r.Name, string(r.Guarantee), preview, recoveryOf(r)})
	}
	if len(c.Tools) > 0 {
		lines = append(lines, "", table(rows))
	}
	return printLine(cmd, strings.Join(lines, "\n"), nil)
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
