// Package migrations holds the database schema, as SQL files for golang-migrate.
// A released file is never edited: a change is a new file. There are no down migrations, since they would lose records.
package migrations

import "embed"

// Files holds every migration.
//
//go:embed *.sql
var Files embed.FS
