package sql

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
)

// count is a number of rows.
type count struct {
	Rows int64 `json:"rows"`
	// AtLeast says that there may be more, which could not be seen.
	AtLeast bool `json:"at_least,omitempty"`
}

func (c count) unknown() bool { return c == count{AtLeast: true} }

// covers reports whether a yes to this count holds for today's: it may have grown by a tenth.
func (c count) covers(today count) bool {
	return c.unknown() || (c.AtLeast || !today.AtLeast) && today.Rows*10 <= c.Rows*11
}

// basis is what a yes to an effect rests on. It is stored with the revision, so it holds no value of any row.
type basis struct {
	Table string            `json:"table"`
	Own   map[verb]ownBasis `json:"own"`
	// Cascades is by verb and table, and leaves out those with no rows.
	Cascades map[string]count `json:"cascades,omitempty"`
	// Estimate says that the server may rightly count more rows than Own does.
	Estimate bool `json:"estimate,omitempty"`
}

type ownBasis struct {
	count
	Keys string `json:"keys,omitempty"` // a hash, if every row was shown
}

func (e *effect) basis() basis {
	b := basis{Table: e.named.Name, Own: map[verb]ownBasis{}, Cascades: map[string]count{}, Estimate: e.rewritten}
	for _, rows := range e.own {
		own := ownBasis{count: rows.count}
		if rows.Rows <= maxShownRows {
			var keys []string
			for _, row := range rows.shown {
				keys = append(keys, row.identity)
			}
			slices.Sort(keys)
			own.Keys = action.Hash([]byte(strings.Join(keys, " ")))
		}
		b.Own[rows.verb], b.Estimate = own, b.Estimate || rows.AtLeast
	}
	for _, c := range e.reached(deletes, updates) {
		b.Cascades[string(c.verb)+" "+c.table.Name] = c.count
	}
	return b
}

// Tolerates implements executor.Tolerator.
func (*Executor) Tolerates(acceptedBasis, todaysBasis string) bool {
	var accepted, today basis
	if json.Unmarshal([]byte(acceptedBasis), &accepted) != nil || json.Unmarshal([]byte(todaysBasis), &today) != nil {
		return false
	}
	for name, rows := range today.Cascades {
		if !accepted.Cascades[name].covers(rows) {
			return false
		}
	}
	return accepted.Table == today.Table && maps.EqualFunc(accepted.Own, today.Own, func(was, is ownBasis) bool {
		return was == is || was.Keys == "" && was.covers(is.count)
	})
}

// maxOwnRows is how many rows of its own a statement may change under a yes to this basis, or noLimit.
func (b basis) maxOwnRows() int64 {
	if b.Own == nil || b.Estimate {
		return noLimit
	}
	var limit int64
	for _, own := range b.Own {
		if limit += own.Rows; own.Keys == "" {
			limit += own.Rows / 10
		}
	}
	return limit
}

// coversCascades reports whether a yes to this basis holds for so many rows in all its cascades.
func (b basis) coversCascades(rows int64) bool {
	var shown count
	for _, c := range b.Cascades {
		shown.Rows += c.Rows
	}
	return shown.covers(count{Rows: rows})
}

// asJSON is for values that always have a JSON form.
func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
