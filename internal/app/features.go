package app

import "context"

// feature is a part of the product that plugs into the core. Each has a file in this package, and registers itself.
type feature struct {
	// check compiles the feature's section of the file, and has no effect outside c.
	// It runs for `config check`, at the start, and before each reload. It may be nil.
	check func(c *Configuration) error
	// start wires the feature into a process that is not serving yet. It may be nil.
	start func(ctx context.Context, a *App) error
}

var features []feature

func register(f feature) { features = append(features, f) }

func (a *App) startFeatures(ctx context.Context) error {
	for _, f := range features {
		if f.start == nil {
			continue
		}
		if err := f.start(ctx, a); err != nil {
			return err
		}
	}
	return nil
}
