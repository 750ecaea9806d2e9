package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/executor"
)

// verb is what a statement, or a foreign key, does to a row.
type verb string

const (
	inserts verb = "insert"
	updates verb = "update"
	deletes verb = "delete"
	// blocks is for a row whose foreign key forbids the change of the row that it refers to.
	blocks verb = "block"
)

// maxLookedAtBytes bounds the queries of a look, which are several times as long as their statement.
const maxLookedAtBytes = 1 << 20

// look works out what a statement will do, by asking for its rows with SELECT. The statement itself is only parsed.
type look struct {
	*session
	*clauses
	query *query
	// paramTypes are those that the server chose for the statement, so that each $n means the same in our queries.
	paramTypes []uint32
	params     [][]byte
	tables     map[uint32]*table
	named      *table
	stored     storage
}

// Look implements executor.Looker.
func (s *Executor) Look(ctx context.Context, call executor.Call) (*action.Preview, error) {
	attempt := executor.NewAttempt(ctx, call, s.resolve)
	q, err := s.fill(attempt.Scope)
	if err != nil {
		return nil, err
	}
	if !q.writesRows() {
		return nil, nil //nolint:nilnil // It names no rows.
	}
	if sole := q.soleWrite(); sole == "" || sole == "merge" {
		return nil, executor.NoPreview("it is a MERGE, or has a write inside WITH")
	}
	if len(q.text) > maxLookedAtBytes {
		return nil, executor.NoPreview("the statement is longer than 1 MiB")
	}
	url, err := s.url.Text(attempt.Scope)
	if err != nil {
		return nil, err
	}
	db, err := connect(ctx, url, attempt)
	if err != nil {
		return nil, fmt.Errorf("there was no connection: %s", describe(ctx, err, attempt))
	}
	defer db.close(ctx)
	l := &look{session: db, query: q, tables: map[uint32]*table{}}
	found, err := l.effect(ctx, s.hiddenInput(call, q))
	if err != nil {
		return nil, l.explainFailure(ctx, err)
	}
	return found.preview(s.database()), nil
}

func (l *look) explainFailure(ctx context.Context, err error) error {
	switch refused, ok := serverError(err); {
	case executor.Is[*executor.NoPreviewError](err):
		return err
	case ok && refused.Code == pgerrcode.QueryCanceled:
		return executor.NoPreview("counting its rows took too long")
	case isTransient(err):
		return errors.New(describe(ctx, err, l.attempt))
	}
	return executor.NoPreview("Postgres says: %s", describe(ctx, err, l.attempt))
}

// open starts the transaction, and finds the statement's table.
func (l *look) open(ctx context.Context) error {
	// One snapshot, so that the counts and the rows agree.
	if err := l.begin(ctx, "ISOLATION LEVEL REPEATABLE READ, READ ONLY"); err != nil {
		return err
	}
	if err := l.exec(ctx, "SET LOCAL lock_timeout = '1s'; SET LOCAL jit = off"); err != nil {
		return err
	}
	var err error
	if l.paramTypes, l.params, err = l.prepare(ctx, l.query.text, l.query.params); err != nil {
		return err
	}
	if l.clauses, err = l.query.clauses(); err != nil {
		return err
	}
	if l.named, err = l.tableNamed(ctx, l.clauses.table); err != nil {
		return err
	}
	l.stored, err = l.storageOf(ctx, l.named, l.verb)
	return err
}

func (l *look) effect(ctx context.Context, hidden hiddenInput) (*effect, error) {
	if err := l.open(ctx); err != nil {
		return nil, err
	}
	l.markSecretColumns(hidden)
	var (
		fresh    *newRows
		existing *existingRows
		err      error
	)
	if l.verb == inserts {
		fresh, existing, err = l.insertion(ctx)
	} else {
		existing, err = l.existingRows(ctx, l.verb, l.joined, l.where, nil)
	}
	if err == nil {
		err = l.checkHarmless(ctx, fresh, existing)
	}
	if err != nil {
		return nil, err
	}
	e := &effect{named: l.named, stored: l.stored, limits: l.query.limits, rewritten: l.isRewritten()}
	if fresh != nil {
		rows, err := fresh.read(ctx)
		if err != nil {
			return nil, err
		}
		e.own = append(e.own, rows)
	}
	if existing != nil {
		rows, err := existing.read(ctx)
		if err != nil {
			return nil, err
		}
		e.own = append(e.own, rows)
		e.cascades, err = l.cascades(ctx, existing, rows.count)
		return e, err
	}
	return e, nil
}

