package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/postgres"
	"github.com/yesonce/yesonce/internal/secret"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/store/evidence"
)

// databaseFlags are the settings of every command that opens the database.
// Each comes from its flag, then its YESONCE_ variable, then the file.
type databaseFlags struct {
	configPath, databaseURL, dataDir string
	demo                             bool

	cmd         *cobra.Command
	file        *config.File
	recordedURL string
	private     bool // the database that was opened lives in the data directory
}

func addDatabaseFlags(cmd *cobra.Command) *databaseFlags {
	f := &databaseFlags{cmd: cmd}
	flags := cmd.Flags()
	flags.StringVar(&f.configPath, "config", "", "the configuration file (default $YESONCE_CONFIG, or "+config.DefaultName+" if there is one)")
	flags.StringVar(&f.databaseURL, "database-url", "", "your own Postgres (default $YESONCE_DATABASE_URL, or a private one in the data directory)")
	flags.StringVar(&f.dataDir, "data-dir", "", "where the gate keeps its files (default $YESONCE_DATA_DIR, or ~/.local/share/yesonce)")
	flags.BoolVar(&f.demo, "demo", false, "use the demo's data directory")
	return f
}

// onDatabase gives cmd the database flags, runs it with what open makes of the database, and prints its answer.
func onDatabase[T any](
	cmd *cobra.Command, open func(*databaseFlags, func(T) error) error, run func(ctx context.Context, opened T, args []string) (string, error),
) *cobra.Command {
	database := addDatabaseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return open(database, func(opened T) error {
			answer, err := run(cmd.Context(), opened, args)
			return printLine(cmd, answer, err)
		})
	}
	return cmd
}

// resolve reads the file, and fills in what the flags left open.
func (f *databaseFlags) resolve() error {
	if f.file != nil {
		return nil
	}
	file := config.Default()
	f.configPath = cmp.Or(f.configPath, os.Getenv("YESONCE_CONFIG"))
	if _, err := os.Stat(config.DefaultName); f.configPath == "" && !f.demo && err == nil {
		f.configPath = config.DefaultName
	}
	var err error
	if f.configPath != "" {
		if file, err = config.Load(f.configPath); err != nil {
			return err
		}
	}
	f.databaseURL = cmp.Or(f.databaseURL, os.Getenv("YESONCE_DATABASE_URL"))
	f.dataDir = cmp.Or(f.dataDir, os.Getenv("YESONCE_DATA_DIR"))
	// The file says where real data is, which the demo stays out of.
	if !f.demo {
		f.dataDir = cmp.Or(f.dataDir, file.DataDir)
	}
	if f.dataDir == "" {
		if f.dataDir, err = defaultDataDir(f.demo); err != nil {
			return err
		}
	}
	if f.dataDir, err = filepath.Abs(f.dataDir); err != nil {
		return err
	}
	f.file = file
	return nil
}

func defaultDataDir(demo bool) (string, error) {
	name := "yesonce"
	if demo {
		name = "yesonce-demo"
	}
	if base := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, name), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", errors.New("there is no home directory to keep data in; pass --data-dir")
	}
	return filepath.Join(home, ".local", "share", name), nil
}

// ownDatabase returns the URL of the operator's own Postgres, or "" for the private one.
func (f *databaseFlags) ownDatabase(ctx context.Context) (string, error) {
	if err := f.resolve(); err != nil {
		return "", err
	}
	if f.databaseURL != "" || f.demo {
		return f.databaseURL, nil
	}
	url, err := secret.New(f.file).Expand(ctx, f.file.DatabaseURL)
	if err != nil {
		return "", fmt.Errorf("database_url: %w", err)
	}
	return url, nil
}

// withStore opens the database for a short command. It works whether or not serve is running.
func (f *databaseFlags) withStore(use func(*store.Store) error) error {
	ctx := f.cmd.Context()
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	st, closeDatabase, err := f.openWith(ctx, postgres.Open, log, slog.New(slog.NewTextHandler(os.Stderr, nil)))
	if err != nil {
		return err
	}
	defer closeDatabase()
	err = use(st)
	if err := st.RememberCommand(context.WithoutCancel(ctx), evidence.Open(f.dataDir, f.private)); err != nil {
		log.Warn("cannot note this change in the data directory", "error", err)
	}
	return err
}

// withUsedStore is withStore for a command whose success on the wrong, empty database would pass for success on the real one.
func (f *databaseFlags) withUsedStore(use func(*store.Store) error) error {
	return f.withStore(func(st *store.Store) error {
		if size, err := st.LogSize(f.cmd.Context()); err != nil || size == 0 {
			return cmp.Or(err, errors.New("this database has never been used, so it is not the gate's; check --database-url and --data-dir"))
		}
		return use(st)
	})
}

func (f *databaseFlags) openWith(
	ctx context.Context, startPrivate func(context.Context, postgres.Options) (*postgres.Cluster, error), log, progress *slog.Logger,
) (*store.Store, func(), error) {
	url, err := f.ownDatabase(ctx)
	if err != nil {
		return nil, nil, err
	}
	stopPrivate := func() {}
	if f.private = url == ""; f.private {
		cluster, err := startPrivate(ctx, postgres.Options{Dir: f.dataDir, Log: log})
		if err != nil {
			return nil, nil, err
		}
		url, stopPrivate = cluster.URL(), func() {
			if err := cluster.Close(); err != nil {
				log.Warn("cannot stop the private Postgres", "error", err)
			}
		}
	}
	st, err := store.OpenWithProgress(ctx, url, progress)
	if err != nil {
		stopPrivate()
		return nil, nil, err
	}
	f.recordedURL, _ = st.PublicURL(ctx) // none until serve has run
	return st, func() {
		st.Close()
		stopPrivate()
	}, nil
}

// publicURL returns the address that links start with. Call it once the database is open.
func (f *databaseFlags) publicURL() string {
	return strings.TrimRight(cmp.Or(os.Getenv("YESONCE_PUBLIC_URL"), f.recordedURL, f.file.PublicURL, os.Getenv("YESONCE_URL"), defaultGateURL), "/")
}
