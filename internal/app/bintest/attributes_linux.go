package bintest

import "syscall"

// processAttributes also has the kernel kill the command if the test binary dies first.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
