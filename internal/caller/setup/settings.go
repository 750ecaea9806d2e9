package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/caller/hook"
	"github.com/yesonce/yesonce/internal/exactjson"
)

type group struct {
	Matcher string    `json:"matcher"`
	Hooks   []handler `json:"hooks"`
}

type handler struct {
	Type      string `json:"type"`
	Command   string `json:"command"`
	Timeout   int    `json:"timeout"`
	OnFailure string `json:"onFailure,omitempty"`
}

// hookSettings is for the hosts that list command hooks in a JSON file.
func hookSettings(blocksOnFailure bool, afterEvents ...string) func(Options, string) []Change {
	return func(o Options, path string) []Change {
		// Only 2 blocks, and a shell that cannot find the binary exits with 127.
		before := handler{Type: "command", Command: shellLine(o.beforeArgv()) + " || exit 2", Timeout: int(hostTimeout(o.Wait + hook.Overrun).Seconds())}
		after := handler{Type: "command", Command: shellLine(o.afterArgv()), Timeout: int(hostTimeout(hook.AfterTime).Seconds())}
		if blocksOnFailure {
			before.OnFailure = "block"
		}
		ours := regexp.MustCompile(`(?:yesonce\S*|` + regexp.QuoteMeta(shellLine([]string{o.Program})) + `) hook ` + o.Host.Name + `\b`)
		return []Change{{Path: path, Merge: func(present []byte) ([]byte, error) {
			return editHooks(present, func(hooks []byte) (_ []byte, err error) {
				hooks, err = putGroup(hooks, "PreToolUse", group{o.Tools, []handler{before}}, ours)
				for i := 0; i < len(afterEvents) && err == nil; i++ {
					hooks, err = putGroup(hooks, afterEvents[i], group{o.Tools, []handler{after}}, ours)
				}
				return hooks, err
			})
		}}}
	}
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-]+$`)

func shellLine(argv []string) string {
	quoted := slices.Clone(argv)
	for i, word := range argv {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

var firstIndent = regexp.MustCompile(`\n([ \t]+)"`)

// editHooks rewrites the member "hooks" in the file's own style, and leaves every other byte alone.
func editHooks(settings []byte, edit func(hooks []byte) ([]byte, error)) ([]byte, error) {
	if len(bytes.TrimSpace(settings)) == 0 {
		settings = []byte("{}\n")
	}
	if err := checkSettings(settings); err != nil {
		return nil, err
	}
	present := memberOr(settings, "hooks", "{}")
	if present[0] != '{' {
		return nil, errors.New(`"hooks" must be an object`)
	}
	hooks, err := edit(present)
	if err != nil || exactjson.Equal(hooks, present) {
		return settings, err
	}

	indent, newline := "  ", "\n"
	if match := firstIndent.FindSubmatch(settings); match != nil {
		indent = string(match[1])
	}
	if bytes.Contains(settings, []byte("\r\n")) {
		newline = "\r\n"
	}
	var laidOut bytes.Buffer
	if err := json.Indent(&laidOut, hooks, indent, indent); err != nil {
		return nil, err
	}
	return setMember(settings, "hooks", bytes.ReplaceAll(laidOut.Bytes(), []byte("\n"), []byte(newline)), newline, indent), nil
}

func checkSettings(settings []byte) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(settings, new(json.RawMessage))); ok {
		line := 1 + bytes.Count(settings[:max(0, syntax.Offset-1)], []byte("\n"))
		return fmt.Errorf("line %d is not plain JSON, which has no comments and no trailing commas: %w", line, syntax)
	}
	if bytes.TrimSpace(settings)[0] != '{' {
		return errors.New("it must hold one JSON object")
	}
	return exactjson.Check(settings)
}

// putGroup puts a group in place of our earlier handlers for an event, and keeps everyone else's.
func putGroup(hooks []byte, event string, wanted group, ours *regexp.Regexp) ([]byte, error) {
	var groups, kept []json.RawMessage
	if json.Unmarshal(memberOr(hooks, event, "[]"), &groups) != nil {
		return nil, fmt.Errorf("hooks.%s must be a list", event)
	}
	place := -1
	for _, g := range groups {
		rest, had := withoutHandlers(g, ours)
		if had && place < 0 {
			place = len(kept)
		}
		if rest != nil {
			kept = append(kept, rest)
		}
	}
	if place < 0 {
		place = len(kept)
	}
	added, err := api.Marshal(wanted)
	list, listErr := api.Marshal(slices.Insert(kept, place, added))
	return setMember(hooks, event, list, "", ""), cmp.Or(err, listErr)
}

// withoutHandlers returns nil for a group that held nothing else.
func withoutHandlers(g json.RawMessage, ours *regexp.Regexp) (rest json.RawMessage, had bool) {
	var handlers []json.RawMessage
	if g[0] != '{' || json.Unmarshal(memberOr(g, "hooks", "[]"), &handlers) != nil {
		return g, false
	}
	others := slices.DeleteFunc(slices.Clone(handlers), func(raw json.RawMessage) bool {
		var h struct{ Command string }
		return json.Unmarshal(raw, &h) == nil && ours.MatchString(h.Command)
	})
	switch len(others) {
	case len(handlers):
		return g, false
	case 0:
		return nil, true
	}
	list, _ := api.Marshal(others) // they came out of a decoder
	return setMember(g, "hooks", list, "", ""), true
}

// findMember returns where a member's value lies in a valid object, or else an empty span after the last member.
func findMember(object []byte, name string) (from, to int) {
	decoder := jsontext.NewDecoder(bytes.NewReader(object))
	_, _ = decoder.ReadToken()
	to = int(decoder.InputOffset())
	for decoder.PeekKind() == '"' {
		key, _ := decoder.ReadToken()
		found := key.String() == name
		value, _ := decoder.ReadValue()
		if to = int(decoder.InputOffset()); found {
			return to - len(value), to
		}
	}
	return to, to
}

func memberOr(object []byte, name, missing string) []byte {
	if from, to := findMember(object, name); from < to && string(object[from:to]) != "null" {
		return object[from:to]
	}
	return []byte(missing)
}

func setMember(object []byte, name string, value []byte, newline, indent string) []byte {
	from, to := findMember(object, name)
	before, after := object[:from], object[to:]
	if from < to {
		return slices.Concat(before, value, after)
	}
	lead := fmt.Sprintf("%s%s%q: ", newline, indent, name)
	if len(bytes.TrimSpace(before)) > len("{") {
		lead = "," + lead
	}
	return slices.Concat(before, []byte(lead), value, []byte(newline), bytes.TrimLeft(after, " \t\r\n"))
}
