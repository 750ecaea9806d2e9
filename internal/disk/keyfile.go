package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// CreateKeyFile makes a file that only its owner can read. It appears whole or not at all. A file that is there already stays,
// so processes that race all read the same key afterwards.
func CreateKeyFile(path, text string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	_ = Flush(dir) // not every file system can
	return nil
}
