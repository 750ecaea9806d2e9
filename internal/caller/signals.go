package caller

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// CatchSignals delivers the signals that would end this process, until release is called.
// A write to a closed pipe then fails, where it would have killed the process.
func CatchSignals() (signals <-chan os.Signal, release func()) {
	caught, brokenPipes := make(chan os.Signal, 4), make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(s) { // as under nohup; the command inherits that
			signal.Notify(caught, s)
		}
	}
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	return caught, func() {
		signal.Stop(caught)
		signal.Stop(brokenPipes)
	}
}

// UntilSignal returns a context that a signal ends. stop returns an error if one did; later signals stay in the channel.
func UntilSignal(parent context.Context, signals <-chan os.Signal) (ctx context.Context, stop func() error) {
	ctx, cancel := context.WithCancel(parent)
	outcome := make(chan error, 1)
	go func() {
		defer cancel()
		select {
		case s := <-signals:
			outcome <- fmt.Errorf("stopped by a signal (%s)", s)
		case <-ctx.Done():
			outcome <- nil
		}
	}()
	return ctx, func() error {
		cancel()
		return <-outcome
	}
}
