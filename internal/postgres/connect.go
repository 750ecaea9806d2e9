//go:build unix

package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/yesonce/yesonce/internal/sleep"
)

const (
	userName     = "yesonce"
	databaseName = "yesonce"
	defaultPort  = "5432" // only part of the socket's name, unless a setting opens TCP
	// maxSocketDirBytes leaves room for "/.s.PGSQL.65535" in the 104 bytes of a socket address on macOS.
	maxSocketDirBytes = 88
)

// socketPath is a name for the cluster's directory that fits a socket address and a connection string.
type socketPath struct {
	dir   string
	close func()
}

func newSocketPath(data string) (*socketPath, error) {
	// In a connection string a comma separates hosts.
	if len(data) <= maxSocketDirBytes && !strings.Contains(data, ",") {
		return &socketPath{dir: data, close: func() {}}, nil
	}
	if hasProc() {
		dir, err := os.Open(data)
		if err != nil {
			return nil, err
		}
		return &socketPath{dir: fmt.Sprintf("/proc/self/fd/%d", dir.Fd()), close: func() { _ = dir.Close() }}, nil
	}
	return linkedSocketPath(data)
}

func linkedSocketPath(data string) (*socketPath, error) {
	private, err := os.MkdirTemp("/tmp", "yesonce-") // $TMPDIR itself may be too long
	if err != nil {
		return nil, err
	}
	link := filepath.Join(private, "postgres")
	return &socketPath{dir: link, close: func() { _ = os.RemoveAll(private) }}, os.Symlink(data, link)
}

// URLOf is the connection string of one of the cluster's databases.
// It spells out defaults, which PG* variables meant for another database would otherwise replace.
func (c *Cluster) URLOf(database string) string {
	host := strings.ReplaceAll(url.QueryEscape(c.socket.dir), "+", "%20")
	port := cmp.Or(c.settings["port"], defaultPort)
	return fmt.Sprintf("postgres://%s@/%s?host=%s&port=%s&sslmode=disable&options=", userName, database, host, port)
}

func (c *Cluster) waitUntilReady(ctx context.Context) (err error) {
	if c.socket == nil {
		if c.socket, err = newSocketPath(c.dataDir.data()); err != nil {
			return unusableDirectory(c.dataDir.dir, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for pause := pollInterval; ; pause = min(pause+pollInterval, time.Second) {
		err := c.Execute(ctx, databaseName, "")
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == pgerrcode.InvalidCatalogName {
			err = c.Execute(ctx, "postgres", "CREATE DATABASE "+databaseName)
		}
		switch _, malformed := errors.AsType[*pgconn.ParseConfigError](err); {
		case err == nil:
			return nil
		case malformed:
			return fmt.Errorf("cannot connect to the private Postgres; check the PG* variables in the environment: %w", err)
		case !c.dataDir.running():
			return errStopped
		case !sleep.For(ctx, pause):
			return fmt.Errorf("the private Postgres is not taking connections (see %s): %w", c.dataDir.logFile(), ctx.Err())
		}
	}
}

// Execute runs sql in a database, on a connection of its own.
func (c *Cluster) Execute(ctx context.Context, database, sql string) error {
	conn, err := pgconn.Connect(ctx, c.URLOf(database))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	return conn.Exec(ctx, sql).Close()
}
