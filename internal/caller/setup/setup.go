// Package setup owns the settings that put the hook into each coding agent, and merges them into the user's files.
package setup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/caller/hook"
)

// Options say how the hook is to be run.
type Options struct {
	Host    hook.Host
	Program string // the yesonce binary
	URL     string // if empty, the hook reads YESONCE_URL
	Match   string
	Preview string
	Wait    time.Duration
	// Tools is a regular expression for the names of the host's tools to hook. The default is its shell.
	Tools string
	// Project chooses the settings of the working directory, in place of the user's.
	Project bool
	// File replaces the path that would be chosen.
	File string
}

// Change is what one file must hold.
type Change struct {
	Path string
	// Merge returns the file's new text from its present one, which is empty if there is no file.
	Merge func(present []byte) ([]byte, error)
}

// layout is where a host keeps what.
type layout struct {
	variable      string // names the user's directory, in place of home
	home, project string
	file          string
	shell         string // its shell tools
	advice        string
	changes       func(o Options, path string) []Change
}

var layouts = map[string]layout{
	"claude-code": {
		variable: "CLAUDE_CONFIG_DIR", home: ".claude", project: ".claude", file: "settings.json", shell: "Bash|PowerShell",
		changes: hookSettings(true, "PostToolUse", "PostToolUseFailure"),
	},
	"codex": {
		variable: "CODEX_HOME", home: ".codex", project: ".codex", file: "hooks.json", shell: "Bash",
		advice:  "Then trust the hooks under /hooks in Codex. Until you do, and after every change to them, Codex skips them and gates nothing.",
		changes: hookSettings(false, "PostToolUse"),
	},
	"opencode": {
		variable: "OPENCODE_CONFIG_DIR", home: ".config/opencode", project: ".opencode", file: "plugins/yesonce.js", shell: "bash",
		changes: pluginFile,
	},
	"pi": {
		variable: "PI_CODING_AGENT_DIR", home: ".pi/agent", project: ".pi", file: "extensions/yesonce.js", shell: "bash|powershell",
		changes: pluginFile,
	},
	"dsh": {variable: "DSH_HOME", home: ".dsh", file: "yesonce.mjs", shell: "bash|pwsh", changes: pluginFileAndPatch},
}

var goOnlySyntax = regexp.MustCompile(`\(\?[^:]`)

// Plan returns the changes for a host, and what the user must do besides.
func Plan(o Options) (changes []Change, advice string, err error) {
	l := layouts[o.Host.Name]
	o.Tools = cmp.Or(o.Tools, l.shell)
	for flag, pattern := range map[string]string{"--match": o.Match, "--tools": o.Tools} {
		if _, err := regexp.Compile(pattern); err != nil {
			return nil, "", fmt.Errorf("%s: %w", flag, err)
		}
	}
	if goOnlySyntax.MatchString(o.Tools) && o.Host.Name != "codex" {
		return nil, "", fmt.Errorf("--tools: %s reads it as JavaScript, which has no (?i) or (?P<name>); spell the names out, as in 'bash|Bash'", o.Host.Name)
	}
	path := o.File
	if path == "" {
		dir, err := l.directory(o)
		if err != nil {
			return nil, "", err
		}
		path = filepath.Join(dir, filepath.FromSlash(l.file))
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, "", err
	}
	return l.changes(o, path), l.advice, nil
}

func (l layout) directory(o Options) (string, error) {
	config, underConfig := strings.CutPrefix(l.home, ".config/")
	switch {
	case o.Project && l.project == "":
		return "", fmt.Errorf("%s has no settings for one project; leave out --project", o.Host.Title)
	case o.Project:
		return l.project, nil
	case os.Getenv(l.variable) != "":
		return os.Getenv(l.variable), nil
	case underConfig && os.Getenv("XDG_CONFIG_HOME") != "":
		return filepath.Join(os.Getenv("XDG_CONFIG_HOME"), config), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, filepath.FromSlash(l.home)), err
}

// afterArgv is the hook after a call, which needs no more than the way to the gate.
func (o Options) afterArgv() []string {
	argv := []string{o.Program, "hook", o.Host.Name}
	if o.URL != "" {
		argv = append(argv, "--url", o.URL)
	}
	return argv
}

func (o Options) beforeArgv() []string {
	argv := append(o.afterArgv(), "--wait", o.Wait.String())
	if o.Preview != "" {
		argv = append(argv, "--preview", o.Preview)
	}
	if o.Match != "" {
		argv = append(argv, "--match", o.Match)
	}
	return argv
}

// hostTimeout is the host's limit, in whole minutes, for a hook that ends itself within limit.
func hostTimeout(limit time.Duration) time.Duration {
	return (limit + 15*time.Second).Truncate(time.Minute) + time.Minute
}
