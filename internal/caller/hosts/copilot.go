package hosts

import (
	"cmp"
	"encoding/json"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/yesonce/yesonce/api"
)

var copilot = &Host{
	Name: "copilot", Title: "Copilot CLI", CarriesEdits: true, TypedInto: true,
	Settings: Settings{
		Variable: "COPILOT_HOME", Home: ".copilot", Project: ".github", File: "hooks/yesonce.json", Tools: "bash|powershell",
		Entry: copilotEntry, Events: camelCaseEvents, Versioned: true,
		Switches: []Switch{{"disableAllHooks", "true", []string{
			"~/settings.json", "~/config.json", ".github/copilot/settings.json", ".github/copilot/settings.local.json",
		}}},
	},
	read: readCopilot, outcome: copilotOutcome, answer: copilotAnswer, progress: copilotProgress, ignoresStderr: true,
	sent: func(p Members) bool { return p["timestamp"] != nil || p["tool_result"] != nil },
}

var camelCaseEvents = []EventName{
	{BeforeCall, "preToolUse"}, {AfterCall, "postToolUse"}, {AfterFailedCall, "postToolUseFailure"},
	{SessionStart, "sessionStart"}, {SessionEnd, "sessionEnd"},
}

func copilotEntry(h Handler) any {
	powerShell := "&"
	for _, word := range h.Argv {
		powerShell += " '" + strings.ReplaceAll(word, "'", "''") + "'"
	}
	return struct {
		Type       string `json:"type"`
		Matcher    string `json:"matcher,omitempty"`
		Bash       string `json:"bash"`
		PowerShell string `json:"powershell"`
		Timeout    int64  `json:"timeoutSec"`
	}{"command", h.Tools, h.Line, powerShell + "; if (-not $?) { exit 2 }", seconds(h.Timeout)}
}

// readCopilot reads both of its forms. Its own does not name the event, and the other is for Claude Code's settings.
func readCopilot(p Members) *Event {
	e := readEvent(p)
	if p["hook_event_name"] != nil {
		e.RawInput, e.response = unquoted(e.RawInput), p["tool_result"]
		return e
	}
	e.Session, e.Tool, e.RawInput, e.response = p.Text("sessionId"), p.Text("toolName"), unquoted(p["toolArgs"]), p["toolResult"]
	switch {
	case p["toolResult"] != nil:
		e.Name = "postToolUse"
	case p["error"] != nil && e.Tool != "":
		e.Name = "postToolUseFailure"
	case p["source"] != nil && e.Tool == "":
		e.Name = "sessionStart"
	case p["reason"] != nil && e.Tool == "":
		e.Name = "sessionEnd"
	default:
		e.Name = "preToolUse"
	}
	return e
}

func copilotAnswer(e *Event, a Answer) any {
	nested := newHookOutput(e, a)
	if a.AcceptedBy != "" {
		nested.allow(e, a.AcceptedBy)
	}
	out := struct {
		decision
		Args Members `json:"modifiedArgs,omitzero"`
		// VS Code sends the same events as Copilot does to Claude Code's settings, and reads only this.
		Specific decision `json:"hookSpecificOutput,omitzero"`
	}{decision: decision{Decision: nested.Specific.Decision, Reason: nested.Specific.Reason, Context: a.ForModel}, Args: a.Input}
	if strings.HasPrefix(e.Name, "P") {
		out.Specific = nested.Specific
	}
	return out
}

// copilotProgress is only for the CLI. Other programs that load its hooks would take the line for the answer.
func copilotProgress(message string) any {
	if os.Getenv("COPILOT_CLI") == "" {
		return nil
	}
	return map[string]string{"type": "progress", "message": message}
}

// copilotOutcome reads the last line, which Copilot adds. Its "success" says only that the tool gave an answer.
func copilotOutcome(e *Event) Outcome {
	var result struct {
		Type      string `json:"resultType"`
		Text      string `json:"textResultForLlm"`
		SnakeType string `json:"result_type"`
		SnakeText string `json:"text_result_for_llm"`
	}
	_ = json.Unmarshal(e.response, &result) // what cannot be read tells nothing
	kind, o := cmp.Or(result.Type, result.SnakeType), Outcome{Output: cmp.Or(result.Text, result.SnakeText, e.failure)}
	lastLine := regexp.MustCompile(`<(?:exited|shellId: \S+ completed) with exit code (\d{1,9})>\s*$`).FindStringSubmatch(o.Output)
	switch {
	case e.Kind == AfterFailedCall, kind != "" && kind != "success":
		o.Status = api.Failed
	case e.InShell() && lastLine != nil:
		code, _ := strconv.Atoi(lastLine[1])
		return exited(code, o.Output)
	case !e.InShell() && kind == "success":
		o.Status = api.Succeeded
	}
	return o
}
