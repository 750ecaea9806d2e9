// Package gittest runs the real git, as a person at the library would, and as the witness of what the gate did.
package gittest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Dir is a directory in which git runs.
type Dir struct {
	Path string
	t    testing.TB
}

// At returns a directory, which need not exist yet.
func At(t testing.TB, path ...string) Dir { return Dir{filepath.Join(path...), t} }

// Init makes a repository, passing options to `git init`.
func Init(t testing.TB, options ...string) Dir {
	t.Helper()
	d := At(t, t.TempDir())
	d.Git(append([]string{"init", "-q"}, options...)...)
	return d
}

// Clone clones the repository.
func (d Dir) Clone() Dir {
	d.t.Helper()
	clone := At(d.t, d.t.TempDir())
	clone.Git("clone", "-q", d.Path, ".")
	return clone
}

// Try runs git with no settings from the machine, and returns all that it printed.
func (d Dir) Try(args ...string) (string, error) {
	cmd := exec.CommandContext(d.t.Context(), "git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = d.Path, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true")
	output, err := cmd.CombinedOutput()
	return strings.TrimRight(string(output), "\n"), err
}

// Git is Try for a command that must succeed.
func (d Dir) Git(args ...string) string {
	d.t.Helper()
	output, err := d.Try(args...)
	if err != nil {
		d.t.Fatalf("git %q: %v\n%s", args, err, output)
	}
	return output
}

// Want fails the test unless git prints this.
func (d Dir) Want(want string, args ...string) {
	d.t.Helper()
	if got := d.Git(args...); got != want {
		d.t.Errorf("git %q printed\n%s\nwant\n%s", args, got, want)
	}
}

// Write saves a file.
func (d Dir) Write(name, text string) {
	d.t.Helper()
	name = filepath.Join(d.Path, name)
	_ = os.MkdirAll(filepath.Dir(name), 0o755)
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		d.t.Fatal(err)
	}
}

// Read returns a file, or "" if there is none.
func (d Dir) Read(name string) string {
	text, _ := os.ReadFile(filepath.Join(d.Path, name))
	return string(text)
}

// Commit saves a file and commits it alone.
func (d Dir) Commit(name, text string) {
	d.t.Helper()
	d.Write(name, text)
	d.Git("add", name)
	d.Git("commit", "-q", "-m", "Edit "+name, "--", name)
}

// WantSound fails the test unless the status is this, `git fsck` is content, and no lock is left.
func (d Dir) WantSound(status string) {
	d.t.Helper()
	d.Want(status, "status", "--porcelain", "--untracked-files=all")
	d.Git("fsck", "--strict", "--no-dangling")
	_ = filepath.WalkDir(d.Path, func(name string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(name, ".lock") {
			d.t.Errorf("%s was left behind", name)
		}
		return nil
	})
}
