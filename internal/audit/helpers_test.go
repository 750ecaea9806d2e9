package audit_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/audit"
	"github.com/yesonce/yesonce/internal/postgres/pgtest"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// must returns value, and panics on an error, which fails the test with its stack.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

// ledger is a database with no serving process.
type ledger struct {
	*audit.Log
	t        testing.TB
	url, dir string
	store    *store.Store
}

func newLedger(t testing.TB) *ledger { return openLedger(t, storetest.URL(t), t.TempDir(), nil) }

func openLedger(t testing.TB, url, dir string, variables map[string]string) *ledger {
	st := must(store.Open(t.Context(), url))
	t.Cleanup(st.Close)
	log := audit.New(st, must(audit.NewKeyring(dir, func(name string) string { return variables[name] })))
	log.BeImpatient()
	return &ledger{Log: log, t: t, url: url, dir: dir, store: st}
}

// reopen is the same ledger in a new process.
func (l *ledger) reopen() *ledger { return openLedger(l.t, l.url, l.dir, nil) }

func (l *ledger) record(count int, actor string) {
	l.t.Helper()
	events := make([]action.Event, count)
	for i := range events {
		events[i] = action.NewEvent(actor, "noted", action.Data{"n": i, "text": "<ünï\x00\"code\">\u2028"})
	}
	if err := l.store.Record(l.t.Context(), events...); err != nil {
		l.t.Fatal(err)
	}
}

func (l *ledger) seal() audit.Seal { return must(l.Checkpoint(l.t.Context())) }

func (l *ledger) export() string {
	l.t.Helper()
	var out bytes.Buffer
	if err := l.Export(l.t.Context(), &out); err != nil {
		l.t.Fatal(err)
	}
	return out.String()
}

func (l *ledger) verifyDatabase() (audit.Report, error) {
	return l.VerifyDatabase(l.t.Context(), audit.Trust{}, func(int64, int64) {})
}

// tamper runs SQL as someone who owns the database and has turned its triggers off.
func (l *ledger) tamper(format string, args ...any) {
	l.t.Helper()
	conn := must(pgx.Connect(l.t.Context(), l.url))
	defer conn.Close(l.t.Context())
	must(conn.Exec(l.t.Context(), "SET session_replication_role = replica; "+fmt.Sprintf(format, args...)))
}

func verify(text string, keys ...string) (audit.Report, error) {
	return audit.Verify(strings.NewReader(text), audit.Trust{Keys: keys})
}

func verifySince(text, since string, keys ...string) (audit.Report, error) {
	return audit.Verify(strings.NewReader(text), audit.Trust{Keys: keys, Since: since})
}
