package notifier_test

import (
	"context"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/postgres/pgtest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "10") // these tests mostly wait for timers
	os.Exit(pgtest.Main(m))
}

// tools are run by their callers, so that a test can move an action without a target.
const tools = `
lease: 1s
tools:
  refund:
    summary: "Refund {{args.cents}} cents on {{args.charge}}"
    input: {type: object, properties: {pin: {type: string, writeOnly: true}}}
    caller: {}
  brief: {caller: {}, expires: 8h}
  silent: {caller: {}, timeout: 1ms}
`

const refund = `{"charge": "ch_1", "cents": 4200}`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect opens the gate's database until the test ends.
func connect(t testing.TB, g *apptest.Gate) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), g.DatabaseURL)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantNoText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func problems(g *apptest.Gate) string {
	var all strings.Builder
	for _, p := range g.App.Health.List() {
		all.WriteString(p.Source + ": " + p.Text + "\n")
	}
	return all.String()
}

func awaitProblem(t testing.TB, g *apptest.Gate, part string) {
	t.Helper()
	apptest.Eventually(t, "admins are told: "+part, func() bool { return strings.Contains(problems(g), part) })
}

func awaitNoProblem(t testing.TB, g *apptest.Gate) {
	t.Helper()
	apptest.Eventually(t, "no problem is shown", func() bool { return problems(g) == "" })
}

func probe(t testing.TB, g *apptest.Gate) error {
	t.Helper()
	channels, err := g.App.Configuration().Channels()
	must(t, err)
	return channels[0].Probe(t.Context())
}

func cancel(t testing.TB, g *apptest.Gate, a *action.Action) {
	t.Helper()
	_, err := g.App.Gate.Cancel(t.Context(), apptest.Agent, a.ID)
	must(t, err)
}
