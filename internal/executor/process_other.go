//go:build !unix

package executor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// startInGroup refuses: without process groups, a timeout could not stop a command's children.
func startInGroup(*exec.Cmd, *os.File) (release func(), err error) {
	return nil, fmt.Errorf("commands need Linux or macOS: %w", errors.ErrUnsupported)
}

func readWaiting(*os.File, *capture) {}
