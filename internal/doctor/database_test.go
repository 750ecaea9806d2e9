//go:build unix

package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/postgres/pgtest"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// wantFinding looks for a finding of the check with this status, whose detail or fix holds words.
func wantFinding(t *testing.T, findings []Finding, status Status, check, words string) {
	t.Helper()
	for _, f := range findings {
		if f.Check == check && f.Status == status && strings.Contains(f.Detail+" "+f.Fix, words) {
			return
		}
	}
	t.Errorf("want %s %s with %q in %+v", status, check, words, findings)
}

func runSQL(t *testing.T, url, sql string) (rows int64) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	tag, err := conn.Exec(t.Context(), sql)
	if err != nil {
		t.Fatal(err)
	}
	return tag.RowsAffected()
}

func TestADurableServerPassesAndIsLeftUntouched(t *testing.T) {
	t.Parallel()
	server := pgtest.StartServer(t, nil)
	findings := Database(server.URL, "")(t.Context())
	for _, f := range findings {
		if f.Status != OK {
			t.Errorf("%+v", f)
		}
	}
	wantFinding(t, findings, OK, "schema", "none yet")
	if tables := runSQL(t, server.URL, `SELECT FROM pg_tables WHERE schemaname = 'public'`); tables > 0 {
		t.Errorf("the check made %d tables", tables)
	}

	runSQL(t, server.URL, `CREATE ROLE guest LOGIN`)
	wantFinding(t, Database(strings.Replace(server.URL, "yesonce@", "guest@", 1), "")(t.Context()), Fail, "schema", "may not create tables")
	wantFinding(t, Database(server.StartStandby(nil).URL, "")(t.Context()), Fail, "database", "is a standby")
}

func TestSettingsThatCanLoseASendAreNamed(t *testing.T) {
	t.Parallel()
	// The shared test cluster trades durability for speed.
	findings := Database(storetest.URL(t)+"-c%20synchronous_commit%3Doff", "")(t.Context())
	wantFinding(t, findings, Fail, "fsync", "Set fsync = on")
	wantFinding(t, findings, Warn, "full_page_writes", "off")
	wantFinding(t, findings, Warn, "autovacuum", "off")
	wantFinding(t, findings, Warn, "synchronous_commit", "ALTER ROLE")
	wantFinding(t, findings, OK, "schema", "current")
	if !Failed(findings) {
		t.Error("a server without fsync passes")
	}
}

func TestAPauseAndANewerSchemaAreReported(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	wantFinding(t, Database(url, "")(t.Context()), OK, "dispatch", "not paused")
	runSQL(t, url, `INSERT INTO pauses (agent, paused_by) VALUES ('', 'ana')`)
	wantFinding(t, Database(url, "")(t.Context()), Warn, "dispatch", "Resume it")
	runSQL(t, url, `INSERT INTO yesonce_migrations VALUES (9999)`)
	wantFinding(t, Database(url, "")(t.Context()), Fail, "schema", "newer yesonce")
}

func TestReplicationIsJudgedByWhatAFailoverCouldLose(t *testing.T) {
	for _, c := range []struct {
		required    string
		connected   int
		synchronous *int
		status      Status
		words       string
	}{
		{"", 0, new(0), OK, "none"},
		{"", 1, new(0), Warn, "asynchronous"},
		{"*", 0, new(0), Fail, "none is connected"},
		{"*", 1, nil, Warn, "pg_read_all_stats"},
		{"*", 2, new(1), Warn, "only 1 of 2"},
		{"*", 1, new(1), OK, "1 synchronous"},
	} {
		found := store.Inspection{Settings: map[string]string{"synchronous_standby_names": c.required}, Standbys: c.connected, Synchronous: c.synchronous}
		wantFinding(t, []Finding{standbys(found)}, c.status, "standbys", c.words)
	}
	local := store.Inspection{Settings: map[string]string{"synchronous_standby_names": "*", "synchronous_commit": "local"}}
	wantFinding(t, []Finding{synchronousCommit(local)}, Warn, "synchronous_commit", "do not wait for the standby")
}

func TestADatabaseThatCannotBeReachedFailsWithoutShowingThePassword(t *testing.T) {
	t.Parallel()
	for url, words := range map[string]string{
		"postgres://yesonce:hunter2@/yesonce?host=" + t.TempDir(): "cannot reach the database",
		"postgres://yesonce:hunter2@127.0.0.1:port/yesonce":       "cannot be read",
	} {
		findings := Database(url, "")(t.Context())
		wantFinding(t, findings, Fail, "database", words)
		if strings.Contains(findings[0].Detail, "hunter2") {
			t.Errorf("%+v", findings)
		}
	}
}

func TestAMissingPrivatePostgresIsNotMade(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	wantFinding(t, Database("", dir)(t.Context()), Warn, "database", "no private Postgres")
	if _, err := os.Stat(dir); err == nil {
		t.Error("the check made the data directory")
	}
}
