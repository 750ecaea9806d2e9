package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Write makes the change, and reports whether the file differed. After an error the file is as it was.
func (c Change) Write() (changed bool, err error) {
	path, mode := c.Path, fs.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // settings are often links into a repository of dot-files
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	stored, err := os.ReadFile(path) //nolint:gosec // the user's own settings
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	text, err := c.merged(stored)
	if err != nil {
		return false, fmt.Errorf("%s was left alone: %w", c.Path, err)
	}
	if bytes.Equal(text, stored) {
		return false, nil
	}
	return true, replace(path, text, mode)
}

// merged is UTF-8 without a byte-order mark, which is all that every host reads.
func (c Change) merged(stored []byte) ([]byte, error) {
	present, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), stored)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(present, 0) >= 0 {
		return nil, errors.New("it holds a NUL byte, as UTF-16 without a byte-order mark does; save it as UTF-8")
	}
	return c.Merge(present)
}

func replace(path string, text []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".yesonce-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temporary.Name()) }()
	_, err = temporary.Write(text)
	if err = cmp.Or(err, temporary.Chmod(mode), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}
