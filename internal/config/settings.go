package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Settings spells out a struct of this package for hashing: by its keys, with variables by name, and without
// lines or layout. It leaves out what is not set, so a release that adds a key changes no hash.
func Settings(section any) string {
	var out strings.Builder
	spell(&out, reflect.ValueOf(section))
	return out.String()
}

func spell(out *strings.Builder, v reflect.Value) {
	switch v = reflect.Indirect(v); {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if tag := v.Type().Field(i).Tag.Get("yaml"); tag != "" && !v.Field(i).IsZero() {
				key, _, _ := strings.Cut(tag, ",")
				spellMember(out, key, v.Field(i))
			}
		}
	case v.Kind() == reflect.Map:
		for _, key := range slices.SortedFunc(slices.Values(v.MapKeys()), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }) {
			spellMember(out, key.String(), v.MapIndex(key))
		}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		fmt.Fprintf(out, "%q", v.Bytes())
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			spellMember(out, "", v.Index(i))
		}
	default:
		fmt.Fprintf(out, "%q", fmt.Sprint(v))
	}
}

func spellMember(out *strings.Builder, key string, v reflect.Value) {
	fmt.Fprintf(out, "%q(", key)
	spell(out, v)
	out.WriteByte(')')
}
