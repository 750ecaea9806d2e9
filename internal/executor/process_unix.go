//go:build unix

package executor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// watchScript reads a process group's id, then kills that group if its input ends with no second line. Input ends
// when the gate dies, however it dies. If that happens before the gate has told the id, Linux still shows which
// process writes to the command's pipe, which is our descriptor 3.
const watchScript = `if read -r group; then read -r _ || kill -s KILL -- "-$group"; exit; fi
for p in /proc/[0-9]*; do [ "$p/fd/2" -ef /proc/$$/fd/3 ] && kill -s KILL -- "-${p#/proc/}"; done`

// startInGroup starts cmd in a process group of its own, which is killed when cmd's context ends, or when the gate
// dies before release is called. Otherwise a write could go on while a person is asked whether it happened.
func startInGroup(cmd *exec.Cmd, stderr *os.File) (release func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	watcher, release := startWatcher(stderr)
	if err := cmd.Start(); err != nil {
		release()
		return nil, err
	}
	_, _ = fmt.Fprintln(watcher, cmd.Process.Pid)
	return release, nil
}

// startWatcher returns the watcher's input. On a system with no shell, commands run unwatched.
func startWatcher(stderr *os.File) (_ io.Writer, release func()) {
	watcher := exec.CommandContext(context.Background(), "/bin/sh", "-c", watchScript)
	watcher.Env, watcher.ExtraFiles = []string{}, []*os.File{stderr}
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of a signal to the gate's group
	input, err := watcher.StdinPipe()
	if err != nil || watcher.Start() != nil {
		return io.Discard, func() {}
	}
	return input, func() {
		_, _ = io.WriteString(input, "\n\n")
		_ = watcher.Wait()
	}
}

// readWaiting copies what a pipe holds right now, without waiting for more.
func readWaiting(pipe *os.File, to *capture) {
	const largestPipe = 1 << 20 // so that a child which keeps writing cannot keep us here
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	buffer := make([]byte, 64<<10)
	_ = raw.Read(func(fd uintptr) bool {
		for limit := to.total + largestPipe; to.total < limit; {
			n, err := syscall.Read(int(fd), buffer)
			if n > 0 {
				_, _ = to.Write(buffer[:n])
			} else if !errors.Is(err, syscall.EINTR) {
				break
			}
		}
		return true
	})
}
