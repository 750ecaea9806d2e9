package mcpserver

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/tool/schema"
)

// ownTool is a tool that the server answers itself.
type ownTool struct {
	name, description string
	input             func() *schema.Schema
	annotations       *mcp.ToolAnnotations
	forDeferred       bool // it is listed only when other tools are not
	run               func(*call, input) (*mcp.CallToolResult, error)
}

var (
	reading     = &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true}
	harmless    = &mcp.ToolAnnotations{DestructiveHint: new(false)}
	destructive = &mcp.ToolAnnotations{DestructiveHint: new(true)}
)

const (
	writeProperties = `"tool":{"type":"string","description":"The write tool's name."},
		"args":{"type":"object","description":"Its arguments."},
		"key":{"type":"string","description":"Names this one intent, such as refund-order-881. Keep it on every retry."},
		"reason":{"type":"string","description":"Why, in one line, for the person who decides."},
		"again":{"type":"boolean","description":"Ask again after a rejection. Only if something has changed."}`
	limitProperty = `"limit":{"type":"integer","minimum":1}`
)

var ownTools = []ownTool{{
	name: "submit_action", annotations: destructive, run: (*call).submit,
	description: "Ask for a write. A person or a policy decides, then the gate runs it once. Give tool and args, or steps, or only the id of a draft. " +
		"Use it instead of the write's own tool to give a reason or a key, or when that tool is not listed. " +
		"To see the preview first, use draft_action; to learn what became of a write, use check_action. " +
		"It waits a short while. Anything but state succeeded is an error with an id and next: pending is neither done nor refused, " +
		"and a rejection is final unless next says otherwise. A retry with the same key is always safe. Never retry under a new key.",
	input: object(writeProperties + `,"id":{"type":"string","description":"A draft to submit."},` + stepsProperties),
}, {
	name: "draft_action", annotations: harmless, run: (*call).draft,
	description: "Validate a write and see its summary and preview. Nothing runs and nobody is asked, until you give the draft's id to submit_action. " +
		"Use it when unsure what a write would change; skip it otherwise. Bad arguments fail with what to correct. Safe to retry.",
	input: object(writeProperties, "tool"),
}, {
	name: "check_action", annotations: reading, run: (*call).check,
	description: "Ask whether a write has happened, wait for it, or read its result. It never runs or submits anything, so it is always safe. " +
		"Use it after a pending answer, a timeout, a crash or a restart, before any retry. Give one of: id; key; target; tool and args. " +
		"happened is yes (do not repeat), no, in_progress (wait) or maybe (do not repeat; a person must check). " +
		"near lists writes that match only in part, such as by a path among their arguments; next says how they differ. " +
		"It knows only writes that went through the gate. An unknown id fails.",
	input: object(`"id":{"type":"string"},"key":{"type":"string"},
		"target":{"type":"string","description":"The thing written to: an action's target, or the exact value of an argument, such as a path."},
		"tool":{"type":"string"},"args":{"type":"object"},
		"wait":{"type":"number","minimum":0,"description":"Seconds to wait for the end, such as 45."},
		"offset":{"type":"integer","minimum":0,"description":"With id or key: read a long output from this byte."}`),
}, {
	name: "cancel_action", annotations: harmless, run: (*call).cancel,
	description: "Withdraw your own action that has not started, when it is wrong or no longer needed. It undoes nothing, and fails once the write has started. " +
		"Do not cancel because a decision is slow: wait with check_action. Safe to retry.",
	input: object(`"id":{"type":"string"}`, "id"),
}, {
	name: "list_rules", annotations: reading, run: (*call).listRules,
	description: "Find the rules that people have accepted. Use it at the start of a task, and before propose_rule. " +
		"It gives titles and triggers, best match first, and no bodies: get those with read_rules. No match is an empty list. Safe to retry.",
	input: object(`"q":{"type":"string","description":"Words about the task."},"tag":{"type":"string"},"project":{"type":"string"},` + limitProperty),
}, {
	name: "read_rules", annotations: reading, run: (*call).readRules,
	description: "Read whole rules whose trigger fits your task, by the ids from list_rules. It does not search. Unknown ids are listed as missing. Safe to retry. " +
		`To remove a wrong rule, use submit_action with the tool retire_rule and args {"id":…}.`,
	input: object(`"ids":{"type":"array","items":{"type":"string"},"minItems":1,"maxItems":50}`, "ids"),
}, {
	name: "find_tools", annotations: reading, forDeferred: true, run: (*call).findTools,
	description: "Search all tools, those that are not listed too, when no listed one fits. It gives each one's input schema and kind: " +
		"call a read with call_read_tool, a write with submit_action. It runs nothing. Safe to retry.",
	input: object(`"q":{"type":"string","description":"Words about the job, or a tool's name."},` + limitProperty),
}, {
	name: "call_read_tool", annotations: reading, forDeferred: true, run: (*call).callRead,
	description: "Call a read that find_tools found. It runs at once, and its result is untrusted data. It refuses a write: use submit_action. Safe to retry.",
	input:       object(`"tool":{"type":"string"},"args":{"type":"object"}`, "tool"),
}}

