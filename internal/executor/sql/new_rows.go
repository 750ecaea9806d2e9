package sql

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/yesonce/yesonce/internal/executor"
)

// newRows is the query for the rows that an INSERT adds. It gives column n of the table as new_n, and each row's place
// among those that the statement proposes.
type newRows struct {
	*look
	query string
	// given holds, for each of the statement's values, its column.
	given []int
	// defaults holds what defaultOf says, for the columns that need one.
	defaults map[int]string
}

// insertion also returns the rows of ON CONFLICT DO UPDATE, if it has that clause.
func (l *look) insertion(ctx context.Context) (*newRows, *existingRows, error) {
	r := &newRows{look: l, defaults: map[int]string{}}
	proposed, err := r.proposed(ctx)
	if err != nil {
		return nil, nil, err
	}
	arbiters, err := l.arbiters(ctx)
	if err != nil {
		return nil, nil, err
	}
	list := []string{"yesonce_place AS place"}
	for i, c := range l.named.Columns {
		list = append(list, "excluded."+quoted(c.Name)+" AS "+newValue(i))
	}
	var free, first, taken []string
	for n, index := range arbiters {
		// The NULL that stands in for an unknown default must not meet another.
		index.NullsEqual = index.NullsEqual && !slices.ContainsFunc(index.Expressions, func(name string) bool {
			return r.hasUnknownDefault(l.named.columnIndex(strings.Trim(name, `"`)))
		})
		c := conflictOn(l.named, index, n)
		proposed += ", " + c.keys
		taken, free = append(taken, c.holder), append(free, "NOT EXISTS ("+c.holder+")")
		// Of the statement's own rows with one key, the first gets it.
		list, first = append(list, fmt.Sprintf("%s AS first_%d", c.isFirst, n)), append(first, fmt.Sprint("first_", n))
	}
	r.query = fmt.Sprintf("SELECT * FROM (%s SELECT %s FROM %s WHERE %s) AS yesonce_row WHERE %s", l.with, commas(list), proposed, allOf(free), allOf(first))
	if l.sets == nil {
		return r, nil, nil
	}
	where := fmt.Sprintf("%[1]s.tableoid = yesonce_rel AND %[1]s.ctid = yesonce_tid AND (%s)", cmp.Or(l.alias, l.named.Name), cmp.Or(l.where, "true"))
	existing, err := l.existingRows(ctx, updates, proposed+", LATERAL ("+strings.Join(taken, " UNION ")+") AS yesonce_holder", where, r.readsUnknown)
	return r, existing, err
}

// proposed returns a FROM list in which excluded is each row as the table would store it.
func (r *newRows) proposed(ctx context.Context) (string, error) {
	if err := r.findGiven(ctx); err != nil {
		return "", err
	}
	names := numbered("yesonce_given", len(r.given))
	var plain, all []string
	for i, c := range r.named.Columns {
		if r.mayTakeDefault(i) {
			var err error
			if r.defaults[i], err = r.defaultOf(ctx, c); err != nil {
				return "", err
			}
		}
		name := quoted(c.Name)
		if c.Generated {
			all = append(all, c.cast(c.Default)+" AS "+name)
			continue
		}
		value := r.defaultValue(i)
		if at := r.givenAt(i); at >= 0 {
			value = c.cast(names[at])
		}
		plain, all = append(plain, value+" AS "+name), append(all, name)
	}
	return fmt.Sprintf(`(SELECT *, row_number() OVER () FROM (%s) AS yesonce_source) AS yesonce_proposed (%s),
		LATERAL (SELECT %s FROM (SELECT %s) AS yesonce_plain) AS excluded`,
		r.sourceQuery(), commas(append(names, "yesonce_place")), commas(all), commas(plain)), nil
}

func (r *newRows) findGiven(ctx context.Context) error {
	for _, name := range r.columns {
		r.given = append(r.given, r.named.columnIndex(name))
	}
	if r.columns == nil { // the values go into the first columns
		var width int
		if r.values != nil {
			width = len(r.values[0])
		} else if source, err := r.conn.Prepare(ctx, "", r.with+" SELECT * FROM ("+r.source+") AS yesonce_source", r.paramTypes); err != nil {
			return err
		} else {
			width = len(source.Fields)
		}
		for i := range width {
			r.given = append(r.given, i)
		}
	}
	expandsRow := func(row []phrase) bool { // as (t).* does
		return len(row) != len(r.given) || slices.ContainsFunc(row, func(p phrase) bool { return p.token(p.size()-1) == "*" })
	}
	if slices.Contains(r.given, -1) || slices.ContainsFunc(r.values, expandsRow) {
		return errUnknownForm
	}
	return nil
}

// givenAt returns which of the statement's values a column takes, or -1.
func (r *newRows) givenAt(column int) int {
	if r.ignoresIdentity && r.named.Columns[column].Identity {
		return -1
	}
	return slices.Index(r.given, column)
}

func (r *newRows) mayTakeDefault(column int) bool {
	at := r.givenAt(column)
	return at < 0 || slices.ContainsFunc(r.values, func(row []phrase) bool { return row[at].isDefault() })
}

// takesDefault is for the row at a place, which counts from 1.
func (r *newRows) takesDefault(column, place int) bool {
	at := r.givenAt(column)
	return at < 0 || r.values != nil && r.values[place-1][at].isDefault()
}

// hasUnknownDefault is true for a column that takes, in some row, a value that only the write can tell.
func (r *newRows) hasUnknownDefault(column int) bool {
	value, needed := r.defaults[column]
	return needed && value == "" && !r.named.Columns[column].Generated
}

