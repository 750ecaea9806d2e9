package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/caller/guard"
	"github.com/yesonce/yesonce/internal/text/visible"
)

// guardAnswer is what `guard --json` prints.
type guardAnswer struct {
	Verdict string `json:"verdict"`
	Reason  string `json:"reason"`
	Effect  string `json:"effect"`
	Target  string `json:"target"`
	Preview string `json:"preview"`
}

func newGuardCommand() *cobra.Command {
	var asJSON bool
	var shell string
	cmd := &cobra.Command{
		Use:   "guard [--json] [--shell sh|powershell|cmd] -- LINE",
		Short: "Say whether a command line would destroy something, and what",
		Long: "Print the guard's verdict (ask or pass), its reason and the effect of a line in the working directory.\n" +
			"Nothing is run, and no gate is needed. One argument is a line for a shell; several are a program and its arguments.",
		Example: "  yesonce guard -- 'rm -rf notes'\n  yesonce guard --json -- git reset --hard",
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().StringVar(&shell, "shell", "sh", "the language of the line: sh, powershell or cmd")
	cmd.Flags().SetInterspersed(false)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request, err := guardRequest(shell, args)
		if err != nil {
			return err
		}
		return printVerdict(cmd, guard.Judge(cmd.Context(), request), asJSON)
	}
	return cmd
}

func guardRequest(shell string, args []string) (guard.Request, error) {
	language, known := map[string]guard.Shell{"sh": guard.POSIX, "powershell": guard.PowerShell, "cmd": guard.Cmd}[shell]
	request := guard.Request{Line: strings.Join(args, " "), Shell: language, Env: os.Environ()}
	switch {
	case !known:
		return request, fmt.Errorf("--shell is sh, powershell or cmd, not %q", shell)
	case len(args) == 0:
		return request, errors.New("give the line to judge, as in: yesonce guard -- 'rm -rf notes'")
	case len(args) > 1 && language == guard.POSIX:
		request.Line, request.Argv = "", args
	}
	return request, nil
}

func printVerdict(cmd *cobra.Command, verdict guard.Verdict, asJSON bool) error {
	answer := guardAnswer{"pass", verdict.Reason, verdict.Effect, verdict.Target, verdict.Preview}
	if verdict.Ask {
		answer.Verdict = "ask"
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), answer)
	}
	text := answer.Verdict + ": " + visible.Line(answer.Reason) + "\n"
	if verdict.Ask {
		text += visible.Line(answer.Effect) + "\n"
	}
	if _, detail, _ := strings.Cut(answer.Preview, "\n"); detail != "" {
		text += "\n" + visible.Block(answer.Preview)
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), text)
	return err
}
