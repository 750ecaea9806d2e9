// Package hosts owns what differs between coding agents: their events, their answers, and where their settings are.
// Each host is one file, and one name in All.
package hosts

import (
	"fmt"
	"io"
	"strings"

	"github.com/yesonce/yesonce/api"
)

// Host is a coding agent, and what its hooks can do.
type Host struct {
	Name, Title string

	CarriesEdits bool
	MergesEdits  bool // it lays an edit over the model's input, so an edit cannot remove an argument
	TypedInto    bool // its model can type into a running command, and no hook sees that
	// PowerShellOnWindows says that its shell tool is PowerShell there, whatever the tool's name.
	PowerShellOnWindows bool

	Settings Settings

	// read leaves Kind to be looked up by Name, or else sets it.
	read func(Members) *Event
	// guests are the other hosts that load this one's settings.
	guests []*Host
	// sent tells a guest's payloads from those of the host whose settings it loaded.
	sent    func(Members) bool
	outcome func(*Event) Outcome
	// answer returns what to print, or nil for nothing.
	answer func(*Event, Answer) any
	// progress returns what to print for the person while a call waits, or nil for nothing.
	progress      func(message string) any
	ignoresStderr bool
}

// All lists the hosts.
var All = []*Host{claudeCode, codex, copilot, cursor, gemini, openCode, pi, deepSeekHarness}

// Names lists the hosts' names.
func Names() []string {
	var names []string
	for _, host := range All {
		names = append(names, host.Name)
	}
	return names
}

// Find returns the host of that name.
func Find(name string) (*Host, error) {
	for _, host := range All {
		if host.Name == name {
			return host, nil
		}
	}
	return nil, fmt.Errorf("there is no host %q; the hosts are %s", name, strings.Join(Names(), ", "))
}

// Answer is the hook's reply to an event. Its zero value leaves the call to the host.
type Answer struct {
	// Denial blocks the call, and tells the model why.
	Denial string
	// AcceptedBy names a person's yes, which alone may skip the host's own prompt.
	AcceptedBy string
	// Input replaces the call's.
	Input     Members
	ForModel  string // with the call's result
	ForPerson string
}

// Reply writes the answer in the form that the event's host reads.
func (e *Event) Reply(stdout io.Writer, a Answer) error {
	return writeLine(stdout, e.Host.answer(e, a))
}

// Blocked gives the cause of a failure before a call to a host that does not read it from standard error.
func (e *Event) Blocked(stdout io.Writer, cause error) error {
	if !e.Host.ignoresStderr {
		return nil
	}
	return e.Reply(stdout, Answer{Denial: "Yesonce: " + cause.Error()})
}

// Progress shows a message while the call waits, in a host that reads a hook's output as it comes.
func (e *Event) Progress(stdout io.Writer, message string) error {
	if e.Host.progress == nil {
		return nil
	}
	return writeLine(stdout, e.Host.progress(message))
}

func writeLine(stdout io.Writer, value any) error {
	if value == nil {
		return nil
	}
	return api.Encode(stdout, value)
}

// Outcome is what a host says of a call that has ended.
type Outcome struct {
	Status   api.State `json:"status"` // Succeeded or Failed; anything else means that the host does not say
	ExitCode *int      `json:"exit_code"`
	Output   string    `json:"output"`
}

// Outcome reads an event after a call. Only positive evidence makes a success.
func (e *Event) Outcome() Outcome { return e.Host.outcome(e) }

func exited(code int, output string) Outcome {
	if code == 0 {
		return Outcome{api.Succeeded, &code, output}
	}
	return Outcome{api.Failed, &code, output}
}
