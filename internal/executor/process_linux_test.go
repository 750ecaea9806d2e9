package executor

import (
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

func TestWatcherFindsACommandWhoseIDItWasNeverTold(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	watcher, release := startWatcher(writer)
	defer release()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "sleep 60 & echo >&2; wait")
	cmd.Stderr, cmd.SysProcAttr = writer, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_ = writer.Close()
	must(reader.Read(make([]byte, 1)))
	_ = watcher.(io.Closer).Close() // as the gate's death does
	readToEnd(t, reader)
	if err := cmd.Wait(); err == nil {
		t.Error("the command was not killed")
	}
}
