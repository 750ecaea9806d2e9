//go:build unix

package bintest

import "os/exec"

// Command prepares any program to run in the shell, in a process group of its own. The caller starts and ends it.
func (s *Shell) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.Dir, s.Env, processAttributes()
	return cmd
}
