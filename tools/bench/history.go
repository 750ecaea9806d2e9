//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	smallHistory, smallPending = 10_000, 100
	historySamples             = 50
)

// aged is a Yesonce with a past.
type aged struct {
	*person
	ended int
}

// history compares everyday requests on a small history and on a large one.
func (b *bench) history(ctx context.Context, o options) (err error) {
	var servers []*server
	for _, size := range [][2]int{{smallHistory, smallPending}, {o.history, manyPending}} {
		s, err := b.start(ctx, yesonce)
		if err != nil {
			return err
		}
		defer s.stop()
		if err := b.age(ctx, s, size[0], size[1]); err != nil {
			return err
		}
		servers = append(servers, s)
	}
	gates := []aged{{ended: smallHistory}, {ended: o.history}}
	for i, s := range servers {
		if gates[i].person, err = s.signIn(ctx, s.asReviewer); err != nil {
			return err
		}
		defer gates[i].close()
	}

	fmt.Printf("| median ms | %d ended, %d pending | %d ended, %d pending | ratio |\n|---|--:|--:|--:|\n", smallHistory, smallPending, o.history, manyPending)
	for _, r := range everyday {
		took, err := timeInTurn(gates, historySamples*o.rounds, func(g aged) error {
			answer, err := r.request(g, 1+rand.IntN(g.ended))
			if err == nil && !strings.Contains(answer, r.shows) {
				err = fmt.Errorf("it does not show %q: %.500s", r.shows, answer)
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", r.name, took[0], took[1], took[1]/took[0])
	}
	fmt.Println()
	return nil
}

// everyday lists the requests, each about the nth ended action, with something that a right answer holds.
// Submit is last, since it adds to the pending ones.
var everyday = []struct {
	name, shows string
	request     func(g aged, n int) (string, error)
}{
	{"happened, by key", `"happened":"yes"`, func(g aged, n int) (string, error) { return g.happened(fmt.Sprint("key=old-", n)) }},
	{"happened, by a target that half have", `"happened":"yes"`, func(g aged, _ int) (string, error) { return g.happened("target=ledger") }},
	{"happened, by target, one near match", `"happened":"maybe"`, func(g aged, n int) (string, error) {
		return g.happened(fmt.Sprintf("target=ch_old%dx", (n-1)|1)) // an odd one, which has no target
	}},
	{"happened, by target, no match", `"happened":"no"`, func(g aged, n int) (string, error) { return g.happened(fmt.Sprint("target=ch_new", n)) }},
	{"happened, by target, half are near", `"happened":"maybe"`, func(g aged, _ int) (string, error) { return g.happened("target=eur") }},
	{"happened, by arguments, one near match", `"happened":"maybe"`, func(g aged, n int) (string, error) {
		return g.happenedWith(fmt.Sprintf(`{"charge":"ch_old%dx","cents":4200}`, n))
	}},
	{"happened, by arguments, no match", `"happened":"no"`, func(g aged, n int) (string, error) {
		return g.happenedWith(fmt.Sprintf(`{"charge":"ch_new%d","cents":4200}`, n))
	}},
	{"happened, by arguments, all match", `"happened":"maybe"`, func(g aged, _ int) (string, error) { return g.happenedWith(`{"cents":4200}`) }},
	{"inbox", "Refund 4200", func(g aged, _ int) (string, error) { return g.open("/") }},
	{"history search, one match", "Refund 4200", func(g aged, n int) (string, error) {
		return g.open(fmt.Sprintf("/history?q=ch_old%dx", n))
	}},
	{"history search, all match", "Refund 4200", func(g aged, _ int) (string, error) {
		return g.open("/history?q=refund")
	}},
	{"submit", `"state":"pending"`, func(g aged, _ int) (string, error) { return g.call("POST", "/v1/actions", g.asAgent, g.submission("")) }},
}

func (g *aged) happened(query string) (string, error) {
	return g.call("GET", "/v1/happened?"+query, g.asAgent, "")
}

func (g *aged) happenedWith(args string) (string, error) {
	return g.call("POST", "/v1/happened", g.asAgent, `{"tool":"refund","args":`+args+`}`)
}

func (b *bench) age(ctx context.Context, s *server, ended, pending int) error {
	if _, err := b.lifecycles(ctx, s, times(1)); err != nil {
		return err
	}
	if err := execSQL(ctx, s.databaseURL, append(copyStatements("public", ended), "ANALYZE")...); err != nil {
		return err
	}
	_, err := s.leavePending(ctx, pending)
	return errors.Join(err, execSQL(ctx, s.databaseURL, "VACUUM ANALYZE", "CHECKPOINT"))
}
