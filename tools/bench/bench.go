//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// bench is what all contenders share: one Postgres and one target.
type bench struct {
	dir, binary string
	postgres    *postgres
	target      *target
}

func newBench(ctx context.Context, binary string) (*bench, error) {
	dir, err := os.MkdirTemp("", "yesonce-bench")
	if err != nil {
		return nil, err
	}
	b := &bench{dir: dir, binary: binary}
	if binary == "" {
		b.binary = filepath.Join(dir, "yesonce")
		build := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", b.binary, "./cmd/yesonce")
		build.Dir, build.Stderr = "../..", os.Stderr
		err = build.Run()
	}
	if err == nil {
		b.postgres, err = startPostgres(ctx, dir)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	b.target = startTarget()
	return b, nil
}

func (b *bench) close() error {
	b.target.Close()
	b.postgres.stop()
	return os.RemoveAll(b.dir)
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// eventually repeats try until it works, for a minute at most.
func eventually(ctx context.Context, what string, try func() error) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		err := try()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return fmt.Errorf("%s: %w", what, err)
		}
	}
}

// timeInTurn tries one thing after the other, so that the machine's noise touches them alike. It returns the median of each, in ms.
func timeInTurn[T any](things []T, samples int, try func(T) error) (medians []float64, err error) {
	took := make([][]float64, len(things))
	for range samples {
		for i, thing := range things {
			began := time.Now()
			if err := try(thing); err != nil {
				return nil, err
			}
			took[i] = append(took[i], milliseconds(time.Since(began)))
		}
	}
	for _, times := range took {
		medians = append(medians, median(times))
	}
	return medians, nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
