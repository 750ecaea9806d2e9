//go:build unix

// Package callertest gives tests a gate, a reviewer, and a shell whose environment holds an agent's token.
package callertest

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/app/bintest"
	"github.com/yesonce/yesonce/internal/exactjson"
)

// Desk is an agent's shell, and the person who reviews what comes from it.
type Desk struct {
	*bintest.Shell
	Gate     *apptest.Gate
	Reviewer *api.Client
	// Token is the agent's.
	Token string

	t testing.TB
}

// New starts a gate with this configuration.
func New(t testing.TB, config string) *Desk {
	t.Helper()
	g := apptest.Start(t, config)
	d := &Desk{Shell: bintest.NewShell(t), Gate: g, Reviewer: g.Client("reviewer", action.RoleReviewer), Token: g.Token("bot", action.RoleAgent), t: t}
	d.Env = append(d.Env, "YESONCE_URL="+g.URL, "YESONCE_TOKEN="+d.Token)
	return d
}

// Actions lists those in these states, or all, newest first.
func (d *Desk) Actions(states ...api.State) []api.Action {
	d.t.Helper()
	page, err := d.Reviewer.List(d.t.Context(), api.Filter{States: states})
	d.Must(err)
	return page.Actions
}

// Newest waits until an action is in this state, and returns the newest such.
func (d *Desk) Newest(state api.State) *api.Action {
	d.t.Helper()
	var found []api.Action
	bintest.Eventually(d.t, "an action is "+string(state), func() bool {
		found = d.Actions(state)
		return len(found) > 0
	})
	a, err := d.Reviewer.Get(d.t.Context(), found[0].ID)
	d.Must(err)
	return a
}

// Accept waits for a pending action, accepts it, and returns it as it was shown.
func (d *Desk) Accept() *api.Action {
	d.t.Helper()
	a := d.Newest(api.Pending)
	_, err := d.Reviewer.Accept(d.t.Context(), a.ID, a.Digest, "")
	d.Must(err)
	return a
}

// AcceptAll accepts whatever becomes pending, until the test ends.
func (d *Desk) AcceptAll() {
	d.Review(func(ctx context.Context, a *api.Action) error {
		_, err := d.Reviewer.Accept(ctx, a.ID, a.Digest, "")
		return err
	})
}

// Review gives every pending action to decide, until stop is called or the test ends.
func (d *Desk) Review(decide func(context.Context, *api.Action) error) (stop func()) {
	ctx, cancel := context.WithCancel(d.t.Context())
	var reviewing sync.WaitGroup
	stop = func() {
		cancel()
		reviewing.Wait()
	}
	d.t.Cleanup(stop)
	reviewing.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			page, err := d.Reviewer.List(ctx, api.Filter{States: []api.State{api.Pending}})
			if err == nil && len(page.Actions) > 0 {
				err = decide(ctx, &page.Actions[0])
			}
			if err != nil && ctx.Err() == nil {
				d.t.Error(err)
				return
			}
		}
	})
	return stop
}

// Reject waits for a pending action, and rejects it.
func (d *Desk) Reject(reason string) {
	d.t.Helper()
	_, err := d.Reviewer.Reject(d.t.Context(), d.Newest(api.Pending).ID, reason, false)
	d.Must(err)
}

// Edit waits for a pending action, and sets these of its arguments.
func (d *Desk) Edit(changes map[string]any) {
	d.t.Helper()
	a := d.Newest(api.Pending)
	decoded, err := exactjson.Decode(a.Args)
	d.Must(err)
	args := decoded.(map[string]any)
	maps.Copy(args, changes)
	edited, err := json.Marshal(args)
	d.Must(err)
	_, err = d.Reviewer.Edit(d.t.Context(), a.ID, a.Digest, edited)
	d.Must(err)
}

// Read returns the text of a file in the shell's directory, or "" if there is none.
func (d *Desk) Read(name string) string {
	d.t.Helper()
	text, err := os.ReadFile(filepath.Join(d.Dir, name))
	if !errors.Is(err, fs.ErrNotExist) {
		d.Must(err)
	}
	return string(text)
}

// Must ends the test after an error.
func (d *Desk) Must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}
