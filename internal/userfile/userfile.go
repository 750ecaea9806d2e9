// Package userfile changes files that belong to the user, such as a host's settings or AGENTS.md.
package userfile

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Write creates a file, or replaces it whole or not at all. It keeps the file's mode, and a link stays a link.
func Write(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return atomic.WriteFile(target, bytes.NewReader(content))
	}
	return os.WriteFile(path, content, 0o666)
}

// PrivateDir makes a directory that only the user can open, and that git ignores: a home may itself be a repository of settings.
func PrivateDir(dir string) error {
	return cmp.Or(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700), //nolint:gosec // it is a directory
		os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600))
}

// Same reports whether two paths lead to one file that exists.
func Same(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
