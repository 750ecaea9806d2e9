//go:build unix

package hook

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/yesonce/yesonce/internal/caller/hosts"
)

func TestOldSessionsAreClearedOnlyFromTheUsersOwnFolder(t *testing.T) {
	t.Setenv("HOME", "")
	t.Setenv("XDG_CACHE_HOME", "")
	type folder struct {
		make    func(path string) error
		cleared bool
	}
	own := func(path string) error { return os.Mkdir(path, 0o700) }
	folders := map[string]folder{
		"the user's": {own, true},
		"a link":     {func(path string) error { return os.Symlink(t.TempDir(), path) }, false},
	}
	if os.Getuid() == 0 { // nobody else can give a folder away
		folders["another user's"] = folder{func(path string) error { return errors.Join(own(path), os.Chown(path, 1, 1)) }, false}
	}
	for name, f := range folders {
		t.Setenv("TMPDIR", t.TempDir())
		parent := filepath.Join(os.TempDir(), fmt.Sprintf("yesonce-sessions-%d", os.Getuid()))
		old, then := filepath.Join(parent, "old"), time.Now().Add(-2*maxSessionIdle)
		if err := errors.Join(f.make(parent), own(old), os.Chtimes(old, then, then)); err != nil {
			t.Fatal(err)
		}
		startSession(&hosts.Event{Session: "s"})
		if left, _ := os.ReadDir(parent); len(left) != 1 || (left[0].Name() != "old") != f.cleared {
			t.Errorf("%s holds %v", name, left)
		}
	}
}