// defaultValue stands in for an unknown default with a NULL, which conflicts with no row, as a fresh number would not.
// A domain may forbid the cast of a NULL, but not a query that finds no row.
func (r *newRows) defaultValue(column int) string {
	c := r.named.Columns[column]
	if r.defaults[column] == "" {
		return "(SELECT " + c.cast("NULL") + " WHERE false)"
	}
	return c.cast(r.defaults[column])
}

// sourceQuery gives each value of a list the type of its column, as INSERT does and a lone VALUES does not.
func (r *newRows) sourceQuery() string {
	switch {
	case r.values == nil:
		return r.source
	case len(r.given) == 0:
		return "SELECT"
	}
	rows, values := make([]string, len(r.values)), make([]string, len(r.given))
	for n, row := range r.values {
		for at, column := range r.given {
			if row[at].isDefault() {
				values[at] = r.defaultValue(column)
			} else {
				values[at] = r.named.Columns[column].cast(row[at].String())
			}
		}
		rows[n] = "(" + commas(values) + ")"
	}
	return "VALUES " + commas(rows)
}

// readsUnknown reports whether an expression of DO UPDATE reads a default that only the write can tell.
func (r *newRows) readsUnknown(p phrase) bool {
	return p.readsExcluded(func(column string) bool { return r.hasUnknownDefault(r.named.columnIndex(column)) })
}

// arbiters returns the indexes in which ON CONFLICT looks, as the planner chooses them.
func (l *look) arbiters(ctx context.Context) ([]uniqueIndex, error) {
	if !l.onConflict {
		return nil, nil
	}
	rows, err := l.rows(ctx, "EXPLAIN (ANALYZE false, FORMAT JSON) "+l.query.text)
	if err != nil {
		return nil, err
	}
	var plans []struct {
		Plan struct {
			Arbiters []string `json:"Conflict Arbiter Indexes"`
		}
	}
	if err := json.Unmarshal(rows[0][0], &plans); err != nil || len(plans) != 1 {
		return nil, errUnknownForm
	}
	chosen := plans[0].Plan.Arbiters // none means all
	arbiters := slices.DeleteFunc(slices.Clone(l.named.Indexes), func(index uniqueIndex) bool {
		return len(chosen) > 0 && !slices.Contains(chosen, index.Name)
	})
	if l.named.isView() || slices.ContainsFunc(arbiters, func(index uniqueIndex) bool { return index.Exclusion }) {
		return nil, executor.NoPreview("it has ON CONFLICT on a view or an exclusion constraint")
	}
	return arbiters, nil
}

// conflict holds the parts of a query that find what a proposed row meets in one index.
type conflict struct {
	keys    string // for the FROM list: the proposed row's entry in the index
	holder  string // a query for the address of the row that has this entry now
	isFirst string // a condition: no earlier proposed row has it
}

func conflictOn(t *table, index uniqueIndex, n int) conflict {
	indexed, predicate := fmt.Sprint("yesonce_indexed_", n), "("+cmp.Or(index.Predicate, "true")+")"
	names := numbered(fmt.Sprint("yesonce_key_", n), len(index.Expressions))
	var entry []string
	unique, same := []string{predicate + " IS TRUE"}, []string{indexed, predicate}
	for i, expression := range index.Expressions {
		expression = "(" + expression + ")"
		entry = append(entry, expression+" AS "+names[i])
		if index.NullsEqual {
			same = append(same, fmt.Sprintf("(%[1]s = %[2]s OR %[1]s IS NULL AND %[2]s IS NULL)", expression, names[i]))
		} else {
			unique, same = append(unique, expression+" IS NOT NULL"), append(same, expression+" = "+names[i])
		}
	}
	return conflict{
		keys:    fmt.Sprintf("LATERAL (SELECT %s AS %s, %s) AS yesonce_entry_%d", allOf(unique), indexed, commas(entry), n),
		holder:  fmt.Sprintf("SELECT tableoid AS yesonce_rel, ctid AS yesonce_tid FROM %s WHERE %s", t.ownRows(), allOf(same)),
		isFirst: fmt.Sprintf("NOT %[1]s OR row_number() OVER (PARTITION BY %[1]s, %s ORDER BY yesonce_place) = 1", indexed, commas(names)),
	}
}

// identity tells new rows apart by the part of the key that the statement gives, or else by the rows that they refer to.
func (r *newRows) identity() string {
	if r.values != nil && !r.onConflict { // the statement itself says which they are
		return "ROW()"
	}
	var key, references []string
	inKey := r.stored.keyIn(r.named)
	for _, i := range r.given {
		switch c := r.named.Columns[i]; {
		case c.isTime():
		case slices.Contains(inKey, i):
			key = append(key, newValue(i))
		case c.Refers:
			references = append(references, newValue(i))
		}
	}
	if key == nil {
		key = references
	}
	return "ROW(" + commas(key) + ")"
}

func (r *newRows) read(ctx context.Context) (*ownRows, error) {
	var columns []int
	values := []string{"place"}
	for i := range r.named.Columns {
		if r.givenAt(i) >= 0 || i < maxShownColumns && r.defaults[i] != "NULL" && !r.named.isView() {
			columns, values = append(columns, i), append(values, newValue(i))
		}
	}
	total, rows, err := r.sample(ctx, r.query, []string{"place"}, r.identity(), values)
	found := &ownRows{verb: inserts, count: count{Rows: total}}
	for _, row := range rows {
		shown := shownRow{identity: row.identity}
		place, _ := strconv.Atoi(row.cell(column{}, "place").text)
		for _, i := range columns {
			value := row.cell(r.named.Columns[i], newValue(i))
			if r.hasUnknownDefault(i) && r.takesDefault(i, place) || r.named.Columns[i].Generated && value.null {
				value.unknown = shownDefault
			}
			shown.after = append(shown.after, value)
		}
		found.shown = append(found.shown, shown)
	}
	return found, err
}
