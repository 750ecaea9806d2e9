package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// querier is a pool, a connection or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, queryTimeout)
}

// collect runs a statement on a connection from the pool, and scans each row.
func collect[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], statement string, arguments ...any) (found []T, err error) {
	err = s.withConnection(ctx, func(ctx context.Context, conn *pgxpool.Conn) (err error) {
		found, err = collectOn(ctx, conn, scan, statement, arguments...)
		return err
	})
	return found, err
}

// collectReplanned is collect for a statement whose best index depends on which values are wanted, and how rare they are.
// Postgres plans it for the values given. Every other statement keeps one plan.
func collectReplanned[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], statement string, arguments args) (found []T, err error) {
	var batch pgx.Batch
	batch.Queue("plan_for_these_values", args{})
	batch.Queue(statement, arguments).Query(func(rows pgx.Rows) (err error) {
		found, err = pgx.CollectRows(rows, scan)
		return err
	})
	err = s.withConnection(ctx, func(ctx context.Context, conn *pgxpool.Conn) error { return conn.SendBatch(ctx, &batch).Close() })
	return found, stepFailed(statement, err)
}

func (s *Store) withConnection(ctx context.Context, use func(context.Context, *pgxpool.Conn) error) error {
	waiting, cancel := bounded(ctx)
	defer cancel()
	return onConnection(waiting, s.pool, func(conn *pgxpool.Conn) error {
		// Cancelling a query costs its connection. If every caller who hung up did that,
		// the gate would spend an overload on reconnecting, and never catch up.
		ctx, cancel := bounded(context.WithoutCancel(ctx))
		defer cancel()
		return use(ctx, conn)
	})
}

// one is collect for a single row, which is ErrNotFound if missing.
func one[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], statement string, arguments ...any) (T, error) {
	return firstRow(collect(ctx, s, scan, statement, arguments...))
}

// exec is collect for a statement whose rows are not needed.
func (s *Store) exec(ctx context.Context, statement string, arguments args) error {
	_, err := collect(ctx, s, ignoreRow, statement, arguments)
	return err
}

// sendBatch runs the statements of a step in one transaction and one round trip.
func (s *Store) sendBatch(ctx context.Context, step string, batch *pgx.Batch) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	return stepFailed(step, sendBatchOn(ctx, s.pool, batch))
}

func sendBatchOn(ctx context.Context, pool *pgxpool.Pool, batch *pgx.Batch) error {
	return onConnection(ctx, pool, func(conn *pgxpool.Conn) error { return conn.SendBatch(ctx, batch).Close() })
}

// collectOn runs a statement on db, for as long as ctx allows. So do oneOn, execOn and changeOn.
func collectOn[T any](ctx context.Context, db querier, scan pgx.RowToFunc[T], statement string, arguments ...any) ([]T, error) {
	rows, _ := db.Query(ctx, statement, arguments...) // CollectRows reports its error
	found, err := pgx.CollectRows(rows, scan)
	return found, stepFailed(statement, err)
}

func oneOn[T any](ctx context.Context, db querier, scan pgx.RowToFunc[T], statement string, arguments args) (T, error) {
	return firstRow(collectOn(ctx, db, scan, statement, arguments))
}

func execOn(ctx context.Context, db querier, statement string, arguments args) error {
	_, err := changeOn(ctx, db, statement, arguments)
	return err
}

// changeOn reports whether the statement changed any row.
func changeOn(ctx context.Context, db querier, statement string, arguments args) (bool, error) {
	tag, err := db.Exec(ctx, statement, arguments)
	return err == nil && tag.RowsAffected() > 0, stepFailed(statement, err)
}

func firstRow[T any](found []T, err error) (none T, _ error) {
	switch {
	case err != nil:
		return none, err
	case len(found) == 0:
		return none, ErrNotFound
	}
	return found[0], nil
}

func stepFailed(step string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", step, err)
}

func ignoreRow(pgx.CollectableRow) (struct{}, error) { return struct{}{}, nil }

// scanInto is for a row whose columns go to variables of their own.
func scanInto(targets ...any) pgx.RowToFunc[struct{}] {
	return func(row pgx.CollectableRow) (struct{}, error) { return struct{}{}, row.Scan(targets...) }
}
