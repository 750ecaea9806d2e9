package executor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// process is a command that has started.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr *stream
	release        func()
}

func startProcess(cmd *exec.Cmd) (*process, error) {
	stdout, err := newStream()
	if err != nil {
		return nil, err
	}
	defer stdout.closeWriter()
	stderr, err := newStream()
	if err != nil {
		return nil, err
	}
	defer stderr.closeWriter()
	cmd.Stdout, cmd.Stderr = stdout.writer, stderr.writer
	cmd.WaitDelay = 100 * time.Millisecond // for a child that holds stdin open and does not read it
	release, err := startInGroup(cmd, stderr.writer)
	if err != nil {
		return nil, err
	}
	return &process{cmd: cmd, stdout: stdout, stderr: stderr, release: release}, nil
}

func startCause(ctx context.Context, err error) string {
	if ctx.Err() != nil || is[syscall.Errno](err) || errors.Is(err, exec.ErrNotFound) {
		return cause(ctx, err)
	}
	return "the system refused its arguments or environment"
}

func (p *process) wait(ctx context.Context) Outcome {
	_ = p.cmd.Wait() // ProcessState tells more: Wait also fails for what happens after the exit
	p.release()
	state := p.cmd.ProcessState
	exited := state != nil && state.Exited()
	output, errorOutput := p.stdout.finish(), p.stderr.finish()
	output.add(errorOutput)
	out := output.outcome(!exited)
	out.Stderr = int(min(errorOutput.total, int64(len(out.Output))))
	switch {
	case exited:
		code := state.ExitCode()
		out.ExitCode, out.Verdict = &code, Succeeded
		if code != 0 {
			out.Verdict, out.Detail = Failed, fmt.Sprintf("The command exited with status %d.", code)
		}
		return out
	case ctx.Err() != nil:
		out.Detail = fmt.Sprintf("The command was killed: %s.", cause(ctx, ctx.Err()))
	default:
		out.Detail = fmt.Sprintf("The command ended by %s.", state)
	}
	out.Cuts = append(out.Cuts, len(out.Data()))
	return out
}

// stream collects one of a process's outputs. The pipe's end says nothing about the process, since a child
// may hold it open for ever.
type stream struct {
	reader, writer *os.File
	collected      chan *capture
}

func newStream() (*stream, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s := &stream{reader: reader, writer: writer, collected: make(chan *capture, 1)}
	go s.collect()
	return s, nil
}

func (s *stream) closeWriter() { _ = s.writer.Close() }

func (s *stream) collect() {
	defer func() { _ = s.reader.Close() }()
	output := new(capture)
	if _, err := io.Copy(output, s.reader); errors.Is(err, os.ErrDeadlineExceeded) {
		_ = s.reader.SetReadDeadline(time.Time{})
		readWaiting(s.reader, output)
	}
	s.collected <- output
	// Closing the pipe now would kill a service that the command has left running, at its next write.
	_, _ = io.Copy(io.Discard, s.reader)
}

// finish returns all that was written before the process exited.
func (s *stream) finish() *capture {
	_ = s.reader.SetReadDeadline(time.Now()) // fails only if the pipe has ended already
	return <-s.collected
}
