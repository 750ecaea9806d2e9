package inbox

import (
	"bytes"
	"encoding/json"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/visible"
)

const (
	maxListedArgs = 200
	// maxLaidOutBytes bounds what is indented, compared or put in a form: all three can grow far past their input.
	maxLaidOutBytes = 256 << 10
)

// toolSchema is what a tool's JSON Schema says about its top-level arguments.
type toolSchema struct {
	names      []string // in the schema's order
	properties map[string]property
	required   []string
}

type property struct {
	Title       string            `json:"title"`
	Description string            `json:"description"`
	Type        any               `json:"type"` // a name, or a list of names
	Enum        []json.RawMessage `json:"enum"`
	Items       struct {
		Type any `json:"type"`
	} `json:"items"`
}

// schemaOf reads what it can: a schema only labels the arguments, and the gate validates them.
func (in *Inbox) schemaOf(a *action.Action) toolSchema {
	s := toolSchema{properties: map[string]property{}}
	tool, found := in.Gate.ConfiguredTool(a)
	if !found {
		return s
	}
	var top struct {
		Properties json.RawMessage `json:"properties"`
		Required   []string        `json:"required"`
	}
	_ = json.Unmarshal(tool.Input, &top)
	members, _ := exactjson.Members(top.Properties)
	for _, member := range members {
		var p property
		_ = json.Unmarshal(member.Value, &p)
		s.names, s.properties[member.Name] = append(s.names, member.Name), p
	}
	s.required = top.Required
	return s
}

func laidOut(value []byte) []byte {
	if len(value) > maxLaidOutBytes {
		return compact(value)
	}
	return exactjson.Indent(value)
}

func compact(value []byte) []byte {
	var out bytes.Buffer
	if json.Compact(&out, value) != nil {
		return value
	}
	return out.Bytes()
}

// readableJSON writes a value with its hidden characters as JSON escapes, so that it means the same and hides nothing.
func readableJSON(value []byte) string {
	text := string(laidOut(value))
	if !hidesSomething(text) {
		return text
	}
	return visible.JSON(text)
}

// readableLine is readableJSON with no white space.
func readableLine(value []byte) string { return string(compact([]byte(readableJSON(value)))) }

func hidesSomething(text string) bool { return visible.Block(text) != text }
