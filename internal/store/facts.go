package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// SetPublicURL notes where people reach the gate, for commands that print links.
func (s *Store) SetPublicURL(ctx context.Context, url string) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	_, err := s.pool.Exec(ctx, `INSERT INTO facts VALUES ('public_url', $1) ON CONFLICT (name) DO UPDATE SET value = $1`, url)
	return err
}

// PublicURL returns the address of the process that started last, or ErrNotFound.
func (s *Store) PublicURL(ctx context.Context) (string, error) {
	return one(ctx, s, pgx.RowTo[string], `SELECT value FROM facts WHERE name = 'public_url'`)
}

// ClaimForDemo marks the database as a demo's. It reports false if a real gate has served from it.
func (s *Store) ClaimForDemo(ctx context.Context) (bool, error) {
	return one(ctx, s, pgx.RowTo[bool], `
		WITH claimed AS (
			INSERT INTO facts SELECT 'demo', '' WHERE NOT EXISTS (SELECT FROM facts WHERE name = 'public_url')
			ON CONFLICT (name) DO NOTHING RETURNING name)
		SELECT EXISTS (SELECT FROM claimed) OR EXISTS (SELECT FROM facts WHERE name = 'demo')`)
}
