package sql

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/yesonce/yesonce/internal/executor"
)

//go:embed limits.sql
var cascadedRowsQuery string

// noLimit stands for a limit that is not set.
const noLimit = -1

// limits holds max_rows and max_cascade_rows.
type limits struct{ rows, cascadeRows int64 }

// tableWrites is the server's count of the rows that a transaction has written in one table.
type tableWrites struct {
	OID      uint32 `json:"oid"`
	Inserted int64  `json:"inserted"`
	Updated  int64  `json:"updated"`
	Deleted  int64  `json:"deleted"`
}

// rowCounter holds one write to its limits. The count in a command's tag leaves out writes in WITH clauses, functions
// and cascades. The server's statistics do not.
type rowCounter struct {
	*session
	query    *query
	accepted basis // empty unless people said yes to an effect
	outdated bool  // an earlier step has changed what they saw, and no last look has bounded the cascades
	// countsAll is for a statement whose tag does not cover what it names.
	countsAll, countsCascades bool
	// before is not always empty: behind a pooler, it may hold earlier transactions.
	before map[uint32]tableWrites
}

// startCounting comes just before the statement.
func (s *session) startCounting(ctx context.Context, q *query, call executor.Call) (c *rowCounter, err error) {
	c = &rowCounter{session: s, query: q, outdated: call.BasisOutdated}
	if call.AcceptedBasis != "" {
		if err := json.Unmarshal([]byte(call.AcceptedBasis), &c.accepted); err != nil {
			return nil, refusedWrite("the effect that was accepted cannot be read")
		}
	}
	// People who accepted an effect that lists cascades have said yes to those.
	limited := q.limits.cascadeRows != noLimit || q.limits.rows != noLimit && (len(c.accepted.Cascades) == 0 || c.outdated)
	switch q.soleWrite() {
	case "":
		c.countsAll = q.limits.rows != noLimit
	case "insert":
		parts, err := q.clauses()
		c.countsCascades = limited && (err != nil || parts.sets != nil)
	default:
		c.countsCascades = limited
	}
	if c.countsAll || c.countsCascades {
		c.before, err = s.tableWrites(ctx)
	}
	return c, err
}

// finish returns the statement's own rows, and an error if it has passed a limit.
func (c *rowCounter) finish(ctx context.Context, tag pgconn.CommandTag) (own int64, err error) {
	own = tag.RowsAffected()
	// Rows may have come since the last look, and a statement can tell a look from a write by its settings.
	if limit := c.accepted.maxOwnRows(); limit != noLimit && own > limit && !c.outdated {
		return 0, refusedWrite("it would change more rows than the effect that was accepted. Submit it again with a new key")
	}
	if !c.countsAll && !c.countsCascades {
		return own, c.query.limits.check(own, 0)
	}
	after, err := c.tableWrites(ctx)
	if err != nil {
		return 0, err
	}
	var written []tableWrites
	var inserted, changed, cascaded int64
	for oid, is := range after {
		was := c.before[oid]
		is = tableWrites{oid, is.Inserted - was.Inserted, is.Updated - was.Updated, is.Deleted - was.Deleted}
		written, inserted, changed = append(written, is), inserted+is.Inserted, changed+is.Updated+is.Deleted
	}
	switch {
	case c.countsAll && tag.Select():
		own = inserted + changed
	case c.countsAll:
		own = max(own, inserted+changed)
	case inserted+changed > own:
		cascaded, err = c.cascadedRows(ctx, written, own, inserted)
	}
	if err != nil {
		return 0, err
	}
	if c.query.limits.cascadeRows == noLimit && c.accepted.coversCascades(cascaded) {
		cascaded = 0
	}
	return own, c.query.limits.check(own, cascaded)
}

// cascadedRows leaves out what triggers wrote elsewhere, such as in a table of history.
func (c *rowCounter) cascadedRows(ctx context.Context, written []tableWrites, own, inserted int64) (int64, error) {
	table, columns := "", []string{}
	if parts, err := c.query.clauses(); err == nil {
		table = parts.table
		for _, set := range parts.sets {
			columns = append(columns, set.column)
		}
	}
	text, err := c.value(ctx, cascadedRowsQuery, asJSON(written), table, asJSON(columns))
	if err != nil {
		return 0, err
	}
	if verb := c.query.soleWrite(); verb == "insert" || verb == "merge" {
		own = max(own-inserted, min(own, 1)) // the tag also counts the rows that it added
	}
	changed, err := strconv.ParseInt(text, 10, 64)
	return max(changed-own, 0), err
}

func (l limits) check(own, cascaded int64) error {
	switch {
	case l.rows != noLimit && own > l.rows:
		return refusedWrite(fmt.Sprintf("it would change %d rows, and max_rows is %d", own, l.rows))
	case l.cascadeRows != noLimit && cascaded > l.cascadeRows:
		return refusedWrite(fmt.Sprintf("its cascades would change %d rows, and max_cascade_rows is %d", cascaded, l.cascadeRows))
	case l.cascadeRows == noLimit && l.rows != noLimit && own+cascaded > l.rows:
		return refusedWrite(fmt.Sprintf("with its cascades it would change %d rows, and max_rows is %d. "+
			"Raise max_rows, or ask the operator to give the tool max_cascade_rows", own+cascaded, l.rows))
	}
	return nil
}

func (s *session) tableWrites(ctx context.Context) (map[uint32]tableWrites, error) {
	text, err := s.value(ctx, `SELECT coalesce(json_object_agg(oid, to_json(counts)), '{}')
		FROM pg_catalog.pg_class, LATERAL (SELECT pg_stat_get_xact_tuples_inserted(oid) AS inserted,
			pg_stat_get_xact_tuples_updated(oid) AS updated, pg_stat_get_xact_tuples_deleted(oid) AS deleted) AS counts
		WHERE relkind = 'r' AND relnamespace <> 'pg_catalog'::regnamespace AND inserted + updated + deleted > 0
		HAVING current_setting('track_counts')::boolean`)
	if err != nil {
		return nil, err
	}
	if text == "" {
		return nil, refusedWrite("max_rows needs track_counts on to count this statement's rows")
	}
	var writes map[uint32]tableWrites
	err = json.Unmarshal([]byte(text), &writes)
	return writes, err
}
