//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// releasedMigrations make the schema of the last release.
const releasedMigrations = "../../migrations/000[1-4]_*.up.sql"

// upgrade times the first start on a large database of the last release. The gate's log shows each step.
func (b *bench) upgrade(ctx context.Context, o options) error {
	s, err := b.start(ctx, yesonce)
	if err != nil {
		return err
	}
	_, err = b.lifecycles(ctx, s, times(1))
	s.stop()
	if err != nil {
		return err
	}
	if err := fillLastRelease(ctx, s.databaseURL, o.history); err != nil {
		return err
	}

	// The first data directory remembers a history that is gone.
	dataDir, err := os.MkdirTemp(b.dir, "data")
	if err != nil {
		return err
	}
	began := time.Now()
	if s.process, err = startProcess(exec.CommandContext(ctx, s.cmd.Path, append(s.cmd.Args[1:], "--data-dir", dataDir)...)); err != nil {
		return err
	}
	defer s.stop()
	// The gate takes the connection at once, and answers when it has migrated.
	var answer string
	err = eventually(ctx, "start after the upgrade", func() (err error) {
		answer, err = s.callOnce(ctx, "GET", "/v1/happened?target=ch_old1x", s.asAgent, "")
		return err
	})
	if err != nil {
		return err
	}
	if !strings.Contains(answer, `"happened":"maybe"`) {
		return fmt.Errorf("an earlier action is not found by its arguments: %s", answer)
	}
	fmt.Printf("| upgrade | seconds to the first answer | peak MiB |\n|---|--:|--:|\n| %d ended actions | %.1f | %.0f |\n\n",
		o.history, time.Since(began).Seconds(), s.peakMiB())
	return nil
}

// fillLastRelease replaces the tables with those of the last release, which then hold n copies of the action that was there.
func fillLastRelease(ctx context.Context, url string, n int) error {
	statements := []string{`ALTER SCHEMA public RENAME TO model`, `CREATE SCHEMA public`}
	paths, _ := filepath.Glob(releasedMigrations)
	for _, path := range paths {
		sql, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		statements = append(statements, string(sql))
	}
	statements = append(statements, copyStatements("model", n)...)
	return execSQL(ctx, url, append(statements,
		`INSERT INTO event_log SELECT row_number() OVER (ORDER BY id) - 1, id FROM events`,
		`INSERT INTO members (name, folded, role) SELECT name, folded, role FROM model.members`,
		`INSERT INTO credentials SELECT hash, id, kind, name, parent, created_by, created_at, expires_at FROM model.credentials`,
		`CREATE TABLE yesonce_migrations (version bigint PRIMARY KEY)`,
		fmt.Sprintf(`INSERT INTO yesonce_migrations VALUES (%d)`, len(paths)),
		`DROP SCHEMA model CASCADE`, `VACUUM ANALYZE`, `CHECKPOINT`)...)
}
