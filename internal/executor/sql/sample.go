package sql

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

const (
	// maxShownRows is also how many rows are compared one by one.
	maxShownRows = 20
	// maxShownColumns leaves out no column that is part of the key, or that the statement sets.
	maxShownColumns = 40
	// More of a value is read than shown, so that a credential is recognised before it is cut.
	maxReadCharacters  = 1000
	maxShownCharacters = 120

	shownDefault = "DEFAULT"
)

// shownRow is one of the first rows of a statement.
type shownRow struct {
	identity string // a hash
	// before is empty for a new row. after holds the columns that the statement gives a value.
	before, after []cell
}

// cell is the value of one column.
type cell struct {
	column column
	text   string // its start
	length int64  // in characters
	null   bool
	// unknown stands in for a value that only the write can tell.
	unknown string
}

type sampledRow struct {
	identity string
	values   map[string][]byte
}

// sample counts the rows of a query, and reads the start of some values from the first of them.
func (l *look) sample(ctx context.Context, query string, order []string, identity string, values []string) (int64, []sampledRow, error) {
	counted, err := l.rows(ctx, "SELECT count(*) FROM ("+query+") AS yesonce_row")
	if err != nil {
		return 0, nil, err
	}
	total, err := strconv.ParseInt(string(counted[0][0]), 10, 64)
	if err != nil || total == 0 {
		return 0, nil, err
	}
	list := []string{"encode(sha256(convert_to(" + identity + "::text, 'UTF8')), 'hex')"}
	for _, value := range values {
		list = append(list, fmt.Sprintf("length(%[1]s::text) || ' ' || left(%[1]s::text, %d)", value, maxReadCharacters))
	}
	orderBy := ""
	if order != nil {
		orderBy = "ORDER BY " + commas(order)
	}
	rows, err := l.rows(ctx, fmt.Sprintf("SELECT %s FROM (SELECT * FROM (%s) AS yesonce_row %s LIMIT %d) AS yesonce_row",
		commas(list), query, orderBy, maxShownRows))
	sampled := make([]sampledRow, len(rows))
	for n, row := range rows {
		sampled[n] = sampledRow{string(row[0]), map[string][]byte{}}
		for i, name := range values {
			sampled[n].values[name] = row[i+1]
		}
	}
	return total, sampled, err
}

func (r sampledRow) cell(c column, name string) cell {
	digits, text, _ := strings.Cut(string(r.values[name]), " ")
	length, _ := strconv.ParseInt(digits, 10, 64)
	return cell{column: c, text: text, length: length, null: digits == ""}
}
