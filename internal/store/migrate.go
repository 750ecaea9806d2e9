package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"sync"
	"time"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/sleep"
	"github.com/yesonce/yesonce/migrations"
)

const (
	progressInterval = 5 * time.Second
	// termsMigration needs makeEarlierTerms to have run.
	termsMigration = 6
)

// migrateUp applies what is missing in one transaction. The library's own Postgres driver would leave a
// dirty version behind after kill -9, and its session lock does not hold behind a transaction pooler.
func migrateUp(ctx context.Context, conn *pgx.Conn, log *slog.Logger) error {
	err := pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		d := &txDriver{ctx: ctx, tx: tx, log: log}
		if err := d.begin(); err != nil {
			return err
		}
		return d.applyMissing()
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("the database was migrated by a newer yesonce; run that version or a later one")
	case err != nil:
		return fmt.Errorf("cannot migrate the database, so it is unchanged (yesonce needs a database or schema of its own): %w", err)
	}
	return nil
}

// txDriver lets golang-migrate work inside one transaction, and logs its steps.
type txDriver struct {
	ctx  context.Context
	tx   pgx.Tx
	log  *slog.Logger
	from int // the version that the database had; 0 if it was empty
	next int // the version that Run leads to
}

// begin waits for any other process that migrates, and reads the version.
func (d *txDriver) begin() (err error) {
	defer logWhileWaiting(d.log, "waiting for another process to upgrade the database")()
	for _, statement := range []string{"tune_migration", "lock_migrations", "create_migrations_table"} {
		if err := execOn(d.ctx, d.tx, statement, args{}); err != nil {
			return err
		}
	}
	d.from, err = oneOn(d.ctx, d.tx, pgx.RowTo[int], "read_schema_version", args{})
	return err
}

func (d *txDriver) applyMissing() error {
	if d.from == 0 {
		d.log = slog.New(slog.DiscardHandler) // setting up an empty database takes a moment
	}
	source, err := iofs.New(migrations.Files, ".")
	if err != nil {
		return err
	}
	migrator, err := migrate.NewWithInstance("embedded", source, "postgres", d)
	if err != nil {
		return err
	}
	switch err := migrator.Up(); {
	case errors.Is(err, migrate.ErrNoChange):
		return nil
	case err != nil || d.from == 0:
		return err
	}
	return d.step("update the statistics", func() error { return execOn(d.ctx, d.tx, "analyze_migrated", args{}) })
}

func (d *txDriver) Run(migration io.Reader) error {
	sql, err := io.ReadAll(migration)
	if err != nil {
		return err
	}
	if d.next == termsMigration {
		if err := d.step("read the arguments of earlier actions", func() error { return makeEarlierTerms(d.ctx, d.tx) }); err != nil {
			return err
		}
	}
	return d.step(fmt.Sprintf("migration %d of %d", d.next, knownSchema()), func() error {
		_, err := d.tx.Exec(d.ctx, string(sql))
		return err
	})
}

func (d *txDriver) step(name string, run func() error) error {
	log, began := d.log.With("step", name), time.Now()
	log.Info("upgrading the database: a step begins")
	stopLogging := logWhileWaiting(log, "upgrading the database: still working")
	err := run()
	stopLogging()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	log.Info("upgrading the database: a step is done", "took", time.Since(began).Round(time.Millisecond).String())
	return nil
}

// logWhileWaiting logs a message every few seconds, until stop is called.
func logWhileWaiting(log *slog.Logger, message string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var logging sync.WaitGroup
	logging.Go(func() {
		for began := time.Now(); sleep.For(ctx, progressInterval); {
			log.Info(message, "elapsed", time.Since(began).Round(time.Second).String())
		}
	})
	return func() {
		cancel()
		logging.Wait()
	}
}

// SetVersion is called with dirty before each Run, and without after it.
func (d *txDriver) SetVersion(version int, dirty bool) error {
	if d.next = version; dirty {
		return nil
	}
	return execOn(d.ctx, d.tx, "record_schema_version", args{"version": version})
}

func (d *txDriver) Version() (version int, dirty bool, err error) {
	return cmp.Or(d.from, database.NilVersion), false, nil
}

func (d *txDriver) Open(string) (database.Driver, error) { return nil, errors.ErrUnsupported }
func (d *txDriver) Drop() error                          { return errors.ErrUnsupported }
func (d *txDriver) Lock() error                          { return nil }
func (d *txDriver) Unlock() error                        { return nil }
func (d *txDriver) Close() error                         { return nil }
