package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/sleep"
)

const (
	// startGrace is how long after a server's first start others wait for its tools.
	startGrace = 8 * time.Second
	// startTimeout leaves time for npx or uvx to fetch a server.
	startTimeout = time.Minute
	// listEvery finds a server that hangs while idle, and changes that it does not announce.
	listEvery   = 30 * time.Second
	listTimeout = 10 * time.Second
	// listPause keeps a server that announces changes without end from taking the processor.
	listPause = 100 * time.Millisecond

	firstBackOff = 200 * time.Millisecond
	maxBackOff   = 30 * time.Second
)

// run keeps the server going until ctx ends or it is retired. It first lets the one that it replaces stop,
// since both may need one port or file.
func (s *server) run(ctx context.Context, replaced *server) {
	defer close(s.stopped)
	defer s.gateway.Health.Clear(healthSource(s.name))
	defer s.resetLists(new(mcp.ServerCapabilities))
	defer s.set(nil, "has been stopped")
	if replaced != nil {
		<-replaced.stopped
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(s.retired, func() {
		s.set(nil, "has other settings now")
		s.idle.Wait() // A write that was cut off would be uncertain.
		stop()
	})()

	tried := sync.OnceFunc(func() { close(s.tried) })
	defer tried()
	for backOff := firstBackOff; ; backOff = min(2*backOff, maxBackOff) {
		began := time.Now()
		problem := s.runSession(ctx, tried)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > maxBackOff {
			backOff = firstBackOff
		}
		s.gateway.Health.Set(healthSource(s.name), problem)
		s.gateway.Log.Warn("an MCP server is down", "server", s.name, "problem", problem)
		signIn := s.signIn.Load()
		if signIn.problem() != "" {
			s.set(nil, notConnected)
		} else if backOff > firstBackOff { // The first restart is quick enough for calls to wait for.
			s.set(nil, "is down, and the gate keeps trying to start it")
		}
		tried()
		select {
		case <-ctx.Done():
			return
		case <-time.After(backOff):
		case <-signIn.changes():
			// The page that follows Connect must not still ask for it.
			if s.watchConnection(signIn.Connection).problem() == "" {
				s.gateway.Health.Set(healthSource(s.name), "Its connection has changed, and the gate is reading its tools.")
			}
			backOff = firstBackOff / 2
			s.set(nil, "")
		}
	}
}

// runSession runs one session to its end, and says what ended it.
func (s *server) runSession(ctx context.Context, up func()) (problem string) {
	slow := time.AfterFunc(startGrace, func() {
		if ctx.Err() == nil && s.listing.Load() == nil {
			s.gateway.Health.Set(healthSource(s.name), "It has been started, and has not answered yet.")
		}
	})
	n, err := s.open(ctx)
	if err == nil {
		err = s.refresh(n, startTimeout)
	}
	if slow.Stop(); err == nil {
		s.gateway.Health.Clear(healthSource(s.name))
		s.set(n, "")
		s.resetLists(n.capabilities())
		up()
		err = s.follow(n)
	}
	n.close()
	if problem := n.signIn.problem(); problem != "" {
		return problem
	}
	return s.describeEnd(ctx, n, err) + " The gate keeps trying to start it."
}

// describeEnd says what ended a session that has been closed.
func (s *server) describeEnd(ctx context.Context, n *session, err error) string {
	if errors.Is(err, io.EOF) {
		err = nil
	}
	problem := fmt.Sprintf("It is down: %s.", s.explain(ctx, err))
	if n.child == nil {
		return problem
	}
	stderr := string(n.child.stderr)
	problem += fmt.Sprintf(" Its process ended (%s).", n.child.exit.String())
	switch {
	case stderr == "":
		return problem
	case s.hidden.countForgotten() > n.forgottenBefore:
		return problem + " What it wrote is not shown, since it was sent more writeOnly values than the gate keeps for masking."
	}
	// Only the end was kept, and the server may have died in the middle of a value.
	return problem + fmt.Sprintf(" It wrote: %q.", s.quote(stderr, 0, len(stderr)))
}

// follow keeps the list of tools current, until the session ends or the server stops answering.
func (s *server) follow(n *session) error {
	connected, disconnect := context.WithCancelCause(n.ctx)
	go func() { disconnect(cmp.Or(n.client.Wait(), io.EOF)) }()
	defer func() { // A write that may still be answered is not cut off.
		s.set(nil, "")
		for s.busyFor() > 0 && connected.Err() == nil {
			sleep.For(connected, listPause)
		}
	}()
	for {
		timeout := listTimeout
		select {
		case <-connected.Done():
			return context.Cause(connected)
		case <-n.outdated:
			return plainError{errors.New("a variable in its settings has a new value")}
		case <-n.signIn.changes(): // A session belongs to the account that opened it.
			return plainError{errors.New("its connection has changed")}
		case <-n.unanswered:
			timeout = min(listTimeout, max(s.settings.Timeout, listTimeout/4))
		case <-n.changed:
			time.Sleep(listPause)
		case <-time.After(listEvery):
		}
		// A server that does one thing at a time answers only after the calls that it has.
		if err := s.refresh(n, timeout+s.busyFor()); err != nil {
			return err
		}
		if len(n.unanswered)+len(n.outdated) == 0 {
			s.set(n, "")
		}
	}
}

func (s *server) refresh(n *session, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(n.ctx, timeout)
	defer cancel()
	tools, err := n.list(ctx)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil {
		return errSilent
	}
	if err == nil && s.adopt(tools) {
		s.gateway.publish()
	}
	return err
}
