// Package postgres owns the private Postgres: finding its programs, creating its files in the data
// directory, and keeping it running for as long as any process uses it.
//
// Processes agree through three file locks, which the kernel releases however a process ends:
//
//   - postgres.lock is held while a process joins, leaves, starts or stops the cluster;
//   - postgres.users is held, shared, by every process that uses it;
//   - the cluster's directory is held by the server's own processes, which inherit the lock.
package postgres

import "log/slog"

// Options says where the cluster lives and how it runs.
type Options struct {
	// Dir is the data directory. The cluster lives in its postgres subdirectory.
	Dir string
	// Log receives restarts and downloads. Nil discards them.
	Log *slog.Logger
	// Settings override the server's settings whenever this process starts it.
	Settings map[string]string
	// Temporary removes Dir once the cluster has stopped, even if this process is killed.
	Temporary bool
}

const (
	// BinVariable names the environment variable that chooses the directory of Postgres's programs.
	BinVariable = "YESONCE_POSTGRES_BIN"
	// MirrorVariable names the environment variable that gives another address for the pinned downloads.
	MirrorVariable = "YESONCE_POSTGRES_MIRROR"
)
