package tool

import (
	"slices"

	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/tool/placeholder"
	"github.com/yesonce/yesonce/internal/tool/schema"
)

// inputLeftBy returns an upstream's schema without the properties that with sets. If with holds placeholders,
// the agent's arguments have a shape of their own, which only the file can give.
func inputLeftBy(with []byte, input *schema.Schema) (*schema.Schema, bool) {
	set, _ := exactjson.Members(with)
	if len(set) == 0 {
		return input, true
	}
	if values, err := placeholder.ParseDocument(with); err != nil || values.ReadsArgs() {
		return nil, false
	}
	isSet := func(name string) bool {
		return slices.ContainsFunc(set, func(m exactjson.Member) bool { return m.Name == name })
	}
	members, _ := exactjson.Members(input.JSON)
	for i, m := range members {
		switch m.Name {
		case "properties":
			properties, _ := exactjson.Members(m.Value)
			members[i].Value = exactjson.ObjectOf(slices.DeleteFunc(properties, func(p exactjson.Member) bool { return isSet(p.Name) }))
		case "required":
			names, _ := exactjson.Elements(m.Value)
			names = slices.DeleteFunc(names, func(name []byte) bool { return isSet(exactjson.Text(name)) })
			members[i].Value = exactjson.ArrayOf(names)
		}
	}
	left, err := schema.CompileForeign(exactjson.ObjectOf(members))
	return left, err == nil
}
