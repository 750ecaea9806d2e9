package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/caller"
	"github.com/yesonce/yesonce/internal/caller/hosts"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/redact"
)

const maxQuoteBytes = 2 << 10

// call is an event about a tool call.
type call struct{ *hosts.Event }

// subject says what a call does: a shell's command, or else the whole input, where "command" may be one argument among many.
func (c call) subject(input hosts.Members) string {
	if command, ok := input.Command(); ok && c.InShell() {
		return command
	}
	text, _ := api.Marshal(input) // every value came out of a decoder
	return string(text)
}

func (c call) quote(input hosts.Members) string {
	return string(excerpt(c.subject(input), maxQuoteBytes))
}

func excerpt(text string, limit int) []byte {
	kept := &caller.Excerpt{Limit: limit}
	_, _ = kept.Write([]byte(text))
	return kept.Bytes()
}

func (c call) matches(match *regexp.Regexp) bool {
	command, ok := c.Input.Command()
	return ok && match.MatchString(command) || !c.InShell() && match.MatchString(c.subject(c.Input))
}

// cwdName is where the host's directory goes in the arguments. It never hides a cwd of the tool's own.
func (c call) cwdName() string {
	name := "cwd"
	for c.Input[name] != nil {
		name = "host_" + name
	}
	return name
}

// args makes the action's arguments and reason. A model rewords description and timeout when it retries,
// and the retry must still join the first action.
func (c call) args() (args json.RawMessage, reason string, err error) {
	if err := exactjson.Check(c.RawInput); err != nil {
		return nil, "", fmt.Errorf("tool_input: %w", err)
	}
	m := maps.Clone(c.Input)
	if kind := exactjson.Kind(m["description"]); kind == exactjson.String || kind == exactjson.Null {
		delete(m, "description")
	}
	delete(m, "timeout")
	m[c.cwdName()] = exactjson.Quote(c.Cwd)
	args, err = api.Marshal(m)
	return args, c.Input.Text("description"), err
}

// masksTo reports whether an action's reason is this text, with its credentials masked.
func masksTo(text string, a *api.Action) bool {
	_, credentials := redact.CredentialsInJSON(a.Args)
	masked := redact.Credentials(text)
	return masked == a.Reason || redact.New().With(credentials...).String(masked) == a.Reason
}

// acceptedInput turns a claimed action back into the host's input, and says whether that differs from the call's.
func (c call) acceptedInput(a *api.Action) (input hosts.Members, changed bool, err error) {
	if err := json.Unmarshal(a.Args, &input); err != nil {
		return nil, false, err
	}
	if cwd := input.Text(c.cwdName()); cwd != c.Cwd {
		return nil, false, fmt.Errorf("a reviewer changed the directory to %q, and a hook cannot move a call", cwd)
	}
	delete(input, c.cwdName())
	for _, name := range []string{"description", "timeout"} {
		if input[name] == nil && c.Input[name] != nil {
			input[name] = c.Input[name]
		}
	}
	// Outside a shell, a description may be part of the write. Then the one that was shown is the one that runs.
	if said := c.Input.Text("description"); !c.InShell() && said != a.Reason && !masksTo(said, a) {
		if strings.Contains(a.Reason, redact.Mask) {
			return nil, false, errors.New("the description is not the one that was accepted, which holds a masked value; make the call again to ask anew")
		}
		input["description"] = exactjson.Quote(a.Reason)
	}
	return input, !maps.EqualFunc(input, c.Input, func(a, b json.RawMessage) bool { return exactjson.Equal(a, b) }), nil
}

// canCarry reports whether the host would run exactly this input in place of the call's.
func (c call) canCarry(input hosts.Members) bool {
	for name := range c.Input {
		if c.Host.MergesEdits && input[name] == nil {
			return false
		}
	}
	return c.Host.CarriesEdits && !c.NoEdits
}
