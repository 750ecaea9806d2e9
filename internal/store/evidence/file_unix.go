//go:build unix

package evidence

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// fileIdentity is a file's inode and the time of its making, since a freed inode is used again.
// It leaves out the device, whose number may change at a reboot.
func fileIdentity(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return "", errors.ErrUnsupported
	}
	return fmt.Sprintf("%d.%d", stat.Ino, madeAt(path, info).UnixNano()), nil
}
