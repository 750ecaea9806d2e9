package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/app"
	"github.com/yesonce/yesonce/internal/app/gcpace"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/postgres"
)

const defaultListen = "127.0.0.1:8080"

type serveFlags struct {
	*databaseFlags
	listen, publicURL, logLevel, logFormat string
}

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gate",
		Long: "Run the gate: the API, the inbox and the workers. With no database URL it runs a private Postgres in the data directory.\n" +
			"SIGTERM or Ctrl-C lets running writes finish. SIGHUP reloads the configuration and the TLS certificate.",
		Example: "  yesonce serve --demo\n  yesonce serve --config yesonce.yaml --database-url postgres://yesonce@db/yesonce",
		Args:    cobra.NoArgs,
	}
	f := &serveFlags{databaseFlags: addDatabaseFlags(cmd)}
	cmd.Flags().Lookup("demo").Usage = "add demo tools and actions, and print a sign-in link; keeps its data apart unless --data-dir is given"
	cmd.Flags().StringVar(&f.listen, "listen", "", "the address to listen on (default $YESONCE_LISTEN, or "+defaultListen+")")
	cmd.Flags().StringVar(&f.publicURL, "public-url", "", "the address that links start with (default $YESONCE_PUBLIC_URL, or the one listened on)")
	cmd.Flags().StringVar(&f.logLevel, "log-level", "", "debug, which logs every request, info, warn or error (default $YESONCE_LOG_LEVEL, or info)")
	cmd.Flags().StringVar(&f.logFormat, "log-format", "", "text or json (default $YESONCE_LOG_FORMAT, or text)")
	completeFlag(cmd, "log-level", "debug", "info", "warn", "error")
	completeFlag(cmd, "log-format", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop) // a second signal ends the process at once
		// A signal during the start cuts some step short, which is no fault to report.
		if err := serve(ctx, cmd, f); ctx.Err() == nil {
			return err
		}
		return nil
	}
	return cmd
}

func serve(ctx context.Context, cmd *cobra.Command, f *serveFlags) error {
	gcpace.Start()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)

	if err := f.resolve(); err != nil {
		return err
	}
	log, err := f.newLog(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer log.flush()
	options, err := f.options(ctx, log.Logger)
	if err != nil {
		return err
	}
	defer func() { _ = options.Listener.Close() }()
	st, closeDatabase, err := f.openWith(ctx, postgres.Start, options.Log, options.Log)
	if err != nil {
		return err
	}
	defer closeDatabase()
	options.Store, options.PrivateDatabase = st, f.private

	gate, err := app.New(ctx, options)
	if err != nil {
		return err
	}
	gate.OnReload(log.reload)
	gate.Go(func(ctx context.Context) { reloadOn(ctx, hangUps, gate) })
	greeted := greet(ctx, cmd.OutOrStdout(), gate)
	if greeted != nil {
		stop()
	}
	return cmp.Or(gate.Serve(ctx), greeted)
}

// options settles all that can fail quickly, before Postgres starts.
func (f *serveFlags) options(ctx context.Context, log *slog.Logger) (options app.Options, err error) {
	options = app.Options{Demo: f.demo, DataDir: f.dataDir, Log: log}
	if options.Configuration, err = app.Compile(f.file); err != nil {
		return options, err
	}
	if options.PublicURL = strings.TrimRight(cmp.Or(f.publicURL, os.Getenv("YESONCE_PUBLIC_URL")), "/"); options.PublicURL != "" {
		if err := config.CheckPublicURL(options.PublicURL); err != nil {
			return options, fmt.Errorf("public URL: %w", err)
		}
	}
	options.Listener, err = listen(ctx, cmp.Or(f.listen, os.Getenv("YESONCE_LISTEN"), f.file.Listen, defaultListen))
	return options, err
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("the address %s is already in use; stop what is listening on that port, or choose another with --listen", address)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("cannot listen on %s (%w); give --listen a host and port, such as %s", address, failure.Err, defaultListen)
	}
	return listener, err
}

func reloadOn(ctx context.Context, hangUps <-chan os.Signal, gate *app.App) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangUps:
		}
		if err := gate.Reload(ctx); err != nil {
			gate.Log.Error("the configuration was not reloaded, and the old one is still in force", "error", err)
		} else {
			gate.Log.Info("reloaded the configuration")
		}
	}
}