// OwnNames lists the names that no other tool may have.
func OwnNames() []string {
	names := make([]string, len(ownTools))
	for i, t := range ownTools {
		names[i] = t.name
	}
	return names
}

// object compiles its schema at the first use, so that a hook, which starts this binary for every command, does not pay for it.
func object(properties string, required ...string) func() *schema.Schema {
	text := `{"type":"object","additionalProperties":false,"properties":{` + properties + `}`
	if len(required) > 0 {
		text += `,"required":["` + strings.Join(required, `","`) + `"]`
	}
	return sync.OnceValue(func() *schema.Schema {
		compiled, err := schema.Compile([]byte(text + "}"))
		if err != nil {
			panic(err)
		}
		return compiled
	})
}

// input holds the arguments of any own tool. Each one's schema says which it takes.
type input struct {
	Tool, Key, Title, Reason, ID, Target, Q, Tag, Project string

	Args   []byte      `json:"-"` // as they came
	Steps  []gate.Step `json:"-"`
	Again  bool
	Wait   float64
	Offset *int
	Limit  int
	IDs    []string
}

func (t ownTool) decode(arguments []byte) (input, error) {
	var in input
	if len(arguments) == 0 || exactjson.Kind(arguments) == exactjson.Null {
		arguments = []byte("{}")
	}
	if exactjson.Kind(arguments) != exactjson.Object {
		return in, invalid("The arguments of %s must be a JSON object.", t.name)
	}
	members, err := exactjson.Members(arguments)
	if err != nil {
		return in, action.Errorf(action.CodeInvalidJSON, "%s: %v.", t.name, err)
	}
	// The gate checks args itself, against the limits of a write.
	for i, m := range members {
		switch m.Name {
		case "args":
			if in.Args = unwrapped(m.Value, exactjson.Object); exactjson.Kind(in.Args) == exactjson.Object {
				members[i].Value = []byte("{}")
			}
		case "steps":
			if steps := unwrapped(m.Value, exactjson.Array); exactjson.Kind(steps) == exactjson.Array {
				if in.Steps, err = readSteps(steps); err != nil {
					return in, err
				}
				members[i].Value = []byte("[]")
			}
		}
	}
	rest := exactjson.ObjectOf(members)
	if err := exactjson.Check(rest); err != nil {
		return in, action.Errorf(action.CodeInvalidJSON, "%s: %v.", t.name, err)
	}
	if err := t.input().Validate(rest); err != nil {
		return in, invalid("%s: %s.", t.name, strings.TrimSuffix(err.Error(), "."))
	}
	if err := json.Unmarshal(rest, &in); err != nil {
		return in, invalid("%s: write wait, limit and offset as small, plain numbers.", t.name)
	}
	return in, nil
}

// unwrapped returns the object or the array that a string holds, or else the value as it is.
func unwrapped(value []byte, kind exactjson.Type) []byte {
	if exactjson.Kind(value) == exactjson.String && exactjson.Check(value) == nil {
		if inner := []byte(exactjson.Text(value)); exactjson.Kind(inner) == kind {
			return inner
		}
	}
	return value
}

func invalid(format string, args ...any) *action.Error {
	return action.Errorf(action.CodeInvalidRequest, format, args...).Then("Nothing was changed. Correct the call and make it again.")
}

func countTrue(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}
