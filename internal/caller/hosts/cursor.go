package hosts

import (
	"cmp"
	"encoding/json"

	"github.com/yesonce/yesonce/api"
)

var cursor = &Host{
	Name: "cursor", Title: "Cursor", CarriesEdits: true, PowerShellOnWindows: true,
	Settings: Settings{
		Home: ".cursor", Project: ".cursor", File: "hooks.json", Tools: "Shell",
		Entry: cursorEntry, Events: camelCaseEvents, Versioned: true,
	},
	read: readCursor, outcome: cursorOutcome, answer: cursorAnswer,
	sent: func(p Members) bool {
		return p["cursor_version"] != nil || p["conversation_id"] != nil || p.Text("hook_event_name") == "preToolUse"
	},
}

func cursorEntry(h Handler) any {
	return struct {
		Command    string `json:"command"`
		Matcher    string `json:"matcher,omitempty"`
		Timeout    int64  `json:"timeout"`
		FailClosed bool   `json:"failClosed,omitempty"`
	}{h.Line, h.Tools, seconds(h.Timeout), h.Kind == BeforeCall}
}

func readCursor(p Members) *Event {
	e := readEvent(p)
	e.Session = cmp.Or(p.Text("conversation_id"), e.Session)
	e.RawInput, e.response, e.failure = unquoted(e.RawInput), unquoted(p["tool_output"]), p.Text("error_message")
	// A user's hook runs in ~/.cursor, so its own directory says nothing.
	var roots []string
	if json.Unmarshal(p["workspace_roots"], &roots) == nil && len(roots) > 0 {
		e.Cwd = cmp.Or(e.Cwd, roots[0])
	}
	if e.Kind = map[string]Kind{"beforeShellExecution": BeforeCall, "afterShellExecution": AfterCall}[e.Name]; e.Kind != 0 {
		e.Tool, e.NoEdits, e.response = "Shell", true, p["output"]
		e.RawInput, _ = api.Marshal(Members{"command": p["command"]}) // it came out of a decoder
	}
	return e
}

// cursorAnswer always decides, since failClosed takes silence for a failure. Models have been seen to get only user_message.
func cursorAnswer(e *Event, a Answer) any {
	out := struct {
		Permission string  `json:"permission,omitempty"`
		ForPerson  string  `json:"user_message,omitempty"`
		ForModel   string  `json:"agent_message,omitempty"`
		Input      Members `json:"updated_input,omitzero"`
		Context    string  `json:"additional_context,omitempty"`
	}{ForPerson: a.Denial, ForModel: a.Denial, Input: a.Input, Context: a.ForModel}
	if a.Denial != "" {
		out.Permission = "deny"
	} else if e.Kind == BeforeCall {
		out.Permission = "allow"
	}
	return out
}

func cursorOutcome(e *Event) Outcome {
	var shell struct {
		Output, Stdout string
		ExitCode       *int
	}
	switch {
	case e.Kind == AfterFailedCall:
		return Outcome{Status: api.Failed, Output: e.failure}
	case !e.InShell() && e.response != nil:
		return Outcome{Status: api.Succeeded, Output: string(e.response)}
	case json.Unmarshal(e.response, &shell) == nil && shell.ExitCode != nil:
		return exited(*shell.ExitCode, cmp.Or(shell.Output, shell.Stdout))
	default:
		return Outcome{Output: string(unquoted(e.response))}
	}
}
