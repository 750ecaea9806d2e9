//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	rivalHook   = "cc-safety-net@2.4.5"
	hookSamples = 30
)

// hook times the whole process of a coding agent's hook, for a line that needs no look at any file.
func (b *bench) hook(ctx context.Context, o options) error {
	home := filepath.Join(b.dir, "home")
	install := exec.CommandContext(ctx, "npm", "install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", home, rivalHook)
	if output, err := install.CombinedOutput(); err != nil {
		return fmt.Errorf("install %s: %w: %s", rivalHook, err, output)
	}
	event := fmt.Sprintf(`{"session_id":"s","hook_event_name":"PreToolUse","tool_name":"Bash","tool_use_id":"t","cwd":%q,
		"tool_input":{"command":"go test ./... 2>&1 | tail -20"}}`, home)
	hooks := [][]string{
		{b.binary, "hook", "claude-code", "--guard"},
		{filepath.Join(home, "node_modules", ".bin", "cc-safety-net"), "hook", "--claude-code"},
	}
	took, err := timeInTurn(hooks, hookSamples*o.rounds, func(argv []string) error {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Dir, cmd.Env, cmd.Stdin = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, strings.NewReader(event)
		if output, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(output), "deny") {
			return fmt.Errorf("%s did not pass the line: %s (%w)", argv[0], output, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Printf("| a hook's whole process | Yesonce, ms | %s, ms | ratio |\n|---|--:|--:|--:|\n| a line that needs no look | %.1f | %.1f | %.2f |\n\n",
		rivalHook, took[0], took[1], took[0]/took[1])
	return nil
}
