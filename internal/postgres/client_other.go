//go:build !unix

package postgres

import (
	"context"
	"os/exec"
)

// Look refuses: this system has no private Postgres.
func Look(string) (exists, running bool, err error) { return false, false, errUnsupported }

// Client refuses: this system has no private Postgres.
func (*Cluster) Client(context.Context, string, ...string) (*exec.Cmd, error) {
	return nil, errUnsupported
}
