package upstream

import (
	"encoding/json"
	"strings"

	"github.com/yesonce/yesonce/internal/exactjson"
)

// Result is the result of a tool's call, in the server's own bytes.
type Result struct {
	Content    []json.RawMessage
	Structured json.RawMessage // nil for none
	IsError    bool
	Meta       map[string]json.RawMessage

	// unfinished says that the server wants input or offers a task, where a result was expected.
	unfinished bool
}

// ParseResult reads a result, such as the output of an upstream's write.
func ParseResult(raw []byte) (*Result, bool) {
	fields := fieldsOf(raw)
	if fields == nil {
		return nil, false
	}
	r := &Result{IsError: string(fields["isError"]) == "true", Meta: fieldsOf(fields["_meta"])}
	if content, ok := fields["content"]; ok && json.Unmarshal(content, &r.Content) != nil {
		return nil, false
	}
	if structured := fields["structuredContent"]; structured != nil && exactjson.Kind(structured) != exactjson.Null {
		r.Structured = structured
	}
	kind := textOf(fields["resultType"])
	r.unfinished = kind != "" && kind != "complete" || fields["content"] == nil && (fields["inputRequests"] != nil || fields["task"] != nil)
	return r, true
}

// Text is the result for people and for expressions: its text, with other blocks as JSON.
func (r *Result) Text() string {
	if len(r.Content) == 0 {
		return string(r.Structured)
	}
	parts := make([]string, len(r.Content))
	for i, raw := range r.Content {
		var block struct{ Type, Text string }
		if parts[i] = string(raw); json.Unmarshal(raw, &block) == nil && block.Type == "text" {
			parts[i] = block.Text
		}
	}
	return strings.Join(parts, "\n")
}
