// Package storetest gives each test a migrated database of its own, on a real Postgres.
package storetest

import (
	"context"
	"testing"

	"github.com/yesonce/yesonce/internal/postgres/pgtest"
	"github.com/yesonce/yesonce/internal/store"
)

// URL returns the address of a new, migrated database.
func URL(t testing.TB) string {
	t.Helper()
	return pgtest.Clone(t, "migrated", func(url string) error {
		st, err := store.Open(context.Background(), url)
		if err == nil {
			st.Close()
		}
		return err
	})
}

// New opens a store on a new database, and closes it when the test ends.
func New(t testing.TB) *store.Store {
	t.Helper()
	st, err := store.Open(t.Context(), URL(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(st.Close)
	return st
}
