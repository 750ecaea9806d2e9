package gate_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

var (
	agent      = apptest.Agent
	reviewer   = apptest.Reviewer
	admin      = apptest.Admin
	otherAgent = action.Principal{Name: "other-bot", Role: action.RoleAgent}
	second     = action.Principal{Name: "second", Role: action.RoleReviewer, Groups: []string{"finance"}}
)

const tools = `
tools:
  pay:
    http: {url: "TARGET/pay"}
  aimed:
    target: "account/{{args.account}}"
    http: {url: "TARGET/pay"}
  brief:
    expires: 300ms
    http: {url: "TARGET/pay"}
  previewed:
    target: "account/{{args.account}}"
    http: {url: "TARGET/pay"}
    preview: {http: {url: "TARGET/balance"}}
  broken:
    http: {url: "TARGET/broken"}
  own:
    target: "account/{{args.account}}"
    caller: {}
  hasty:
    timeout: 200ms
    caller: {}
  checked_own:
    caller: {}
    preview: {http: {url: "TARGET/balance"}}
`

// world is a gate and the target of its tools.
type world struct {
	*apptest.Gate
	target  *apptest.Target
	config  string
	balance atomic.Int64 // below zero, it cannot be read
}

func start(t *testing.T, settings string) *world {
	t.Helper()
	t.Parallel()
	w := new(world)
	w.target = apptest.NewTarget(t, func(out http.ResponseWriter, r *http.Request, _ int) {
		balance := w.balance.Load()
		if r.URL.Path == "/broken" || r.URL.Path == "/balance" && balance < 0 {
			out.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = fmt.Fprint(out, "balance ", balance)
	})
	w.config = settings + strings.ReplaceAll(tools, "TARGET", w.target.URL)
	w.Gate = apptest.Start(t, w.config)
	return w
}

// another starts a second process on the same database.
func (w *world) another(t *testing.T) *apptest.Gate {
	return apptest.StartWith(t, apptest.Options{Config: w.config, DatabaseURL: w.DatabaseURL})
}

func (w *world) effects() int { return len(w.target.Requests("/pay")) }

// ruleBy stands in for the configuration's policies, so that these tests state rulings directly.
type ruleBy func(action.Question) action.Ruling

func (f ruleBy) Judge(q action.Question) action.Ruling { return f(q) }

func rule(g *apptest.Gate, ruling action.Ruling) {
	settings := g.App.Gate.Settings()
	settings.Policy = ruleBy(func(action.Question) action.Ruling { return ruling })
	g.App.Gate.Configure(settings)
}

var allowAll = action.Ruling{Verdict: action.Allow, Name: "all"}

func together(n int, do func(i int)) {
	var all sync.WaitGroup
	ready := make(chan struct{})
	for i := range n {
		all.Go(func() {
			<-ready
			do(i)
		})
	}
	close(ready)
	all.Wait()
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func ok[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func refused(t *testing.T, code action.Code) func(*action.Action, error) {
	return func(_ *action.Action, err error) {
		t.Helper()
		if action.CodeOf(err) != code {
			t.Errorf("got %q (%v), want %s", action.CodeOf(err), err, code)
		}
	}
}

func events(t *testing.T, w *world, a *action.Action, want string) {
	t.Helper()
	equal(t, "the history", fmt.Sprint(w.EventTypes(a)), "["+want+"]")
}
