package main

import (
	"io"
	"strings"
	"testing"
)

func TestShellsCompleteCommandsAndValues(t *testing.T) {
	for line, want := range map[string]string{
		"completion bash":                        "-F __start_yesonce yesonce",
		"completion zsh":                         "#compdef yesonce",
		"completion fish":                        "complete -c yesonce",
		"__complete doc":                         "doctor",
		"__complete list --state unc":            "uncertain",
		"__complete token create ana --role rev": "reviewer",
		"__complete resolve act_1 --happened y":  "yes",
		"__complete serve --log-format j":        "json",
		"__complete postgres pg_d":               "pg_dump",
	} {
		var out strings.Builder
		if status := execute(t.Context(), strings.Fields(line), nil, &out, io.Discard); status != 0 || !strings.Contains(out.String(), want) {
			t.Errorf("%s: exit %d, %.200q", line, status, &out)
		}
	}
}
