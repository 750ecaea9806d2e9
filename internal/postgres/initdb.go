//go:build unix

package postgres

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/yesonce/yesonce/internal/disk"
)

// version is the major version that made the cluster, or 0 if there is no cluster yet.
func (h dataDir) version() (int, error) {
	text, err := os.ReadFile(filepath.Join(h.data(), "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		if entries, _ := os.ReadDir(h.data()); len(entries) == 0 {
			return 0, nil
		}
	} else if err != nil {
		return 0, unusableDirectory(h.dir, err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || major <= 0 {
		return 0, fmt.Errorf("%s holds files but no readable PG_VERSION: restore it from a backup, or move it away to start afresh", h.data())
	}
	return major, nil
}

// create makes the cluster under another name and renames it when whole, so the only thing ever
// deleted is a draft that no server has run on.
func (h dataDir) create(bin string, startStopFile *os.File) error {
	draft := h.data() + ".new"
	defer func() { _ = os.RemoveAll(draft) }()
	// Sorting by bytes survives upgrades of the C library; UTF-8 character types let searches ignore any letter's case.
	err := h.initdb(bin, draft, startStopFile, "--lc-ctype="+utf8Locale())
	if err != nil && strings.Contains(err.Error(), "invalid locale") {
		err = h.initdb(bin, draft, startStopFile)
	}
	if err != nil {
		return err
	}
	// Unlike os.Rename, this replaces an empty directory.
	if err := syscall.Rename(draft, h.data()); err != nil {
		return unusableDirectory(h.dir, err)
	}
	return disk.Flush(h.dir)
}

func (h dataDir) initdb(bin, draft string, startStopFile *os.File, args ...string) error {
	as := accountFor(h.data())
	if err := errors.Join(os.RemoveAll(draft), os.Mkdir(draft, 0o700)); err != nil {
		return unusableDirectory(h.dir, err)
	}
	if err := chownCluster(draft, as); err != nil {
		return unusableDirectory(h.dir, err)
	}
	data, err := os.Open(draft)
	if err != nil {
		return unusableDirectory(h.dir, err)
	}
	defer func() { _ = data.Close() }()
	args = append(args, "--username="+userName, "--auth=trust", "--encoding=UTF8", "--locale=C", "--data-checksums", "--no-instructions")
	if h.temporary {
		args = append(args, "--no-sync")
	}
	cmd := command(filepath.Join(bin, "initdb"), data, as, args...)
	// If we are killed, initdb holds postgres.lock until it ends, so the next start does not work under it.
	cmd.ExtraFiles = append(cmd.ExtraFiles, startStopFile)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot create the private Postgres in %s: %s", h.dir, explain(cmd, err, string(output)))
	}
	return nil
}

func utf8Locale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}
