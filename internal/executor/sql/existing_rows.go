package sql

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/yesonce/yesonce/internal/executor"
)

// existingRows is the query for the rows that a statement updates or deletes, each once. It gives column n of the table
// as old_n, and as new_n if it is set. Where rows have an address, it gives that as rel and tid.
type existingRows struct {
	*look
	verb    verb
	query   string
	key     []int
	before  []int // the columns that are shown as they are now
	set     []int
	unknown map[int]string // for a set column with no new_n, what to show
	// addressed says that there are rel and tid, and mayHide that the statement may reach rows that the query does not.
	addressed, mayHide bool
}

func oldValue(column int) string { return fmt.Sprint("old_", column) }

func newValue(column int) string { return fmt.Sprint("new_", column) }

// existingRows takes from the statement its WITH, its table and its SET. unforeseen tells the values that cannot be
// worked out, and may be nil.
func (l *look) existingRows(ctx context.Context, v verb, joined, where string, unforeseen func(phrase) bool) (*existingRows, error) {
	t := l.named
	r := &existingRows{look: l, verb: v, key: l.stored.keyIn(t), unknown: map[int]string{}, addressed: t.Readable && !t.isView()}
	if slices.ContainsFunc(r.key, func(i int) bool { return !t.Columns[i].Readable }) {
		r.key = nil
	}
	list, err := r.assignments(ctx, unforeseen)
	if err != nil {
		return nil, err
	}
	row := cmp.Or(l.alias, t.Name)
	var identity, readable []string
	for i, c := range t.Columns {
		if !c.Readable {
			continue
		}
		value := row + "." + quoted(c.Name)
		if !t.isView() || !c.isTime() {
			readable = append(readable, value)
		}
		if slices.Contains(r.key, i) {
			identity = append(identity, value)
		}
		if i < maxShownColumns || slices.Contains(r.key, i) || slices.Contains(r.set, i) {
			r.before, list = append(r.before, i), append(list, value+" AS "+oldValue(i))
		}
	}
	if r.key == nil { // only its values tell such a row from another
		list = append(list, "ROW("+commas(readable)+") AS identity")
	} else {
		list = append(list, "ROW("+commas(identity)+") AS identity")
	}
	if r.addressed {
		identity = []string{row + ".tableoid", row + ".ctid"}
		list = append(list, identity[0]+" AS rel", identity[1]+" AS tid")
	}
	distinct := ""
	if joined != "" {
		if identity == nil {
			return nil, executor.NoPreview("its join may find a row twice, and %s shows no key to tell them apart", t.Label)
		}
		distinct = "DISTINCT ON (" + commas(identity) + ")"
	}
	r.query = fmt.Sprintf("%s SELECT %s %s FROM %s WHERE %s", l.with, distinct, commas(list), commas(nonEmpty(joined, l.scan())), cmp.Or(where, "true"))
	if t.RowSecurity {
		// Outside the statement's WITH, whose names could stand for the tables that a policy reads.
		var policy string
		policy, r.mayHide = t.policyFor(v)
		r.query = fmt.Sprintf(`SELECT * FROM (%s) AS yesonce_row WHERE EXISTS (
			SELECT FROM %s WHERE tableoid = yesonce_row.rel AND ctid = yesonce_row.tid AND %s)`, r.query, t.Name, policy)
	}
	return r, nil
}

// assignments returns the new values for the query's list. One that is not shown is there too, for checkHarmless to see.
func (r *existingRows) assignments(ctx context.Context, unforeseen func(phrase) bool) (list []string, err error) {
	for n, set := range r.sets {
		i := r.named.columnIndex(set.column)
		if i < 0 {
			return nil, errUnknownForm
		}
		if !slices.Contains(r.set, i) {
			r.set = append(r.set, i)
		}
		value := set.value
		switch {
		case set.written.isDefault():
			if value, err = r.defaultOf(ctx, r.named.Columns[i]); err != nil {
				return nil, err
			}
			if value == "" {
				r.unknown[i] = shownDefault
				continue
			}
		case set.partial:
			r.unknown[i] = "(changed in part)"
		case unforeseen != nil && unforeseen(set.written):
			r.unknown[i] = "(made from a default)"
		}
		if r.unknown[i] != "" {
			list = append(list, fmt.Sprintf("ROW(%s) AS unshown_%d", value, n))
		} else {
			list = append(list, r.named.Columns[i].cast(value)+" AS "+newValue(i))
		}
	}
	return list, nil
}

func (r *existingRows) read(ctx context.Context) (*ownRows, error) {
	var values, order []string
	for _, i := range r.before {
		values = append(values, oldValue(i))
	}
	for _, i := range r.set {
		if r.unknown[i] == "" {
			values = append(values, newValue(i))
		}
	}
	for _, i := range r.key {
		order = append(order, oldValue(i))
	}
	total, rows, err := r.sample(ctx, r.query, order, "identity", values)
	found := &ownRows{verb: r.verb, count: count{Rows: total, AtLeast: r.mayHide}}
	for _, row := range rows {
		shown := shownRow{identity: row.identity}
		for _, i := range r.before {
			shown.before = append(shown.before, row.cell(r.named.Columns[i], oldValue(i)))
		}
		for _, i := range r.set {
			after := row.cell(r.named.Columns[i], newValue(i))
			after.unknown = r.unknown[i]
			shown.after = append(shown.after, after)
		}
		found.shown = append(found.shown, shown)
	}
	return found, err
}
