package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const waitCancelledNote = "wait cancelled"

var errWaitCancelled = errors.New("a commit's wait for the synchronous standby was cancelled, so a failover may lose it")

// noteCancelledWait marks a connection whose commit's wait for a standby someone has cancelled.
// Postgres reports such a commit as done, with only a warning.
func noteCancelledWait(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == "SyncRepWaitForLSN" { // it has no code of its own, and its text may be in any language
		conn.CustomData()[waitCancelledNote] = true
	}
}

// onConnection lends use a connection of the pool. It turns a success into an unknown outcome if a wait of that
// connection was cancelled meanwhile, so every commit that someone is told of goes through here.
func onConnection(ctx context.Context, pool *pgxpool.Pool, use func(*pgxpool.Conn) error) error {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("get a connection: %w", err)
	}
	defer conn.Release()
	notes := conn.Conn().PgConn().CustomData()
	delete(notes, waitCancelledNote)
	if err := use(conn); err != nil || notes[waitCancelledNote] == nil {
		return err
	}
	return errWaitCancelled
}
