// Package store owns all SQL. A change to an action commits with its events in one round trip,
// so no lock is ever held while a process thinks, and a frozen process cannot stall the others.
package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/yesonce/yesonce/internal/action"
)

const (
	defaultConnections = 16
	connectTimeout     = 5 * time.Second
	// queryTimeout bounds a statement on a stalled connection, which would otherwise hang for minutes.
	queryTimeout = 15 * time.Second
)

// ErrNotFound says that there is no such row.
var ErrNotFound = errors.New("not found")

// Store is a connection pool to a migrated database.
type Store struct {
	pool    *pgxpool.Pool
	clock   clock
	writes  *pipeline
	history *historyWatch
	wrote   chan struct{}
	pooled  bool // a connection pooler stands in between
}

func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's own message may quote the password.
		return nil, errors.New("the database URL cannot be read; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	return config, nil
}

// Open connects to the database and migrates it.
func Open(ctx context.Context, url string) (*Store, error) {
	return OpenWithProgress(ctx, url, slog.New(slog.DiscardHandler))
}

// OpenWithProgress is Open, and logs the steps of an upgrade.
func OpenWithProgress(ctx context.Context, url string, log *slog.Logger) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	config.PingTimeout = connectTimeout
	history := new(historyWatch)
	config.ConnConfig.OnNotice = noteCancelledWait
	config.AfterConnect = history.checkConnection
	pooled, err := prepare(ctx, config.ConnConfig, log)
	switch {
	case err != nil:
		return nil, err
	case !pooled:
		config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
			if err := tuneSession(ctx, conn); err != nil {
				return err
			}
			return history.checkConnection(ctx, conn)
		}
	case config.ConnConfig.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement:
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // a pooler may not keep prepared statements
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	forCommits := config.Copy()
	forCommits.MinConns, forCommits.MaxConns = 0, ownConnections
	writer, err := pgxpool.NewWithConfig(ctx, forCommits)
	if err != nil {
		pool.Close()
		return nil, err
	}
	history.pool = pool
	s := &Store{pool: pool, history: history, writes: newPipeline(writer, pool, history), wrote: make(chan struct{}, 1), pooled: pooled}
	if err := s.Ping(ctx); err != nil {
		s.Close()
		return nil, unreachable(config.ConnConfig, err)
	}
	return s, nil
}

func tuneSession(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	return execOn(ctx, conn, "tune_session", args{})
}

// prepare migrates the database, and finds out whether a connection pooler stands in between.
func prepare(ctx context.Context, config *pgx.ConnConfig, log *slog.Logger) (pooled bool, err error) {
	first := config.Copy()
	first.DefaultQueryExecMode = pgx.QueryExecModeExec
	conn, err := pgx.ConnectConfig(ctx, first)
	if err != nil {
		return false, unreachable(config, err)
	}
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()

	var backend int64
	var commit string
	if err := conn.QueryRow(ctx, "read_session", args{}).Scan(&backend, &commit); err != nil {
		return false, unreachable(config, err)
	}
	// A pooler makes up the process id that it greets us with.
	pooled = backend != int64(conn.PgConn().PID())
	if pooled && commit == "off" {
		return true, errors.New("synchronous_commit is off, so a crash could lose the record of a send, and a pooler keeps the gate from " +
			"turning it on; run ALTER ROLE CURRENT_USER SET synchronous_commit = on, then restart the pooler")
	}
	return pooled, migrateUp(ctx, conn, log)
}

func unreachable(config *pgx.ConnConfig, err error) error {
	cause := "no answer in time"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		cause = refusal.Message
	} else if failure, ok := errors.AsType[*net.OpError](err); ok {
		cause = failure.Err.Error()
	} else if !pgconn.Timeout(err) {
		cause = strings.Join(strings.Fields(err.Error()), " ")
	}
	address := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	return fmt.Errorf("cannot reach the database at %s (%s); check that Postgres is running and that the database URL is right", address, cause)
}

// Close waits for the writes under way, and disconnects.
func (s *Store) Close() {
	_ = s.FlushDelivered(context.Background())
	s.writes.close()
	s.pool.Close()
}

// Ping checks that the database answers, and sets our clock by its own.
func (s *Store) Ping(ctx context.Context) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	asked := time.Now()
	var now time.Time
	if err := s.pool.QueryRow(ctx, "read_clock", args{}).Scan(&now); err != nil {
		return err
	}
	s.clock.observe(now, asked, time.Now())
	return nil
}

// Now returns the database's time, without asking it.
func (s *Store) Now() time.Time { return s.clock.now() }

// Wrote signals, without queueing, that this process has committed events.
func (s *Store) Wrote() <-chan struct{} { return s.wrote }

// MayPass reports whether err could go away by itself, as when the database restarts. A broken constraint cannot.
func MayPass(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		const badData, brokenConstraint, badStatement, tooLarge = "22", "23", "42", "54"
		return !slices.Contains([]string{badData, brokenConstraint, badStatement, tooLarge}, refusal.Code[:2])
	}
	return !errors.Is(err, ErrNotFound) && !errors.Is(err, action.ErrIllegalMove) && !errors.Is(err, errClosed)
}
