package tool

import (
	"testing"

	"github.com/yesonce/yesonce/internal/tool/schema"
)

func TestAServersSchemaIsNotUsedForArgumentsThatWithReshapes(t *testing.T) {
	input, err := schema.CompileForeign([]byte(`{"properties":{"path":{},"text":{}},"required":["path","text"],"additionalProperties":false}`))
	if err != nil {
		t.Fatal(err)
	}
	for with, used := range map[string]bool{
		`{"path":"notes"}`:              true,
		`{"path":"{{action.id}}"}`:      true,
		`{"path":"{{args.name}}"}`:      false,
		`{"path":"{{ args.name }}"}`:    false,
		`{"path":{"a":["{{ args }}"]}}`: false,
	} {
		left, ok := inputLeftBy([]byte(with), input)
		if ok != used || ok && left.Validate([]byte(`{"text":"a"}`)) != nil {
			t.Errorf("with %s: the schema is used: %t, want %t", with, ok, used)
		}
	}
}
