package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/caller/hook"
	"github.com/yesonce/yesonce/internal/caller/hosts"
	"github.com/yesonce/yesonce/internal/exactjson"
)

// hookSettings is for the hosts that list command hooks in a JSON file.
func hookSettings(o Options, path string) Change {
	settings, ours := o.Host.Settings, o.ownLines()
	putAll := func(present []byte, entry func(hosts.Handler) any) ([]byte, error) {
		return editHooks(present, settings, func(hooks []byte) (_ []byte, err error) {
			for _, event := range settings.Events {
				if hooks, err = putEntry(hooks, event.Name, entry(o.handler(event.Kind)), ours); err != nil {
					break
				}
			}
			return hooks, err
		})
	}
	return Change{
		Path: path,
		Merge: func(present []byte) ([]byte, error) {
			if settings.Versioned && len(bytes.TrimSpace(present)) == 0 {
				present = []byte(versionOnly)
			}
			return putAll(present, settings.Entry)
		},
		Unmerge: func(present []byte) ([]byte, error) {
			rest, err := putAll(present, func(hosts.Handler) any { return nil })
			if text := string(rest); !bytes.Equal(rest, present) && (text == "{}\n" || text == versionOnly) {
				return nil, err
			}
			return rest, err
		},
	}
}

const versionOnly = "{\n  \"version\": 1\n}\n"

func (o Options) handler(kind hosts.Kind) hosts.Handler {
	h := hosts.Handler{Kind: kind, Argv: o.afterArgv(), Line: shellLine(o.afterArgv()), Timeout: hostTimeout(hook.AfterTime)}
	if kind.AboutCall() {
		h.Tools = cmp.Or(o.Tools, o.Host.Settings.Tools)
	}
	if kind == hosts.BeforeCall {
		// Only 2 blocks, and a shell that cannot find the binary exits with 127.
		h.Argv, h.Line, h.Timeout = o.beforeArgv(), shellLine(o.beforeArgv())+" || exit 2", hostTimeout(o.Wait+hook.Overrun)
		h.Status = "Yesonce: if this call is held, decide at " + cmp.Or(o.URL, o.Inbox, "the inbox")
	}
	return h
}

// ownLines finds the command lines that setup wrote, also for another copy of the program.
func (o Options) ownLines() *regexp.Regexp {
	return regexp.MustCompile(`(?:yesonce\S*|` + regexp.QuoteMeta(shellLine([]string{cmp.Or(o.Program, "yesonce")})) + `) hook ` + o.Host.Name + `\b`)
}

func shellLine(argv []string) string {
	plainWord := regexp.MustCompile(`^[\w@%+:,./-]+$`)
	quoted := slices.Clone(argv)
	for i, word := range argv {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// putEntry puts an entry, or nothing for nil, in place of our earlier handlers for an event, and keeps everyone else's.
func putEntry(hooks []byte, event string, wanted any, ours *regexp.Regexp) ([]byte, error) {
	entries, err := exactjson.Elements(memberOr(hooks, event, "[]"))
	if err != nil {
		return nil, fmt.Errorf("hooks.%s must be a list", event)
	}
	var kept [][]byte
	place := -1
	for _, entry := range entries {
		rest, found := withoutOurs(entry, ours)
		if len(found) > 0 && place < 0 {
			place = len(kept)
		}
		if rest != nil {
			kept = append(kept, rest)
		}
	}
	switch {
	case wanted == nil && place < 0:
		return hooks, nil
	case wanted == nil && len(kept) == 0:
		return removeMember(hooks, hooks, event), nil
	case place < 0:
		place = len(kept)
	}
	if wanted != nil {
		added, err := api.Marshal(wanted)
		if err != nil {
			return nil, err
		}
		kept = slices.Insert(kept, place, added)
	}
	return setMember(hooks, hooks, event, exactjson.ArrayOf(kept), "", ""), nil
}

// withoutOurs takes our handlers out of an entry, which is a handler or a group of them, and returns their lines.
// rest is nil if the entry held nothing else.
func withoutOurs(entry json.RawMessage, ours *regexp.Regexp) (rest json.RawMessage, lines []string) {
	var read struct {
		Command, Bash string
		Hooks         []json.RawMessage
	}
	if json.Unmarshal(entry, &read) != nil {
		return entry, nil
	}
	if line := cmp.Or(read.Command, read.Bash); ours.MatchString(line) {
		return nil, []string{line}
	}
	others := slices.DeleteFunc(read.Hooks, func(handler json.RawMessage) bool {
		_, found := withoutOurs(handler, ours)
		lines = append(lines, found...)
		return len(found) > 0
	})
	switch {
	case len(lines) == 0:
		return entry, nil
	case len(others) == 0:
		return nil, lines
	}
	list, _ := api.Marshal(others) // they came out of a decoder
	return setMember(entry, entry, "hooks", list, "", ""), lines
}
