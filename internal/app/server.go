package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
)

const (
	readinessPatience = 5 * time.Second
	// requestPatience is how long a stop waits for requests. Running writes get as long as their own timeouts.
	requestPatience = 10 * time.Second
)

func (a *App) newEcho() *echo.Echo {
	e := echo.New()
	e.HideBanner, e.HidePort = true, true
	e.IPExtractor = echo.ExtractIPDirect()
	e.Use(middleware.RecoverWithConfig(middleware.RecoverConfig{
		DisableStackAll: true,
		LogErrorFunc: func(_ echo.Context, err error, stack []byte) error {
			a.Log.Error("a request panicked", "error", err, "stack", string(stack))
			return err
		},
	}))
	probes := []string{http.MethodGet, http.MethodHead}
	e.Match(probes, "/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.Match(probes, "/readyz", a.ready)
	return e
}

func (a *App) ready(c echo.Context) error {
	select {
	case <-a.Gate.Closing():
		return c.String(http.StatusServiceUnavailable, "stopping\n")
	default:
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), readinessPatience)
	defer cancel()
	if err := a.Store.Ping(ctx); err != nil {
		return c.String(http.StatusServiceUnavailable, "the database does not answer\n")
	}
	for _, wait := range a.readiness {
		wait(ctx)
	}
	return c.String(http.StatusOK, "ready\n")
}

// LocalURL returns the address at which this machine reaches the process.
func (a *App) LocalURL() string {
	host, port, _ := net.SplitHostPort(a.options.Listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// Serve answers requests and runs approved actions until ctx ends. It then lets running writes finish.
func (a *App) Serve(ctx context.Context) error {
	defer a.stopTasks()
	server := &http.Server{
		Handler:           a.Echo,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(a.Log.Handler(), slog.LevelDebug),
	}
	ctx, stop := context.WithCancel(ctx)
	var parts sync.WaitGroup
	parts.Go(func() { a.worker.Run(ctx) })
	parts.Go(func() {
		<-ctx.Done()
		a.Gate.Close()
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestPatience)
		defer cancel()
		if server.Shutdown(patience) != nil {
			_ = server.Close()
		}
	})
	err := server.Serve(a.options.Listener)
	stop()
	parts.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
