//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const (
	clients        = 32
	warmUp         = 1000
	latencySamples = 200
)

// entrant is a running contender with its figures, one for each round.
type entrant struct {
	contender
	*server
	rate, latency, ownCPU, postgresCPU []float64
}

// race measures every contender in turn, round after round, so that a change in the machine's mood touches all alike.
func (b *bench) race(ctx context.Context, o options) error {
	var entrants []*entrant
	chosen := slices.DeleteFunc(slices.Clone(contenders), func(c contender) bool {
		return !slices.ContainsFunc(strings.Split(o.only, ","), func(word string) bool { return strings.Contains(c.name+"$", word) })
	})
	for binary := range strings.FieldsFuncSeq(o.rivals, func(r rune) bool { return r == ',' }) {
		chosen = append(chosen, contender{name: binary, binary: binary, settings: atMostOnce.settings})
	}
	if len(chosen) == 0 {
		return fmt.Errorf("no contender has any of %q in its name", o.only)
	}
	for _, c := range chosen {
		s, err := b.start(ctx, c)
		if err != nil {
			return err
		}
		defer s.stop()
		entrants = append(entrants, &entrant{contender: c, server: s})
		if _, err := b.lifecycles(ctx, s, times(warmUp)); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	for range o.rounds {
		for _, e := range entrants {
			if err := b.turn(ctx, e, o.duration); err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
		}
	}
	printRace(entrants)
	return nil
}

func (b *bench) lifecycles(ctx context.Context, s *server, more func() bool) (float64, error) {
	var done atomic.Int64
	err := s.inParallel(ctx, clients, more, func(c *client) error {
		_, err := c.lifecycle(b.target)
		done.Add(1)
		return err
	})
	return float64(done.Load()), err
}

func (b *bench) turn(ctx context.Context, e *entrant, duration time.Duration) error {
	// So that nobody's turn pays for the vacuum of the one before.
	if err := execSQL(ctx, e.databaseURL, "VACUUM ANALYZE"); err != nil {
		return err
	}
	own, database, began := e.cpu(), b.postgres.cpu(), time.Now()
	done, err := b.lifecycles(ctx, e.server, func() bool { return time.Since(began) < duration })
	if err != nil {
		return err
	}
	e.rate = append(e.rate, done/time.Since(began).Seconds())
	e.ownCPU = append(e.ownCPU, milliseconds(e.cpu()-own)/done)
	e.postgresCPU = append(e.postgresCPU, milliseconds(b.postgres.cpu()-database)/done)

	var delays []float64
	if err := e.inParallel(ctx, 1, times(latencySamples), func(c *client) error {
		delay, err := c.lifecycle(b.target)
		delays = append(delays, milliseconds(delay))
		return err
	}); err != nil {
		return err
	}
	e.latency = append(e.latency, median(delays))
	return execSQL(ctx, e.databaseURL, "VACUUM ANALYZE")
}

func printRace(entrants []*entrant) {
	fmt.Printf("| | lifecycles/s, %d clients | accept to effect, 1 client, ms | own CPU, ms each | Postgres CPU, ms each |\n|---|--:|--:|--:|--:|\n", clients)
	for _, e := range entrants {
		fmt.Printf("| %s | %.0f | %.2f | %.2f | %.2f |\n", e.name, median(e.rate), median(e.latency), median(e.ownCPU), median(e.postgresCPU))
	}
	first := entrants[0]
	fmt.Printf("\n| %s, against | rate | time from accept to effect |\n|---|--:|--:|\n", first.name)
	for _, e := range entrants[1:] {
		fmt.Printf("| %s | %s | %s |\n", e.name, ratioByRound(first.rate, e.rate), ratioByRound(first.latency, e.latency))
	}
	fmt.Println()
}

// ratioByRound divides within each round, since the machine's speed changes between them. It gives the median and the middle half.
func ratioByRound(ours, theirs []float64) string {
	ratios := make([]float64, len(ours))
	for i := range ours {
		ratios[i] = ours[i] / theirs[i]
	}
	slices.Sort(ratios)
	return fmt.Sprintf("%.2f (%.2f to %.2f)", median(ratios), ratios[len(ratios)/4], ratios[len(ratios)*3/4])
}
