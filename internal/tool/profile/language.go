package profile

import (
	"regexp"
	"slices"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/ext"

	"github.com/yesonce/yesonce/internal/tool/effect"
	"github.com/yesonce/yesonce/internal/tool/expr"
	"github.com/yesonce/yesonce/internal/tool/placeholder"
)

// env declares what a profile's expressions see. result is only for FailedWhen.
// got holds the earlier steps by name, and item is the element of an each.
var env = sync.OnceValue(func() *expr.Env {
	return expr.NewEnv(append(effect.Declarations(), ext.Regex(), ext.Lists(), expr.Object("args"), expr.Object("result"),
		expr.Object("got"), cel.Variable("item", cel.DynType))...)
})

// expression is CEL, or nothing.
type expression struct{ program *expr.Program }

func (e *expression) UnmarshalText(source []byte) (err error) {
	e.program, err = env().Value(string(source))
	return err
}

func (e expression) given() bool { return e.program != nil }

// holds is true of a condition that is left out.
func (e expression) holds(vars expr.Vars) (bool, error) {
	if !e.given() {
		return true, nil
	}
	return e.program.Bool(vars)
}

func (e expression) source() string {
	if !e.given() {
		return "true"
	}
	return e.program.String()
}

// json is null for an expression that is left out.
func (e expression) json(vars expr.Vars) ([]byte, error) {
	if !e.given() {
		return []byte("null"), nil
	}
	return e.program.JSON(vars)
}

type template struct{ *placeholder.Template }

func (t *template) UnmarshalText(source []byte) (err error) {
	t.Template, err = placeholder.Parse(string(source))
	return err
}

type pattern struct{ compiled *regexp.Regexp }

func (p *pattern) UnmarshalText(source []byte) (err error) {
	p.compiled, err = regexp.Compile(string(source))
	return err
}

func anyMatches(patterns []pattern, text string) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.compiled.MatchString(text) })
}
