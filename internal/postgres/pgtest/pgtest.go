//go:build unix

// Package pgtest gives tests a real Postgres: databases in one quick cluster for each test binary,
// and durable servers of their own to crash. Nothing outlives the test binary, however it ends.
//
// YESONCE_POSTGRES_BIN chooses the directory of Postgres's programs, and so the version under test.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/yesonce/yesonce/internal/postgres"
)

var (
	started   atomic.Pointer[postgres.Cluster]
	databases atomic.Int64
	templates sync.Map // name -> func() (database string, err error)
)

var shared = sync.OnceValues(func() (*postgres.Cluster, error) {
	dir, err := os.MkdirTemp("", "pgtest-")
	if err != nil {
		return nil, err
	}
	cluster, err := postgres.Open(context.Background(), postgres.Options{Dir: dir, Temporary: true, Settings: map[string]string{
		"fsync":            "off",
		"full_page_writes": "off",
		"autovacuum":       "off",
		"jit":              "off",
		"max_connections":  "400",
		"shared_buffers":   "32MB",
	}})
	started.Store(cluster)
	return cluster, err
})

// Main runs the tests, then removes the shared cluster: os.Exit(pgtest.Main(m)).
func Main(m *testing.M) int {
	code := m.Run()
	if cluster := started.Load(); cluster != nil {
		if err := cluster.Close(); err != nil {
			fmt.Fprintln(os.Stderr, "pgtest:", err)
			return 1
		}
	}
	return code
}

// Empty returns the URL of a new, empty database, which is dropped after the test.
func Empty(t testing.TB) string {
	t.Helper()
	return copyOf(t, "template0")
}

// Clone returns the URL of a new copy of the named template, which is dropped after the test.
// The first call with a name fills the template by calling prepare.
func Clone(t testing.TB, name string, prepare func(url string) error) string {
	t.Helper()
	fill, _ := templates.LoadOrStore(name, sync.OnceValues(func() (string, error) {
		database, url, err := create("template0")
		if err != nil {
			return "", err
		}
		if err := prepare(url); err != nil {
			return "", err
		}
		// Postgres copies no database that has a session.
		return database, execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '" + database + "'")
	}))
	template, err := fill.(func() (string, error))()
	if err != nil {
		t.Fatalf("preparing the template %s: %v", name, err)
	}
	return copyOf(t, template)
}

func copyOf(t testing.TB, template string) string {
	t.Helper()
	database, url, err := create(template)
	if err != nil {
		t.Fatalf("creating a test database: %v", err)
	}
	t.Cleanup(func() {
		if err := execute("DROP DATABASE IF EXISTS " + database + " WITH (FORCE)"); err != nil {
			t.Errorf("dropping the test database: %v", err)
		}
	})
	return url
}

func create(template string) (database, url string, err error) {
	cluster, err := shared()
	if err != nil {
		return "", "", err
	}
	database = fmt.Sprintf("test_%d", databases.Add(1))
	return database, cluster.URLOf(database), execute("CREATE DATABASE " + database + " TEMPLATE " + template)
}

func execute(sql string) error { return started.Load().Execute(context.Background(), "yesonce", sql) }
