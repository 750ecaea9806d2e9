package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/migrations"
)

// migrateUp applies what is missing in one transaction. The library's own Postgres driver would leave a
// dirty version behind after kill -9, and its session lock does not hold behind a transaction pooler.
func migrateUp(ctx context.Context, conn *pgx.Conn) error {
	source, err := iofs.New(migrations.Files, ".")
	if err != nil {
		return err
	}
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `
			SET LOCAL idle_in_transaction_session_timeout = '30s';
			SELECT pg_advisory_xact_lock(hashtext('yesonce migrations'), 0);
			CREATE TABLE IF NOT EXISTS yesonce_migrations (version bigint PRIMARY KEY)`); err != nil {
			return err
		}
		migrator, err := migrate.NewWithInstance("embedded", source, "postgres", &txDriver{ctx: ctx, tx: tx})
		if err != nil {
			return err
		}
		if err := migrator.Up(); !errors.Is(err, migrate.ErrNoChange) {
			return err
		}
		return nil
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("the database was migrated by a newer yesonce; run that version or a later one")
	case err != nil:
		return fmt.Errorf("cannot migrate the database, so it is unchanged (yesonce needs a database or schema of its own): %w", err)
	}
	return nil
}

// txDriver lets golang-migrate work inside a transaction that already holds the lock.
type txDriver struct {
	ctx context.Context
	tx  pgx.Tx
}

func (d *txDriver) Run(migration io.Reader) error {
	sql, err := io.ReadAll(migration)
	if err != nil {
		return err
	}
	_, err = d.tx.Exec(d.ctx, string(sql))
	return err
}

func (d *txDriver) SetVersion(version int, dirty bool) error {
	if dirty {
		return nil
	}
	_, err := d.tx.Exec(d.ctx, `INSERT INTO yesonce_migrations VALUES ($1)`, version)
	return err
}

func (d *txDriver) Version() (version int, dirty bool, err error) {
	err = d.tx.QueryRow(d.ctx, `SELECT coalesce(max(version), $1) FROM yesonce_migrations`, database.NilVersion).Scan(&version)
	return version, false, err
}

func (d *txDriver) Open(string) (database.Driver, error) { return nil, errors.ErrUnsupported }
func (d *txDriver) Drop() error                          { return errors.ErrUnsupported }
func (d *txDriver) Lock() error                          { return nil }
func (d *txDriver) Unlock() error                        { return nil }
func (d *txDriver) Close() error                         { return nil }
