package hook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/yesonce/yesonce/api"
)

// Host is a coding agent, and what its hooks can do.
type Host struct {
	Name, Title string

	takesAllow     bool // it has a prompt of its own that an allow skips
	carriesEdits   bool
	editNeedsAllow bool
	passesSilently bool // it takes no output as "no decision"
	outcome        func(*event) outcome
}

var hosts = []Host{
	{Name: "claude-code", Title: "Claude Code", takesAllow: true, carriesEdits: true, passesSilently: true, outcome: claudeOutcome},
	{Name: "codex", Title: "Codex", carriesEdits: true, editNeedsAllow: true, outcome: codexOutcome},
	{Name: "opencode", Title: "OpenCode", carriesEdits: true, outcome: pluginOutcome},
	{Name: "pi", Title: "Pi", carriesEdits: true, outcome: pluginOutcome},
	{Name: "dsh", Title: "DeepSeek Harness", outcome: pluginOutcome},
}

// HostNames lists the hosts.
func HostNames() []string {
	var names []string
	for _, host := range hosts {
		names = append(names, host.Name)
	}
	return names
}

// FindHost returns the host of that name.
func FindHost(name string) (Host, error) {
	for _, host := range hosts {
		if host.Name == name {
			return host, nil
		}
	}
	return Host{}, fmt.Errorf("there is no host %q; the hosts are %s", name, strings.Join(HostNames(), ", "))
}

// answer is a hookSpecificOutput; its zero value makes no decision. Codex fails open on any field that it does not know.
type answer struct {
	Event    string  `json:"hookEventName"`
	Decision string  `json:"permissionDecision,omitempty"`
	Reason   string  `json:"permissionDecisionReason,omitempty"`
	Input    members `json:"updatedInput,omitzero"`
	Context  string  `json:"additionalContext,omitempty"`
}

func (h Host) write(stdout io.Writer, reply answer) error {
	switch {
	case reply.Event != "":
		return api.Encode(stdout, map[string]answer{"hookSpecificOutput": reply})
	case h.passesSilently:
		return nil
	default:
		return api.Encode(stdout, struct{}{})
	}
}

// outcome is what a host says of a call that has ended. The plug-ins send it as their tool_response.
type outcome struct {
	Status   api.State `json:"status"` // Succeeded or Failed; anything else means that the host does not say
	ExitCode *int      `json:"exit_code"`
	Output   string    `json:"output"`
}

// report ends an action whose outcome the host does not give as failed, with happened: maybe.
// Success would be a guess, and silence would put a question in the inbox for every such call.
func (o outcome) report(claim string, host Host) api.Report {
	if o.Status != api.Succeeded && o.Status != api.Failed {
		o.Status = api.Failed
		o.Output = fmt.Sprintf("[yesonce: the call was started, but %s does not say whether it succeeded]\n%s", host.Title, o.Output)
	}
	return api.Report{Claim: claim, Status: o.Status, ExitCode: o.ExitCode, Output: excerpt(o.Output, outputLimit)}
}

var claudeExitCode = regexp.MustCompile(`^Exit code (\d{1,3})\b`)

func claudeOutcome(e *event) outcome {
	if e.Name == afterFailedCall {
		o := outcome{Status: api.Failed, Output: e.Error}
		if match := claudeExitCode.FindStringSubmatch(e.Error); match != nil {
			code, _ := strconv.Atoi(match[1])
			o.ExitCode = &code
		}
		return o
	}
	var shell struct {
		Stdout      *string `json:"stdout"`
		Stderr      string  `json:"stderr"`
		Interrupted bool    `json:"interrupted"`
		Background  string  `json:"backgroundTaskId"`
	}
	o := outcome{Status: api.Succeeded, Output: responseText(e)}
	if json.Unmarshal(e.Response, &shell) == nil && shell.Stdout != nil {
		o.Output = *shell.Stdout
		if shell.Stderr != "" {
			o.Output += "\n" + shell.Stderr
		}
	}
	switch {
	case shell.Interrupted:
		o.Status = api.Failed
	case shell.Background != "", string(e.input["run_in_background"]) == "true":
		o.Status = "" // it has only started
	}
	return o
}

// codexOutcome has no status: Codex sends the same event after a failure, and the output is the command's to forge.
func codexOutcome(e *event) outcome { return outcome{Output: cmp.Or(e.Error, responseText(e))} }

func pluginOutcome(e *event) outcome {
	var o outcome
	if json.Unmarshal(e.Response, &o) != nil {
		return outcome{Output: responseText(e)}
	}
	return o
}

func responseText(e *event) string {
	var text string
	if json.Unmarshal(e.Response, &text) != nil {
		return string(e.Response)
	}
	return text
}
