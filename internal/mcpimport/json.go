package mcpimport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/lazy"
)

// jsonFormat is JSON, with comments and trailing commas.
type jsonFormat struct{}

// maxContainers bounds the nesting, which hujson follows on the stack.
const maxContainers = 500_000

// parseJSON adds a line end, which the parser wants after a last comment.
func parseJSON(text []byte) (hujson.Value, error) {
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxContainers {
		return hujson.Value{}, fmt.Errorf("it has more than %d objects and lists", maxContainers)
	}
	root, err := hujson.Parse(append(slices.Clone(text), '\n'))
	if err != nil {
		// The rest of the message may quote a credential.
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return root, fmt.Errorf("it is not valid JSON at %s%s", place, punctuationAdvice(text))
	}
	if root.Value.Kind() != '{' {
		return root, errors.New("it must hold one JSON object")
	}
	return root, nil
}

func punctuationAdvice(text []byte) string {
	switch {
	case bytes.HasPrefix(text, []byte("```")):
		return "; remove the lines of the Markdown code fence"
	case bytes.ContainsAny(text, "“”‘’"):
		return "; the file has curly quotes, and only straight ones count"
	case bytes.ContainsRune(text, '\u00a0'):
		return "; the file has a non-breaking space, and only plain ones count"
	}
	return ""
}

func (jsonFormat) decode(text []byte) (data object, err error) {
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	root.Standardize()
	plain := root.Pack()
	// Claude Code's file may hold half a surrogate pair, in a prompt that it has cut short.
	_, err = jsontext.NewDecoder(bytes.NewReader(plain), jsontext.AllowInvalidUTF8(true)).ReadValue()
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		line := 1 + bytes.Count(plain[:fault.ByteOffset], []byte("\n"))
		return nil, fmt.Errorf("line %d repeats the key %q; remove one of the two", line, fault.JSONPointer.LastToken())
	}
	decoder := json.NewDecoder(bytes.NewReader(plain))
	decoder.UseNumber()
	err = decoder.Decode(&data)
	return data, err
}

func (jsonFormat) replace(text []byte, path, servers []string, gate *gateEntry) ([]byte, error) {
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	var pointer jsontext.Pointer
	for _, key := range path {
		pointer = pointer.AppendToken(key)
	}
	group := root.Find(string(pointer)).Value.(*hujson.Object)
	trailingComma := group.Members[len(group.Members)-1].Value.AfterExtra != nil

	var kept []hujson.ObjectMember
	var comments hujson.Extra // of the members that went since the last one that stays
	for _, member := range group.Members {
		if !slices.Contains(servers, member.Name.Value.(hujson.Literal).String()) {
			member.Name.BeforeExtra, comments = afterComments(comments, member.Name.BeforeExtra, text), nil
			kept = append(kept, member)
			continue
		}
		lead := member.Name.BeforeExtra
		indent := string(lead[len(bytes.TrimRight(lead, " \t")):])
		if gate != nil {
			kept = append(kept, hujson.ObjectMember{
				Name:  hujson.Value{BeforeExtra: lead, Value: hujson.String(gateName)},
				Value: hujson.Value{BeforeExtra: []byte(" "), Value: hujson.Literal(gate.json())},
			})
			gate, member.Name.BeforeExtra = nil, nil
		}
		for _, comment := range commentsIn(member) {
			comments = append(comments, newlineOf(text)+indent+comment...)
		}
	}
	group.Members, group.AfterExtra = kept, afterComments(comments, group.AfterExtra, text)
	if len(kept) > 0 {
		if last := &kept[len(kept)-1].Value; trailingComma {
			last.AfterExtra = append(hujson.Extra{}, last.AfterExtra...)
		} else {
			last.AfterExtra, group.AfterExtra = nil, slices.Concat(last.AfterExtra, group.AfterExtra)
		}
	}
	return bytes.TrimSuffix(root.Pack(), []byte("\n")), nil
}

// afterComments keeps what follows a comment off its line.
func afterComments(comments, rest hujson.Extra, text []byte) hujson.Extra {
	if len(comments) > 0 && !bytes.HasPrefix(rest, []byte(newlineOf(text))) {
		newLine := comments[:bytes.IndexByte(comments, '/')] // with the indent
		return slices.Concat(comments, newLine, bytes.TrimLeft(rest, " \t"))
	}
	return slices.Concat(comments, rest)
}

// stringOrComment passes over what only looks like a comment, such as the rest of a URL.
var stringOrComment = lazy.Regexp(`"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*(?s:.*?)\*/`)

func commentsIn(member hujson.ObjectMember) []string {
	found := stringOrComment().FindAllString(member.Name.String()+member.Value.String(), -1)
	return slices.DeleteFunc(found, func(text string) bool { return text[0] == '"' })
}

func (jsonFormat) show(path []string, gate *gateEntry) string {
	text := fmt.Sprintf("{%q: %s}", gateName, gate.json())
	for _, key := range slices.Backward(path) {
		text = fmt.Sprintf("{%s: %s}", exactjson.Quote(key), text)
	}
	return text + "\n"
}

func (g *gateEntry) json() string {
	kind := ""
	if g.typed {
		kind = `"type": "stdio", `
	}
	return fmt.Sprintf(`{%s"command": %s, "args": %s}`, kind, exactjson.Quote(g.program), g.argList())
}

// argList is the same in JSON and TOML.
func (g *gateEntry) argList() string { return `["` + strings.Join(g.args, `", "`) + `"]` }
