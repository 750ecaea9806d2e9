package hosts

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/exactjson"
)

// Kind is when an event is sent.
type Kind int

// The kinds of event.
const (
	BeforeCall Kind = iota + 1
	AfterCall
	AfterFailedCall
	SessionStart
	SessionEnd
	Check // sent by `yesonce setup --check`, and by no host
)

// CheckEvent is the payload of a Check.
const CheckEvent = `{"hook_event_name": "` + checkName + `"}`

const (
	checkName     = "YesonceCheck"
	maxEventBytes = 64 << 20
)

// AboutCall reports whether the event has a tool and an input.
func (k Kind) AboutCall() bool { return k == BeforeCall || k == AfterCall || k == AfterFailedCall }

// Members is a JSON object whose values keep their bytes.
type Members map[string]json.RawMessage

// Text returns a member that is a string, or else "".
func (m Members) Text(name string) (text string) {
	_ = json.Unmarshal(m[name], &text)
	return text
}

// Command returns the member "command", which is a line or a list of words.
func (m Members) Command() (string, bool) {
	if exactjson.Kind(m["command"]) == exactjson.String {
		return m.Text("command"), true
	}
	var argv []string
	ok := json.Unmarshal(m["command"], &argv) == nil && len(argv) > 0
	return strings.Join(argv, " "), ok
}

// Event is what a host sends, in the same form for all.
type Event struct {
	// Host sent it. That may be a guest of the host that the hook was set up for.
	Host    *Host
	Kind    Kind
	Name    string // the host's own name for the kind
	Session string
	// Continues says that a SessionStart only goes on with a session, as after its history was shortened.
	Continues bool
	Cwd       string

	CallID   string // empty in a host that has none
	Tool     string
	RawInput json.RawMessage
	Input    Members
	// NoEdits says that the answer to this event cannot carry an edit, though its host's others can.
	NoEdits bool

	response json.RawMessage
	failure  string
}

// ReadEvent reads one event from this host, or from a guest that has loaded its settings.
func (h *Host) ReadEvent(stdin io.Reader) (*Event, error) {
	var p Members
	limited := &io.LimitedReader{R: stdin, N: maxEventBytes}
	if err := json.NewDecoder(limited).Decode(&p); limited.N == 0 {
		return nil, fmt.Errorf("it is larger than %d MiB", maxEventBytes>>20)
	} else if err != nil {
		return nil, fmt.Errorf("standard input must hold one JSON object: %w", err)
	}
	if p.Text("hook_event_name") == checkName {
		return &Event{Host: h, Kind: Check}, nil
	}
	if i := slices.IndexFunc(h.guests, func(guest *Host) bool { return guest.sent(p) }); i >= 0 {
		h = h.guests[i]
	}
	e := h.read(p)
	e.Host = h
	return e, e.complete()
}

func (e *Event) complete() (err error) {
	names := slices.Concat(e.Host.Settings.Events, claudeEvents)
	if i := slices.IndexFunc(names, func(n EventName) bool { return n.Name == e.Name }); i >= 0 {
		e.Kind = names[i].Kind
	}
	switch {
	case e.Kind == 0:
		return fmt.Errorf("hook_event_name is %q; this hook is for the events before and after a call, and at the start and end of a session", e.Name)
	case !e.Kind.AboutCall():
	case e.Tool == "":
		return errors.New("tool_name is missing")
	case json.Unmarshal(e.RawInput, &e.Input) != nil || e.Input == nil:
		return errors.New("tool_input must be a JSON object")
	case e.Cwd == "":
		e.Cwd, err = os.Getwd()
	}
	return err
}

// readEvent reads the names that Claude Code uses, and most other hosts after it.
func readEvent(p Members) *Event {
	return &Event{
		Name: cmp.Or(p.Text("hook_event_name"), "PreToolUse"), Session: p.Text("session_id"), Continues: p.Text("source") == "compact",
		Cwd: p.Text("cwd"), CallID: p.Text("tool_use_id"), Tool: p.Text("tool_name"), RawInput: p["tool_input"],
		response: p["tool_response"], failure: p.Text("error"),
	}
}

// shellTools are the hosts' names for a tool that runs a command line, in lower case.
var shellTools = []string{"bash", "powershell", "pwsh", "shell", "monitor", "run_shell_command"}

// InShell reports whether the call is a command line.
func (e *Event) InShell() bool {
	_, ok := e.Input.Command()
	return ok && slices.Contains(shellTools, strings.ToLower(e.Tool))
}

// InPowerShell reports whether the command line is PowerShell's.
func (e *Event) InPowerShell() bool {
	tool := strings.ToLower(e.Tool)
	return tool == "powershell" || tool == "pwsh" || e.Host.PowerShellOnWindows && runtime.GOOS == "windows"
}

// unquoted returns the text of a JSON string, and any other value as it is.
func unquoted(value json.RawMessage) []byte {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return value
	}
	return []byte(text)
}
