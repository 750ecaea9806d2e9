//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// contender is one way to build the three routes.
type contender struct {
	name string
	// peer names an entry of peers. For Yesonce it is empty, and settings completes its tool.
	peer, settings string
	binary         string // another build of Yesonce than the one being measured
	keyless        bool   // its submits join, as those over MCP do
}

var (
	yesonce = contender{name: "Yesonce, idempotent", settings: "idempotent: 24h"}
	// A target that does not deduplicate costs a new connection for each send.
	atMostOnce = contender{name: "Yesonce, at most once", settings: `target: "charge/{{args.charge}}"`}

	contenders = []contender{
		atMostOnce,
		{name: "Yesonce, at most once, without keys", settings: atMostOnce.settings, keyless: true},
		yesonce,
		{name: "pipelined floor", peer: "pipelined"},
		{name: "pipelined floor, a connection for each send", peer: "pipelined-fresh"},
		{name: "plain floor", peer: "plain"},
		{name: "River, 1 ms fetch cooldown", peer: "river-1ms"},
		{name: "River, 5 ms fetch cooldown", peer: "river-5ms"},
		{name: "DBOS", peer: "dbos"},
	}
)

const configuration = `
max_open: 100000
tools:
  refund:
    input:
      type: object
      required: [charge, cents]
      properties: {charge: {type: string}, cents: {type: integer, minimum: 1}}
    summary: "Refund {{args.cents}} cents on {{args.charge}}"
    http: {url: "%s"}
    %s
  by_hand: {caller: {}, target: ledger}
policies:
  - {name: small, when: 'tool == "refund" && args.cents <= 2000 || tool == "by_hand"', then: allow}
  - {name: frozen, when: 'target.startsWith("charge/legacy_")', then: deny}
`

// server is a contender's process, on a database of its own.
type server struct {
	process
	address, databaseURL         string
	asAgent, asReviewer, asAdmin string // header lines
	keyless                      bool
}

const bearer = "Authorization: Bearer "

func (b *bench) start(ctx context.Context, c contender) (*server, error) {
	s := &server{asAgent: bearer + "none", asReviewer: bearer + "none", keyless: c.keyless}
	var err error
	if s.databaseURL, err = b.postgres.newDatabase(ctx); err != nil {
		return nil, err
	}
	if s.address, err = freeAddress(ctx); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, os.Args[0], servePeerCommand, c.peer, s.address, s.databaseURL, b.target.URL)
	if c.peer == "" {
		if cmd, err = b.prepareYesonce(ctx, s, c); err != nil {
			return nil, err
		}
	}
	if s.process, err = startProcess(cmd); err != nil {
		return nil, err
	}
	return s, eventually(ctx, "start "+c.name, func() error {
		_, err := s.callOnce(ctx, "GET", "/readyz", s.asAgent, "")
		return err
	})
}

func (b *bench) prepareYesonce(ctx context.Context, s *server, c contender) (*exec.Cmd, error) {
	dir, err := os.MkdirTemp(b.dir, "data")
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "yesonce.yaml")
	if err := os.WriteFile(file, fmt.Appendf(nil, configuration, b.target.URL, c.settings), 0o600); err != nil {
		return nil, err
	}
	command := func(args ...string) *exec.Cmd {
		return exec.CommandContext(ctx, cmp.Or(c.binary, b.binary), append(args, "--config", file, "--data-dir", dir, "--database-url", s.databaseURL)...)
	}
	for role, header := range map[string]*string{"agent": &s.asAgent, "reviewer": &s.asReviewer, "admin": &s.asAdmin} {
		token, err := command("token", "create", role, "--role", role).Output()
		if err != nil {
			return nil, fmt.Errorf("create a token: %w", err)
		}
		*header = bearer + strings.TrimSpace(string(token))
	}
	return command("serve", "--listen", s.address), nil
}
