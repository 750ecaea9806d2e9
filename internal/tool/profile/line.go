package profile

import (
	"slices"

	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/tool/expr"
	"github.com/yesonce/yesonce/internal/tool/placeholder"
)

// Line is how one call is worded.
type Line struct {
	Summary, Target *placeholder.Template
	// Rest is an object of the arguments that the line must show beside the summary.
	Rest []byte
}

// Line reports false for a call that the profile has no words for.
func (w *Write) Line(args []byte) (Line, bool) {
	c, _ := w.caseOf(args)
	if c == nil {
		return Line{}, false
	}
	members, _ := exactjson.Members(args)
	rest := slices.DeleteFunc(members, func(m exactjson.Member) bool {
		said := slices.ContainsFunc(c.Summary.Paths(), func(path []string) bool { return len(path) > 0 && path[0] == m.Name })
		return slices.Contains(w.declared, m.Name) && (said || slices.Contains(c.Omit, m.Name))
	})
	return Line{c.Summary.Template, c.Target.Template, exactjson.ObjectOf(rest)}, true
}

// caseOf also returns the arguments that the server knows.
func (w *Write) caseOf(args []byte) (*Case, *expr.Document) {
	members, _ := exactjson.Members(args)
	known := exactjson.ObjectOf(slices.DeleteFunc(members, func(m exactjson.Member) bool { return !slices.Contains(w.declared, m.Name) }))
	scope, document := &placeholder.Scope{Args: known}, expr.JSON(known)
	fills := func(t template) bool {
		_, err := t.Text(scope)
		return err == nil
	}
	for _, c := range w.cases {
		if holds, _ := c.When.holds(expr.Vars{"args": document}); holds && fills(c.Summary) && fills(c.Target) {
			return c, document
		}
	}
	return nil, nil
}
