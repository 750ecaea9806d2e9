package sql

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/text/lazy"
)

// session is the connection of one send. None is reused, so no statement inherits another's settings or locks.
type session struct {
	conn    *pgconn.PgConn
	attempt *executor.Attempt
	started time.Time
}

var errDatabaseURL = errors.New("database_url is not a valid Postgres URL")

func connect(ctx context.Context, url string, attempt *executor.Attempt) (*session, error) {
	started := time.Now()
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return nil, errDatabaseURL // err would quote it
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "yesonce"
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	return &session{conn: conn, attempt: attempt, started: started}, nil
}

// close also rolls back whatever has not been committed.
func (s *session) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = s.conn.Close(ctx)
}

func (s *session) exec(ctx context.Context, sql string) error { return s.conn.Exec(ctx, sql).Close() }

// value returns the first value of a query's answer as text, or "" if it has no rows.
func (s *session) value(ctx context.Context, sql string, params ...string) (string, error) {
	values := make([][]byte, len(params))
	for i, param := range params {
		values[i] = []byte(param)
	}
	result := s.conn.ExecParams(ctx, sql, values, nil, nil, nil).Read()
	if result.Err != nil || len(result.Rows) == 0 {
		return "", result.Err
	}
	return string(result.Rows[0][0]), nil
}

// maxIdle is how long a frozen or cut-off sender keeps its transaction, and with it the marker's lock.
const maxIdle = 10 * time.Second

// begin opens a transaction. Its query also fixes the access mode: from then on, READ ONLY cannot be undone.
func (s *session) begin(ctx context.Context, mode string) error {
	return s.exec(ctx, fmt.Sprintf(`BEGIN %s;
		SET LOCAL standard_conforming_strings = on;
		SET LOCAL idle_in_transaction_session_timeout = %d;
		%s;
		SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`,
		mode, maxIdle.Milliseconds(), timeLimit(ctx)))
}

// timeLimit has the server give up shortly before we do, which turns a timeout into a known rollback.
// A wait for a lock ends sooner still, with an error of its own, since another try may find the lock free.
// It never loosens a limit that the database's own settings give.
func timeLimit(ctx context.Context) string {
	deadline, ok := ctx.Deadline()
	if !ok {
		return "SELECT"
	}
	const maxTimeout = 24 * 24 * time.Hour // the setting is 32 bits of milliseconds
	left := min(time.Until(deadline), maxTimeout)
	limit := max(left-min(left/5, 2*time.Second), time.Millisecond)
	return fmt.Sprintf(`SELECT set_config(name, ms::text, true)
		FROM (VALUES ('statement_timeout', %d), ('lock_timeout', %d)) AS limits (name, ms)
		WHERE current_setting(name)::interval NOT BETWEEN '1 ms' AND ms * interval '1 ms'`,
		limit.Milliseconds(), limit.Milliseconds()/2+1)
}

// hasMostOfItsTime reports whether less than half of the send's time has gone on connecting and waiting.
func (s *session) hasMostOfItsTime(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return !ok || time.Until(deadline) > time.Since(s.started)
}

// serverError returns the error with which the server refused a command and went on. After any other, the
// connection's state is unknown.
func serverError(err error) (*pgconn.PgError, bool) {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	return refused, ok && refused.SeverityUnlocalized == "ERROR"
}

// isTransient reports whether an error may be gone at the next try: a lost connection, a deadlock, a full disk.
func isTransient(err error) bool {
	if executor.Is[refusedWrite](err) {
		return false
	}
	refused, ok := serverError(err)
	return !ok || pgerrcode.IsTransactionRollback(refused.Code) || pgerrcode.IsInsufficientResources(refused.Code) ||
		refused.Code == pgerrcode.LockNotAvailable || refused.Code == pgerrcode.QueryCanceled
}

// refusedWrite is our own reason to roll back.
type refusedWrite string

func (r refusedWrite) Error() string { return string(r) }

func describe(ctx context.Context, err error, attempt *executor.Attempt) string {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		return fmt.Sprintf("%s (SQLSTATE %s)", attempt.Mask(refused.Message), refused.Code)
	}
	if executor.Is[refusedWrite](err) {
		return err.Error()
	}
	return executor.Cause(ctx, err)
}

var (
	urlHostAndName = lazy.Regexp(`^postgres(?:ql)?://(?:.*@)?([^?]*)`)
	loneVariable   = lazy.Regexp(`^\$\{\w+\}$`)
)

const unnamedDatabase = "as configured"

// databaseName shows which database is meant, without the credentials that its URL may spell out.
func databaseName(url string) string {
	if match := urlHostAndName().FindStringSubmatch(url); match != nil {
		return match[1]
	}
	if loneVariable().MatchString(url) {
		return url
	}
	return unnamedDatabase
}
