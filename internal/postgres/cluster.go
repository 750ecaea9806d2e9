//go:build unix

package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/yesonce/yesonce/internal/sleep"
)

const (
	watchInterval = 250 * time.Millisecond
	maxBackoff    = 15 * time.Second
)

// Cluster is one process's use of the private Postgres.
type Cluster struct {
	dataDir  dataDir
	log      *slog.Logger
	settings map[string]string

	usersFile    *os.File // holds our share of the users lock
	stopWatchdog func()
	socket       *socketPath
	unwatch      func()
	close        func() error
}

// Start joins the cluster in opts.Dir, creating and starting it as needed, and starts it again if it
// dies. The context bounds only the start: the cluster runs until its last user closes it or ends.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	c, err := Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() { c.watch(watching) })
	c.unwatch = func() { cancel(); watcher.Wait() }
	return c, nil
}

// Open is Start for a short command: it does not restart a cluster that dies.
func Open(ctx context.Context, opts Options) (*Cluster, error) {
	if opts.Dir == "" {
		return nil, errors.New("the private Postgres needs a data directory: pass --data-dir")
	}
	dir, err := filepath.Abs(opts.Dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, unusableDirectory(opts.Dir, err)
	}
	log := cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	c := &Cluster{dataDir: dataDir{dir: dir, temporary: opts.Temporary}, log: log, settings: opts.Settings, unwatch: func() {}}
	c.close = sync.OnceValue(c.leave)
	if err := c.join(ctx); err != nil {
		return nil, err
	}
	if err := c.EnsureRunning(ctx); err != nil {
		_ = c.Close() // the reason it did not start is the error that helps
		return nil, err
	}
	return c, nil
}

// URL is the connection string of the cluster's database, good until Close.
func (c *Cluster) URL() string { return c.URLOf(databaseName) }

// Close ends this process's use. If it was the last user, Postgres has stopped when Close returns.
func (c *Cluster) Close() error { return c.close() }

// Crash stops Postgres at once, with no checkpoint, so that its next start recovers from the log.
func (c *Cluster) Crash() error { return c.dataDir.stop(syscall.SIGQUIT) }

// join takes the shared lock on postgres.users. It holds postgres.lock meanwhile, so that it cannot join while the
// last user is stopping the server.
func (c *Cluster) join(ctx context.Context) error {
	startStopFile, err := acquire(ctx, c.dataDir.startStopLock(), syscall.LOCK_EX)
	if err != nil {
		return unusableDirectory(c.dataDir.dir, err)
	}
	defer release(startStopFile)
	if c.usersFile, err = acquire(ctx, c.dataDir.usersLock(), syscall.LOCK_SH); err != nil {
		return unusableDirectory(c.dataDir.dir, err)
	}
	if c.stopWatchdog, err = startWatchdog(c.dataDir, c.usersFile); err != nil {
		release(c.usersFile)
		return fmt.Errorf("cannot start the process that stops the private Postgres after a crash: %w", err)
	}
	return nil
}

func (c *Cluster) leave() error {
	c.unwatch()
	err := c.dataDir.leave(c.usersFile)
	c.stopWatchdog()
	if c.socket != nil {
		c.socket.close()
	}
	return err
}

func (c *Cluster) watch(ctx context.Context) {
	for pause := watchInterval; sleep.For(ctx, pause); {
		if c.dataDir.running() {
			pause = watchInterval
			continue
		}
		c.log.Warn("the private Postgres stopped; starting it again", "log", c.dataDir.logFile())
		if err := c.EnsureRunning(ctx); err != nil && ctx.Err() == nil {
			c.log.Error("the private Postgres is still down", "error", err)
			pause = min(2*pause, maxBackoff)
		}
	}
}

func unusableDirectory(dir string, err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("stopped waiting for another process that uses %s: %w", dir, err)
	}
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot use the data directory %s (%w): run as its owner, or choose another with --data-dir", dir, err)
}
