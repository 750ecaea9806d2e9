package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/gate"
)

func TestEveryCommandsJSONShowsATerminalNoHiddenCharacters(t *testing.T) {
	const hidden = "a\u202eb"
	g := apptest.Start(t, "tools: {refund: {caller: {}}}")
	g.SubmitWith(gate.Submission{Tool: "refund", Key: hidden, Args: []byte(`{}`)})
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	if err := os.WriteFile("new.yaml", []byte(`policies: [{name: all, when: 'true', then: allow}]`), 0o600); err != nil {
		t.Fatal(err)
	}
	original := isTerminal
	t.Cleanup(func() { isTerminal = original })
	for _, command := range [][]string{
		{"guard", "--json", "--", "ssh web rm -r /srv/" + hidden},
		{"doctor", "--json", "--config", filepath.Join(dir, hidden)},
		{"policy", "test", "--json", "--config", "new.yaml", "--database-url", g.DatabaseURL},
	} {
		for terminal, want := range map[bool]string{true: `a\u202eb`, false: hidden} {
			isTerminal = func(any) bool { return terminal }
			var out, complaints strings.Builder
			execute(t.Context(), command, nil, &out, &complaints)
			if got := out.String(); !json.Valid([]byte(got)) || !strings.Contains(got, want) || terminal && strings.Contains(got, hidden) {
				t.Errorf("%s, terminal %v: printed %q and %q", command[0], terminal, got, &complaints)
			}
		}
	}
}
