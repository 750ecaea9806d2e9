package upstream

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/executor/command"
	"github.com/yesonce/yesonce/internal/supervisor"
)

const (
	// maxMessageBytes bounds the memory that one line or one HTTP answer can take.
	maxMessageBytes = 64 << 20
	// exitTimeout is how long a server has to end by itself once its input has closed.
	exitTimeout    = time.Second
	maxStderrBytes = 8 << 10
)

var errTooLong = fmt.Errorf("it sent a message of more than %d MiB", maxMessageBytes>>20)

// child is a server that the gate has started. Unlike the SDK's transport it passes over lines that are not
// messages, can give up a write to a server that does not read, and knows whether a write began.
type child struct {
	process       *supervisor.Process
	stdin, stdout *os.File
	lines         *bufio.Scanner
	writing       chan struct{}
	exited        chan struct{}
	closing       sync.Once

	// These may be read once exited is closed.
	exit   supervisor.Exit
	stderr stderrTail
}

func startChild(argv, env []string, dir string) (*child, error) {
	var ours, theirs [3]*os.File
	closeAll := func(files *[3]*os.File) {
		for _, file := range files {
			_ = file.Close()
		}
	}
	defer closeAll(&theirs)
	var errs [3]error
	theirs[0], ours[0], errs[0] = os.Pipe()
	ours[1], theirs[1], errs[1] = os.Pipe()
	ours[2], theirs[2], errs[2] = os.Pipe()
	cmd := exec.CommandContext(context.Background(), argv[0], argv[1:]...) //nolint:gosec // The operator names the program.
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, append(command.InheritedEnv(), env...), theirs[0], theirs[1], theirs[2]
	var process *supervisor.Process
	err := errors.Join(errs[:]...)
	if err == nil {
		process, err = supervisor.Start(context.Background(), cmd, supervisor.Options{})
	}
	if err != nil {
		closeAll(&ours)
		return nil, err
	}
	c := &child{process: process, stdin: ours[0], stdout: ours[1], lines: bufio.NewScanner(ours[1]), writing: make(chan struct{}, 1), exited: make(chan struct{})}
	c.lines.Buffer(nil, maxMessageBytes)
	go c.watch(ours[2])
	return c, nil
}

func (c *child) watch(stderr *os.File) {
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.Copy(&c.stderr, stderr) })
	c.exit = c.process.Wait()
	c.process.Kill() // for the processes that it left behind
	_ = c.stdin.Close()
	// One that is out of the supervisor's reach may still hold the pipes.
	_ = c.stdout.SetReadDeadline(time.Now().Add(exitTimeout))
	_ = stderr.SetReadDeadline(time.Now().Add(exitTimeout))
	reading.Wait()
	_ = stderr.Close()
	close(c.exited)
}

// stderrTail keeps the end of what it is given.
type stderrTail []byte

func (t *stderrTail) Write(text []byte) (int, error) {
	all := append(*t, text...)
	*t = all[max(len(all)-maxStderrBytes, 0):]
	return len(text), nil
}

// Connect implements mcp.Transport.
func (c *child) Connect(context.Context) (mcp.Connection, error) { return c, nil }

// SessionID implements mcp.Connection.
func (c *child) SessionID() string { return "" }

// Read implements mcp.Connection.
func (c *child) Read(context.Context) (jsonrpc.Message, error) {
	for c.lines.Scan() {
		// A banner with no line end stands in front of the first message.
		line := c.lines.Bytes()
		if start := bytes.IndexByte(line, '{'); start >= 0 {
			if message, err := jsonrpc.DecodeMessage(bytes.Clone(line[start:])); err == nil {
				return message, nil
			}
		}
	}
	if errors.Is(c.lines.Err(), bufio.ErrTooLong) {
		return nil, errTooLong
	}
	return nil, io.EOF
}

// Write implements mcp.Connection.
func (c *child) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	select {
	case c.writing <- struct{}{}:
		defer func() { <-c.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	x := exchangeOf(ctx)
	if request, ok := message.(*jsonrpc.Request); !ok || !request.IsCall() {
		x = nil // A notice of cancellation shares its call's context.
	}
	if ctx.Err() != nil || x != nil && !x.beginSend() {
		return context.Canceled
	}
	n, err := c.writeLine(ctx, append(line, '\n'))
	if n == 0 && x != nil {
		x.update(func() { x.sent = false })
	} else if n > 0 && err != nil {
		_ = c.stdin.Close() // The next message would run into the half of this one.
	}
	return err
}

func (c *child) writeLine(ctx context.Context, line []byte) (int, error) {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = c.stdin.SetWriteDeadline(time.Now())
		close(interrupted)
	})
	n, err := c.stdin.Write(line)
	if !stop() {
		<-interrupted
		_ = c.stdin.SetWriteDeadline(time.Time{})
	}
	return n, err
}

// Close implements mcp.Connection. It returns once the server and its own children are gone.
func (c *child) Close() error {
	c.closing.Do(func() {
		_ = c.stdin.Close()
		select {
		case <-c.exited:
		case <-time.After(exitTimeout):
			c.process.Kill()
			<-c.exited
		}
		_ = c.stdout.Close()
	})
	return nil
}
