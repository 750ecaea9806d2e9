package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/disk"
	"github.com/yesonce/yesonce/internal/sleep"
)

const (
	// lockMark is what our locks hold, which tells one that a crash left behind from one of git's.
	lockMark = "held by yesonce\n"
	// gitLockTimeout is how long to wait for someone's git command, before the caller is told to come back later.
	gitLockTimeout = 2 * time.Second
	tryEvery       = 10 * time.Millisecond
)

// ErrBusy means that the repository cannot take a commit just now. Nothing was changed.
var ErrBusy = errors.New("the repository is busy")

// await calls try until it succeeds or fails, or ctx ends.
func await(ctx context.Context, obstacle string, try func() (bool, error)) error {
	for {
		if done, err := try(); done || err != nil {
			return err
		}
		if !sleep.For(ctx, tryEvery) {
			return fmt.Errorf("%w: %s", ErrBusy, obstacle)
		}
	}
}

// lockRepository keeps our other processes and goroutines out until the file is closed. The kernel closes it if we die.
func (s location) lockRepository(ctx context.Context) (*os.File, error) {
	if err := os.MkdirAll(s.own(""), 0o777); err != nil {
		return nil, err
	}
	turn, err := os.OpenFile(s.own("turn"), os.O_CREATE|os.O_RDWR, 0o666)
	if err != nil {
		return nil, err
	}
	if err := await(ctx, "another commit is under way", func() (bool, error) { return tryLock(turn) }); err != nil {
		_ = turn.Close()
		return nil, err
	}
	return turn, nil
}

// lock keeps git from writing a file, the way git itself does: by making file.lock. The caller holds the repository lock.
func (s location) lock(ctx context.Context, file string) error {
	name := file + ".lock"
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if err := appendTo(s.own("held"), name+"\n"); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, gitLockTimeout)
	defer cancel()
	err := await(ctx, filepath.Base(name)+" exists; if no git command is running, remove it", func() (bool, error) {
		err := s.createMarked(name)
		if errors.Is(err, fs.ErrExist) {
			return false, nil
		}
		return err == nil, err
	})
	afterStep("lock")
	return err
}

// createMarked links a file that already holds the mark, so that no crash can leave a lock without it.
func (s location) createMarked(name string) error {
	if text, _ := os.ReadFile(s.own("mark")); string(text) != lockMark {
		if err := s.replace(s.own("mark"), []byte(lockMark)); err != nil {
			return err
		}
	}
	err := os.Link(s.own("mark"), name)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// Some file systems have no hard links.
	return writeSynced(name, os.O_EXCL, []byte(lockMark))
}

// unlock removes every lock of ours, this process's or a dead one's. The caller holds the repository lock.
func (s location) unlock() error {
	held, err := os.ReadFile(s.own("held"))
	if err != nil {
		return ignoreMissing(err)
	}
	for line := range strings.Lines(string(held)) {
		name := strings.TrimSuffix(line, "\n")
		if text, _ := os.ReadFile(name); string(text) == lockMark {
			if err := os.Remove(name); err != nil {
				return err
			}
			afterStep("unlock")
		}
	}
	return os.Remove(s.own("held"))
}

// replace gives one of the repository's files new content, all or nothing. The caller holds the repository lock.
func (s location) replace(name string, data []byte) error {
	if err := writeSynced(s.own("next"), os.O_TRUNC, data); err != nil {
		return err
	}
	return s.putInPlace(name)
}

func (s location) putInPlace(name string) error {
	afterStep("write aside")
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if err := os.Rename(s.own("next"), name); err != nil {
		return err
	}
	_ = disk.Flush(filepath.Dir(name)) // not every file system can
	afterStep("replace " + filepath.Base(name))
	return nil
}

func writeSynced(name string, flag int, data []byte) error {
	file, err := os.OpenFile(name, os.O_CREATE|os.O_WRONLY|flag, 0o666)
	if err != nil {
		return err
	}
	return fill(file, data)
}

func fill(file *os.File, data []byte) error {
	_, err := file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

func appendTo(name, text string) error { return writeSynced(name, os.O_APPEND, []byte(text)) }
