// Package disk owns how the gate's own files come to outlast a loss of power.
package disk

import (
	"errors"
	"os"
	"runtime"
)

// Flush waits until a file, or the entries of a directory, are on the disk. Windows cannot flush what is opened for reading.
func Flush(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
