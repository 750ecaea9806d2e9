package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/caller"
	"github.com/yesonce/yesonce/internal/caller/setup"
)

const (
	defaultGateURL = "http://127.0.0.1:8080"
	// commandRetryFor outlasts a short outage, and still tells a person soon that the gate is down.
	commandRetryFor = 3 * time.Second
)

// clientFlags are the settings of every command that calls a running gate.
type clientFlags struct {
	url   string
	token string
}

// addConnectionFlags adds --url and --token. Their defaults are read late, so that --help shows no token.
func addConnectionFlags(cmd *cobra.Command) *clientFlags {
	flags := new(clientFlags)
	cmd.Flags().StringVar(&flags.url, "url", "", "the gate's address (default $YESONCE_URL, or "+defaultGateURL+")")
	cmd.Flags().StringVar(&flags.token, "token", "", "a token (default $YESONCE_TOKEN, which other users cannot see)")
	return flags
}

// resolve fills in what the flags left open.
func (f *clientFlags) resolve() error {
	f.url, f.token = cmp.Or(f.url, os.Getenv("YESONCE_URL"), defaultGateURL), strings.TrimSpace(cmp.Or(f.token, os.Getenv("YESONCE_TOKEN")))
	if f.token == "" {
		return errors.New("no token: set YESONCE_TOKEN or pass --token; `yesonce token create NAME --role ROLE` makes one on the gate's machine")
	}
	return nil
}

// useSaved fills in what flags and variables left open, and reports whether there is a token then.
// The saved token goes only to the gate that it was saved for.
func (f *clientFlags) useSaved(saved setup.Access) bool {
	f.url, f.token = cmp.Or(f.url, os.Getenv("YESONCE_URL"), saved.URL), cmp.Or(f.token, os.Getenv("YESONCE_TOKEN"))
	if f.token == "" && sameURL(f.url, saved.URL) {
		f.token = saved.Token
	}
	return f.token != ""
}

func sameURL(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }

func (f *clientFlags) client() (*api.Client, error) {
	err := f.resolve()
	return api.New(f.url, f.token, api.WithRetryFor(commandRetryFor)), err
}

// session is one run of a client command.
type session struct {
	*api.Client
	ctx  context.Context
	cmd  *cobra.Command
	out  io.Writer
	json bool
}

// asClient gives cmd the client flags, and runs it with a client.
func asClient(cmd *cobra.Command, run func(s *session, args []string) error) *cobra.Command {
	flags := addConnectionFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print the gate's answer as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := flags.client()
		if err != nil {
			return err
		}
		s := &session{Client: client, ctx: cmd.Context(), cmd: cmd, out: cmd.OutOrStdout(), json: *asJSON}
		err = run(s, args)
		if problem, ok := errors.AsType[*api.Problem](err); ok && s.json {
			_ = printJSON(s.out, problem)
		}
		return explainClientError(err)
	}
	return cmd
}

// explainClientError adds what to do at a command line, and the exit status.
func explainClientError(err error) error {
	if _, ok := errors.AsType[*api.UnreachableError](err); ok {
		return exitError{caller.ExitUndecided, fmt.Errorf("%w; start it with `yesonce serve`, or set YESONCE_URL, then repeat this command", err)}
	}
	switch api.CodeOf(err) {
	case api.CodeUnavailable, api.CodeTooManyOpen:
		return exitError{caller.ExitUndecided, err}
	case api.CodeUnauthenticated:
		return errors.New("the gate does not know this token, or it was revoked; check YESONCE_TOKEN and YESONCE_URL (unauthenticated)")
	default:
		return err
	}
}

// takes checks the number of arguments, and answers a wrong one with the command's usage.
func takes(minArgs, maxArgs int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < minArgs || len(args) > maxArgs {
			return fmt.Errorf("usage: %s; see `%s --help`", cmd.UseLine(), cmd.CommandPath())
		}
		return nil
	}
}
