//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	shortBacklog, longBacklog = 200, 20_000
	fewHeld, manyHeld         = 100, 15_000
	idleFor                   = 10 * time.Second
	inboxSamples              = 200
)

var oneTarget = contender{name: "Yesonce", settings: "target: ledger"}

// holds lists the ways in which approved actions can be made to wait. Each returns what is added to their submits.
var holds = []struct {
	name string
	hold func(*client) (more string, err error)
}{
	{"paused", pause},
	{"behind one that is pending", func(c *client) (string, error) {
		id, _, err := c.submit()
		return fmt.Sprintf(`,"after":%q`, id), err
	}},
	{"behind a claim on their target", func(c *client) (string, error) {
		answer, err := c.call("POST", "/v1/actions", c.asAgent, `{"tool":"by_hand","key":"holder"}`)
		if err == nil {
			claim := fmt.Sprintf(`{"digest":%q,"claim":"c"}`, field(answer, "digest"))
			_, err = c.call("POST", "/v1/actions/"+field(answer, "id")+"/claim", c.asAgent, claim)
		}
		return "", err
	}},
}

func pause(c *client) (string, error) {
	_, err := c.call("POST", "/v1/pause", c.asAdmin, "")
	return "", err
}

// backlog measures what it costs to hold many approved actions, and to send them one after another.
func (b *bench) backlog(ctx context.Context, _ options) error {
	fmt.Print("| backlog on one target | CPU of the gate and Postgres for each send, ms | ratio |\n|---|--:|--:|\n")
	var short float64
	for _, n := range []int{shortBacklog, longBacklog} {
		each, err := b.drain(ctx, n)
		if err != nil {
			return err
		}
		if n == shortBacklog {
			short = each
		}
		fmt.Printf("| %d | %.2f | %.2f |\n", n, each, each/short)
	}
	fmt.Printf("\n| %d approved actions | idle, share of a core | the inbox, ms | with %d, ms | ratio |\n|---|--:|--:|--:|--:|\n", manyHeld, fewHeld)
	for _, h := range holds {
		err := b.withBacklog(ctx, manyHeld, h.hold, func(many *client) error {
			share := b.idleShare(many)
			return b.withBacklog(ctx, fewHeld, h.hold, func(few *client) error {
				took, err := timeInboxes(ctx, "Refund 100", many.server, few.server)
				if err == nil {
					fmt.Printf("| %s | %.1f%% | %.2f | %.2f | %.2f |\n", h.name, 100*share, took[0], took[1], took[0]/took[1])
				}
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	fmt.Println()
	return nil
}

// withBacklog starts a gate, and has a policy approve n actions that cannot start.
func (b *bench) withBacklog(ctx context.Context, n int, hold func(*client) (string, error), use func(*client) error) error {
	s, err := b.start(ctx, oneTarget)
	if err != nil {
		return err
	}
	defer s.stop()
	c, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	more, err := hold(c)
	if err != nil {
		return err
	}
	err = s.inParallel(ctx, clients, times(n), func(c *client) error {
		body := fmt.Sprintf(`{"tool":"refund","key":"small-%[1]d","args":{"charge":"ch_%[1]d","cents":100}%s}`, submitted.Add(1), more)
		_, err := c.call("POST", "/v1/actions", c.asAgent, body)
		return err
	})
	// Otherwise autovacuum would do it during this measurement, or the next.
	vacuum := func() error { return execSQL(ctx, s.databaseURL, "VACUUM ANALYZE") }
	if err = errors.Join(err, vacuum()); err != nil {
		return err
	}
	return errors.Join(use(c), vacuum())
}

func (b *bench) drain(ctx context.Context, n int) (cpuEach float64, err error) {
	err = b.withBacklog(ctx, n, pause, func(c *client) error {
		before, sent := c.cpu()+b.postgres.cpu(), b.target.count()
		if _, err := c.call("POST", "/v1/resume", c.asAdmin, ""); err != nil {
			return err
		}
		for b.target.count() < sent+n && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		cpuEach = milliseconds(c.cpu()+b.postgres.cpu()-before) / float64(n)
		return ctx.Err()
	})
	return cpuEach, err
}

// idleShare returns the share of a core that the gate and Postgres use while nobody asks them anything.
func (b *bench) idleShare(c *client) float64 {
	time.Sleep(3 * time.Second) // the log is still being signed
	before := c.cpu() + b.postgres.cpu()
	time.Sleep(idleFor)
	return (c.cpu() + b.postgres.cpu() - before).Seconds() / idleFor.Seconds()
}

// timeInboxes returns the median time of each gate's inbox, which must show this text.
func timeInboxes(ctx context.Context, shows string, gates ...*server) (medians []float64, err error) {
	people := make([]*person, len(gates))
	for i, gate := range gates {
		if people[i], err = gate.signIn(ctx, gate.asReviewer); err != nil {
			return nil, err
		}
		defer people[i].close()
	}
	return timeInTurn(people, inboxSamples, func(p *person) error {
		page, err := p.open("/")
		if err == nil && !strings.Contains(page, shows) {
			err = fmt.Errorf("the inbox does not show %q", shows)
		}
		return err
	})
}
