//go:build unix

package postgres

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
)

const watchdogName = "yesonce-postgres-guard"

// A watchdog is a copy of this program that sleeps until this process ends, then leaves the cluster in its place.
// It is why kill -9 leaves no Postgres behind. It branches off here so that every program that links this package has one,
// test binaries included.
func init() {
	if len(os.Args) != 3 || os.Args[0] != watchdogName {
		return
	}
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	_, _ = io.Copy(io.Discard, os.Stdin)
	h := dataDir{dir: os.Args[1], temporary: os.Args[2] == "true"}
	if h.leave(os.NewFile(firstInheritedFile, "postgres.users")) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func startWatchdog(h dataDir, usersFile *os.File) (stop func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if hasProc() {
		self = "/proc/self/exe" // still this program after its file is replaced or deleted
	}
	process := &exec.Cmd{
		Path:        self,
		Args:        []string{watchdogName, h.dir, strconv.FormatBool(h.temporary)},
		Env:         []string{},
		Dir:         "/",
		ExtraFiles:  []*os.File{usersFile},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	stdin, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() {
		_ = process.Process.Kill()
		_ = process.Wait()
		_ = stdin.Close()
	}, process.Start()
}
