package app

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/yesonce/yesonce/internal/rules"
)

// Rules returns the rule library. A feature may keep this method, and call it once the process serves.
func (a *App) Rules() *rules.Library { return a.library.(*rules.Library) }

func init() { register(feature{start: startRules}) }

func startRules(_ context.Context, a *App) error {
	section := a.Configuration().File.Rules
	a.library = rules.New(rules.Options{Dir: cmp.Or(section.Dir, filepath.Join(a.DataDir, "rules")), Layout: section.Layout})
	return nil
}
