//go:build unix

package caller_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yesonce/yesonce/internal/app/bintest"
	"github.com/yesonce/yesonce/internal/caller/callertest"
	"github.com/yesonce/yesonce/internal/caller/hosts"
)

const noVariables = "unset YESONCE_URL YESONCE_TOKEN; "

func TestEveryHostsHookIsWrittenCheckedAndRemoved(t *testing.T) {
	t.Parallel()
	d := callertest.New(t, "")
	for _, host := range hosts.Names() {
		check := func() bintest.Result { return d.Paste(noVariables + "yesonce setup " + host + " --check") }
		wantExit(t, check(), 1, "no Yesonce hook")
		d.Output("setup", host, "--write")
		if host == "codex" {
			wantExit(t, check(), 1, "/hooks")
			d.WriteFile(".codex/config.toml", `[hooks.state."`+d.Dir+`/.codex/hooks.json:pre_tool_use:0:0"]`)
		}
		wantExit(t, check(), 0, "")
		d.Output("setup", host, "--remove")
		wantExit(t, check(), 1, "no Yesonce hook")
		if d.Read(".yesonce/hooks/"+host+".json") != "" {
			t.Errorf("%s: the token was kept", host)
		}
	}
	if actions := d.Actions(); len(actions) > 0 {
		t.Errorf("a check left actions: %+v", actions)
	}
}

func TestSetupFailsIfItsAnswerCannotBeWritten(t *testing.T) {
	t.Parallel()
	d := callertest.New(t, "")
	for _, flag := range []string{"--write", "--check", "--remove"} {
		wantExit(t, d.Paste("yesonce setup claude-code "+flag+" 1</dev/null"), 1, "bad file descriptor")
	}
}

func TestACheckNamesWhatKeepsTheHookFromWorking(t *testing.T) {
	t.Parallel()
	d := callertest.New(t, "")
	d.Output("setup", "claude-code", "--write")
	wantExit(t, d.Paste("YESONCE_TOKEN=wrong yesonce setup claude-code --check"), 1, "unauthenticated")
	wantExit(t, d.Paste(noVariables+"YESONCE_URL="+d.Gate.URL+"/other yesonce setup claude-code --check"), 1, "the saved token is for")

	settings := d.Read(".claude/settings.json")
	const name = ".claude/settings.json"
	d.WriteFile(name, strings.Replace(settings, "--guard", "--match '(?:psql|mysql|mariadb|sqlite3|duckdb|sqlcmd|clickhouse|cockroach|cqlsh|bq)'", 1))
	wantExit(t, d.Run("setup", "claude-code", "--check"), 1, "old default pattern")
	if got := d.Run("doctor"); !strings.Contains(got.Stdout, "run `yesonce setup claude-code --write` again") {
		t.Errorf("doctor: %+v", got)
	}
	d.WriteFile(name, strings.Replace(settings, "{", `{"disableAllHooks": true,`, 1))
	for _, flag := range []string{"--check", "--write"} {
		wantExit(t, d.Run("setup", "claude-code", flag), 1, "disableAllHooks")
	}
	d.WriteFile(name, strings.ReplaceAll(settings, "/yesonce hook", "/moved/yesonce hook"))
	wantExit(t, d.Run("setup", "claude-code", "--check"), 1, "does not work")
	d.WriteFile(name, settings)
	d.Gate.Stop()
	wantExit(t, d.Run("setup", "claude-code", "--check"), 1, "no answer from the gate")
}

func TestWithALocalGateSetupLeavesNothingToExport(t *testing.T) {
	t.Parallel()
	shell := bintest.NewShell(t)
	d := &callertest.Desk{Shell: shell}
	wantExit(t, d.Run("setup", "gemini", "--write"), 0, "No token was saved")
	if _, err := os.Stat(filepath.Join(d.Dir, ".local")); err == nil {
		t.Error("setup made a database")
	}

	shell.Serve()
	path := filepath.Join(d.Dir, ".yesonce/hooks/gemini.json")
	wantExit(t, d.Run("setup", "gemini", "--write"), 0, path)
	wantExit(t, d.Run("setup", "gemini", "--check"), 0, "")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
	if again := d.Run("setup", "gemini", "--write"); strings.Contains(again.Stderr, "Saved") || !strings.Contains(again.Stdout, "Already") {
		t.Errorf("a second setup: %+v", again)
	}
}
