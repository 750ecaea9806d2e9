//go:build unix

package pgtest_test

import (
	"context"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func query(t *testing.T, url, sql string) (n int) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	if err := conn.QueryRow(t.Context(), sql).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

func TestClonesStartAlikeAndStayApart(t *testing.T) {
	prepare := func(url string) error {
		conn, err := pgx.Connect(context.Background(), url) // left open, as a careless prepare would
		if err == nil {
			_, err = conn.Exec(context.Background(), "CREATE TABLE counter AS SELECT 1 AS n")
		}
		return err
	}
	for range 2 {
		if n := query(t, pgtest.Clone(t, "counter", prepare), "UPDATE counter SET n = n + 1 RETURNING n"); n != 2 {
			t.Errorf("counter = %d, want 2", n)
		}
	}
	if n := query(t, pgtest.Empty(t), "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"); n != 0 {
		t.Errorf("an empty database has %d tables", n)
	}
}

func TestServerKeepsCommitsThroughACrashAndFeedsAStandby(t *testing.T) {
	server := pgtest.StartServer(t, map[string]string{"max_connections": "17"})
	if n := query(t, server.URL, "SELECT current_setting('max_connections')::int"); n != 17 {
		t.Errorf("max_connections = %d, want the 17 that was set", n)
	}
	const saved = "SELECT count(*) FROM pg_largeobject_metadata"
	query(t, server.URL, "SELECT lo_create(0)::int")

	server.Crash()
	if _, err := pgx.Connect(t.Context(), server.URL); err == nil {
		t.Fatal("a crashed server took a connection")
	}
	server.Restart()
	if n := query(t, server.URL, saved); n != 1 {
		t.Errorf("%d rows after the crash, want 1", n)
	}

	standby := server.StartStandby(nil)
	if n := query(t, standby.URL, saved+" WHERE pg_is_in_recovery()"); n != 1 {
		t.Errorf("%d rows on the standby, want 1", n)
	}
}
