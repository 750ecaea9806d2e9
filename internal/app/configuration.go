package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/policy"
	"github.com/yesonce/yesonce/internal/secret"
	"github.com/yesonce/yesonce/internal/tool"
)

const (
	configSource = "config"

	eventConfigLoaded  action.EventType = "config_loaded"
	eventConfigRefused action.EventType = "config_refused"
)

// Configuration is a file that has passed every check.
type Configuration struct {
	File    *config.File
	Secrets *secret.Store
	Tools   []*tool.Entry
	Policy  *policy.Set
}

// Compile checks every section of a file, and lists all that is wrong with it. It has no effect.
func Compile(file *config.File) (*Configuration, error) {
	c := &Configuration{File: file, Secrets: secret.New(file)}
	var err error
	c.Tools, err = tool.Compile(file, c.Secrets)
	for _, f := range features {
		if f.check != nil {
			err = errors.Join(err, f.check(c))
		}
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Load reads and checks the file at path.
func Load(path string) (*Configuration, error) {
	file, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	return Compile(file)
}

func (a *App) gateSettings(c *Configuration) gate.Settings {
	a.watchPolicy(c.Policy)
	return gate.Settings{Lease: c.File.Lease, TwinWindow: c.File.TwinWindow, MaxOpen: c.File.MaxOpen, MaxApproved: c.File.MaxApproved, Policy: c.Policy}
}

// Reload reads the file again and puts it in force. A bad file leaves the old one in force, and says why.
func (a *App) Reload(ctx context.Context) error {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	const source = "configuration"
	c, err := a.reread()
	if err == nil {
		// On record first, so that nothing is decided or sent by a file that the log does not name.
		err = a.announce(ctx, c)
	}
	if err != nil {
		a.Health.Set(source, "The file was not reloaded, and the old one is still in force: "+err.Error())
		return errors.Join(err, a.Store.Record(ctx, action.NewEvent(action.ActorOperator, eventConfigRefused, nil)))
	}
	a.Health.Clear(source)
	a.configuration.Store(c)
	// Policies go first, so that a new tool never meets the old ones.
	a.Gate.Configure(a.gateSettings(c))
	if err := a.Tools.Set(configSource, c.Tools); err != nil {
		return err
	}
	for _, apply := range a.reloaders {
		apply(c)
	}
	return nil
}

func (a *App) reread() (*Configuration, error) {
	path := a.Configuration().File.Path
	if path == "" {
		return nil, errors.New("this process started without a configuration file; restart it with --config")
	}
	c, err := Load(path)
	if err != nil {
		return nil, err
	}
	return c, a.Tools.Fit(configSource, c.Tools)
}

// announce records which settings this process now runs each tool by.
func (a *App) announce(ctx context.Context, c *Configuration) error {
	settings := map[string]string{}
	for _, entry := range c.Tools {
		settings[entry.Tool().Name] = entry.Tool().Settings
	}
	event := action.NewEvent(action.ActorOperator, eventConfigLoaded, action.Data{"file_hash": c.File.Hash, "tools": settings})
	if err := errors.Join(a.Store.Record(ctx, event), a.Store.SetPublicURL(ctx, a.publicURLBy(c))); err != nil {
		return fmt.Errorf("cannot write to the database: %w", err)
	}
	return nil
}
