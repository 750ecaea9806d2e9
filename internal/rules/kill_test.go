//go:build faults && unix

package rules_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/app/bintest"
	"github.com/yesonce/yesonce/internal/postgres/pgtest"
	"github.com/yesonce/yesonce/internal/rules"
	"github.com/yesonce/yesonce/internal/rules/gittest"
)

// holdFirstPush is a hook that keeps the first push waiting for as long as the file "held" exists.
const holdFirstPush = `#!/bin/sh
mkdir once 2>/dev/null || exit 0
touch held
while [ -e held ]; do sleep 0.05; done
touch released
`

// Before the remote's branch moves, the dead process's push is still on its way while the next one pushes. After, only the answer is lost.
func TestAnotherProcessFinishesThePushOfOneThatWasKilled(t *testing.T) {
	t.Parallel()
	for _, hook := range []string{"pre-receive", "post-receive"} {
		t.Run(hook, func(t *testing.T) {
			t.Parallel()
			remote, shell := gittest.Init(t, "--bare"), bintest.NewShell(t)
			remote.Write("hooks/"+hook, holdFirstPush)
			must(t, os.Chmod(filepath.Join(remote.Path, "hooks", hook), 0o755))
			inRemote := func(pattern string) bool {
				names, _ := filepath.Glob(filepath.Join(remote.Path, pattern))
				return len(names) > 0
			}
			shell.Env = append(shell.Env, "YESONCE_DATABASE_URL="+pgtest.Empty(t))
			agent, reviewer := shell.Output("token", "create", "bot", "--role", "agent"), shell.Output("token", "create", "ana", "--role", "reviewer")
			serve := func(dir string) *bintest.Server {
				return shell.Serve("--config", shell.WriteFile(dir+".yaml", fmt.Sprintf("lease: 2s\nrules: {dir: %s, remote: %q}\n", dir, remote.Path)))
			}

			first := serve("first")
			a, err := api.New(first.URL, agent).Submit(t.Context(), api.Submission{Tool: rules.ProposeTool, Key: "1", Args: []byte(proposal("Lint"))})
			must(t, err)
			_, err = api.New(first.URL, reviewer).Accept(t.Context(), a.ID, a.Digest, "")
			must(t, err)
			bintest.Eventually(t, "the push is held", func() bool { return inRemote("held") })
			first.Kill()

			client := api.New(serve("second").URL, agent)
			a, err = client.Wait(t.Context(), a.ID, time.Minute)
			must(t, errors.Join(err, os.Remove(filepath.Join(remote.Path, "held"))))
			bintest.Eventually(t, "the first push has ended", func() bool { return inRemote("released") && !inRemote("objects/*incoming*") })
			if a.State != api.Succeeded || !strings.Contains(a.Result.Output, remote.Git("rev-parse", "HEAD")) {
				t.Fatalf("it is %s, with %+v", a.State, a.Result)
			}
			list, err := client.Rules(t.Context(), api.RuleFilter{})
			if err != nil || len(list.Rules) != 1 || len(list.Problems) != 0 {
				t.Errorf("got %+v, %v", list, err)
			}
			remote.Want("1", "rev-list", "--count", "--all")
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
