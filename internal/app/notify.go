package app

import (
	"context"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/notifier"
)

func init() { register(feature{check: checkNotify, start: startNotify}) }

// Channels returns the entries of notify.
func (c *Configuration) Channels() ([]*notifier.Channel, error) {
	return notifier.Compile(c.File, c.Secrets)
}

func checkNotify(c *Configuration) error {
	_, err := c.Channels()
	return err
}

func startNotify(ctx context.Context, a *App) error {
	n := notifier.New(notifier.Options{Store: a.Store, Gate: a.Gate, Auth: a.Auth, Health: a.Health, PublicURL: a.PublicURL, Log: a.Log, Go: a.Go})
	use := func(ctx context.Context, c *Configuration) error {
		channels, err := c.Channels()
		if err != nil {
			return err
		}
		return n.Use(ctx, channels, c.File.Lease)
	}
	if err := use(ctx, a.Configuration()); err != nil {
		return fmt.Errorf("cannot start notifications: %w", err)
	}
	a.OnReload(func(c *Configuration) {
		if err := use(a.background, c); err != nil {
			a.Log.Warn("a new channel of notify starts once the database is back", "error", err)
		}
	})
	a.Echo.POST(notifier.SlackPath, echo.WrapHandler(http.HandlerFunc(n.ServeSlack)))
	a.Go(n.Run)
	return nil
}
