package sql

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/text/lazy"
	"github.com/yesonce/yesonce/internal/text/redact"
	"github.com/yesonce/yesonce/internal/tool/schema"
)

// storedForm matches the endings that name how a credential is kept, as in password_hash.
var storedForm = lazy.Regexp(`(?i)_?(hash|hashed|digest|salt|encrypted|enc|ciphertext)$`)

// hiddenInput is what of a call nobody may read: writeOnly values, and those of variables.
type hiddenInput struct {
	params    []string // such as "$2"
	statement bool
}

// hiddenInput finds the parts that read otherwise in a plan, where such values are masked or named.
func (s *Executor) hiddenInput(call executor.Call, q *query) (hidden hiddenInput) {
	if masked := schema.Hidden(call.WriteOnly).MaskedLeaves(call.Args); masked != nil {
		call.Args = masked
	}
	scope := executor.PlanScope(call)
	text, err := s.statement.Text(scope)
	hidden.statement = err != nil || text != q.text
	shown, err := s.params.Params(scope)
	for i, param := range q.params {
		if err != nil || len(shown) != len(q.params) || !bytes.Equal(shown[i].JSON, param.JSON) {
			hidden.params = append(hidden.params, fmt.Sprint("$", i+1))
		}
	}
	return hidden
}

func (h hiddenInput) isIn(sql string) bool {
	if h.statement || h.params == nil {
		return h.statement
	}
	part, _ := readStatement(sql) // it has its tokens even if it is no statement by itself
	return part == nil || slices.ContainsFunc(part.tokens, func(token string) bool { return slices.Contains(h.params, token) })
}

// markSecretColumns marks those that are named like a credential, and those that the statement fills from hidden input.
// A search of the preview for the hidden value would find neither the secret that it replaces, nor one made from it.
func (l *look) markSecretColumns(hidden hiddenInput) {
	filled := map[string]bool{}
	inQueries := hidden.isIn(l.with) || hidden.isIn(l.joined) || hidden.isIn(l.source)
	inInsert := false
	for at, c := range l.named.Columns {
		if l.columns != nil {
			at = slices.Index(l.columns, c.Name)
		}
		if l.verb == inserts && at >= 0 {
			filled[c.Name] = inQueries || slices.ContainsFunc(l.values, func(row []phrase) bool { return at < len(row) && hidden.isIn(row[at].String()) })
			inInsert = inInsert || filled[c.Name]
		}
	}
	for _, set := range l.sets {
		readsFilled := inInsert && set.written.readsExcluded(func(column string) bool { return column == "*" || filled[column] })
		filled[set.column] = filled[set.column] || inQueries || readsFilled || hidden.isIn(set.value)
	}
	for i, c := range l.named.Columns {
		named := c.Category != "B" && redact.IsCredentialName(storedForm().ReplaceAllString(c.Name, ""))
		l.named.Columns[i].secret = named || filled[c.Name] || c.Generated && (hidden.statement || hidden.params != nil)
	}
}
