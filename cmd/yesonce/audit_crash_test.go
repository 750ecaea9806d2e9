//go:build unix

package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/app/bintest"
	"github.com/yesonce/yesonce/internal/audit"
	"github.com/yesonce/yesonce/internal/store/storetest"
)

func TestEveryCheckpointHandedOutSurvivesCrashesOfSeveralProcesses(t *testing.T) {
	sh := bintest.NewShell(t)
	sh.Env = append(sh.Env, "YESONCE_DATABASE_URL="+storetest.URL(t))
	token := sh.Output("token", "create", "bot", "--role", "agent")
	var keys atomic.Int64
	var checkpoints, acknowledged []string
	var mu sync.Mutex
	// work submits and asks for checkpoints until the process is gone.
	work := func(ctx context.Context, client *api.Client) {
		for {
			a, err := client.Submit(ctx, api.Submission{Tool: "shell", Run: "caller", Key: fmt.Sprint(keys.Add(1))})
			if err != nil {
				return
			}
			checkpoint, err := client.Checkpoint(ctx)
			mu.Lock()
			if acknowledged = append(acknowledged, a.ID); err == nil {
				checkpoints = append(checkpoints, string(checkpoint))
			}
			mu.Unlock()
		}
	}
	for range 3 {
		servers := []*bintest.Server{sh.StartServe(), sh.StartServe()}
		ctx, cancel := context.WithCancel(t.Context())
		var working sync.WaitGroup
		for _, server := range servers {
			server.Ready()
		}
		for _, server := range servers {
			working.Go(func() { work(ctx, api.New(server.URL, token)) })
			working.Go(func() { work(ctx, api.New(server.URL, token)) })
		}
		for _, server := range servers {
			enough := keys.Load() + 10
			bintest.Eventually(t, "more was submitted", func() bool { return keys.Load() >= enough })
			server.Kill()
			if printed := server.Printed(); strings.Contains(printed, "No checkpoint is being signed") {
				t.Errorf("a process refused to sign:\n%s", printed)
			}
		}
		cancel()
		working.Wait()
	}

	export := sh.Output("audit", "export")
	for _, id := range acknowledged {
		if !strings.Contains(export, id) {
			t.Errorf("%s is not in the log", id)
		}
	}
	for _, checkpoint := range checkpoints {
		if _, err := audit.Verify(strings.NewReader(export), audit.Trust{Since: checkpoint}); err != nil {
			t.Fatalf("%v\n%s", err, checkpoint)
		}
	}
	sh.Output("audit", "verify", "--since", sh.WriteFile("checkpoint", checkpoints[len(checkpoints)-1]))
}