// isRewritten is true under a rule, and under a trigger that may change the key for which ON CONFLICT looks.
func (l *look) isRewritten() bool {
	return l.stored.table == nil || slices.ContainsFunc(l.stored.table.Reactions, func(r reaction) bool {
		return r.Verb == l.verb && (l.onConflict || strings.HasPrefix(r.Name, "rule "))
	})
}

// checkHarmless comes before any of the statement's expressions is run.
func (l *look) checkHarmless(ctx context.Context, fresh *newRows, existing *existingRows) error {
	var queries []string
	if fresh != nil {
		queries = append(queries, fresh.query)
	}
	if existing != nil {
		queries = append(queries, existing.query)
	}
	// RETURNING is never run here, but a function in it could write what the effect would leave out.
	if slices.Contains(l.query.tokens[l.returning.from:l.returning.to], "(") {
		queries = append(queries, fmt.Sprintf("%s SELECT %s FROM %s", l.with, l.returning, commas(nonEmpty(l.joined, l.scan()))))
	}
	for _, query := range queries {
		if volatile, err := l.isVolatile(ctx, query); err != nil {
			return err
		} else if volatile {
			return l.volatileReason(ctx)
		}
	}
	return nil
}

// isVolatile asks the planner, which folds a WITH query into its reader unless it calls a volatile function or locks
// rows. That covers what no reading of the text could: overloads, operators, casts, views and row security.
func (l *look) isVolatile(ctx context.Context, query string) (bool, error) {
	plan, err := l.rows(ctx, "EXPLAIN (COSTS false) WITH yesonce_probe AS NOT MATERIALIZED ("+query+") SELECT FROM yesonce_probe")
	return slices.ContainsFunc(plan, func(line [][]byte) bool { return strings.TrimSpace(string(line[0])) == "CTE yesonce_probe" }), err
}

func (l *look) volatileReason(ctx context.Context) error {
	called := []string{}
	for all, i := l.query.whole(), 0; i < all.size(); i++ {
		if all.token(i+1) == "(" {
			called = append(called, all.after(i).name())
		}
	}
	name, err := l.value(ctx, `SELECT quote_ident(proname) FROM pg_proc
		WHERE provolatile = 'v' AND proname::text IN (SELECT json_array_elements_text($1)) ORDER BY 1`, asJSON(called))
	switch {
	case err != nil:
		return err
	case name == "":
		return executor.NoPreview("it locks rows, or reaches a volatile function through a view, an operator or a policy")
	}
	return executor.NoPreview("it calls the volatile function %s()", name)
}

// rows runs a query that may hold the statement's parameters, in the time that is left. Its answer must be short.
func (l *look) rows(ctx context.Context, query string) ([][][]byte, error) {
	if err := l.exec(ctx, timeLimit(ctx)); err != nil {
		return nil, err
	}
	result := l.conn.ExecParams(ctx, query, l.params, l.paramTypes, nil, nil).Read()
	return result.Rows, result.Err
}

// scan is the statement's table for a FROM clause. It has its schema, since a WITH query of the same name would hide it.
func (l *look) scan() string {
	scan := l.named.Name
	if l.only {
		scan = "ONLY " + scan
	}
	if l.alias != "" {
		scan += " AS " + l.alias
	}
	return scan
}

// defaultOf returns the value that a column takes for DEFAULT, or "" if only the write can tell, as for a sequence.
func (l *look) defaultOf(ctx context.Context, c column) (string, error) {
	switch {
	case c.Identity, c.Generated, l.named.isView():
		return "", nil
	case c.Default == "":
		return "NULL", nil
	}
	if volatile, err := l.isVolatile(ctx, "SELECT "+c.Default); err != nil || volatile {
		return "", err
	}
	return c.Default, nil
}

func (c column) cast(value string) string { return "CAST(" + value + " AS " + c.Type + ")" }

func quoted(name string) string { return pgx.Identifier{name}.Sanitize() }

func commas(items []string) string { return strings.Join(items, ", ") }

func nonEmpty(items ...string) []string {
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

func allOf(conditions []string) string {
	if len(conditions) == 0 {
		return "true"
	}
	return strings.Join(conditions, " AND ")
}

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("%s_%d", prefix, i)
	}
	return names
}
