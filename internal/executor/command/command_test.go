//go:build unix

package command

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/executor/executortest"
)

// gateScript makes the test binary a stand-in for a gate that runs one command, so that a test can kill it.
const gateScript = "EXECUTOR_TEST_SCRIPT"

func TestMain(m *testing.M) {
	if script := os.Getenv(gateScript); script != "" {
		build(shell(script)).Send(context.Background(), executortest.CallWith(`{}`))
		return
	}
	os.Exit(m.Run())
}

func build(s Settings) executor.Executor { return executortest.Must(s.Build(executor.Site{})) }

func shell(script string) Settings { return Settings{Argv: []string{"sh", "-c", script}} }

func TestCommandGetsArgumentsAsTheyAreAndLittleElse(t *testing.T) {
	t.Setenv("OTHER_TOOLS_KEY", "leak")
	base := t.TempDir()
	script := "#!/bin/sh\nprintf '[%s]' \"$@\" \"$YESONCE_ACTION_ID\" \"$OTHER_TOOLS_KEY\" \"$TOKEN\" \"${PWD##*/}\"; echo warning >&2; cat"
	if err := os.WriteFile(filepath.Join(base, "show"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(base, "work"), 0o700); err != nil {
		t.Fatal(err)
	}
	c := executortest.Must((&Settings{
		Argv: []string{"./show", "{{args.list}}"}, Dir: "work", Env: map[string]string{"TOKEN": "${KEY}"}, Stdin: "{{args.in}}",
	}).Build(executor.Site{Dir: base, Resolve: executortest.Variables(map[string]string{"KEY": "k"})}))
	call := executortest.CallWith(`{"list":["it's $(x); y",9007199254740993],"in":"a\u0000b"}`)
	out := c.Send(t.Context(), call)
	executortest.ExpectVerdict(t, out, action.SendSucceeded, "")
	const want = "[it's $(x); y][9007199254740993][act_1][][k][work]a\x00b"
	if string(out.Data()) != want || string(out.Output) != want+"warning\n" || *out.ExitCode != 0 {
		t.Errorf("output %q", out.Output)
	}
	if plan := executortest.Must(c.Plan(call)); plan != "./show 'it'\\''s $(x); y' 9007199254740993\ndir: work\nenv: TOKEN=${KEY}\nstdin:\na\x00b" {
		t.Errorf("plan:\n%s", plan)
	}
	executortest.ExpectInvalidArgs(t, c, `{"list":["a\u0000"],"in":""}`)
	executortest.ExpectInvalidArgs(t, c, `{"list":["--force"],"in":""}`)
}

func TestAnArgumentInsideAShellScriptStaysText(t *testing.T) {
	for script, c := range map[string]struct{ taken, output, refused string }{
		`echo {{args.v}}`:           {`a/b-1.é`, "a/b-1.é\n", `a; echo b`},
		`echo 'v: {{args.v}}'`:      {`$(a) \"b\"`, "v: $(a) \"b\"\n", `'; echo '`},
		`echo "v: {{args.v}}"`:      {`it's; b`, "v: it's; b\n", `$(echo b)`},
		`echo "$(echo {{args.v}})"`: {`a`, "a\n", `a b`},
	} {
		command := build(shell(script))
		if out := command.Send(t.Context(), executortest.CallWith(`{"v":"`+c.taken+`"}`)); string(out.Output) != c.output {
			t.Errorf("%s: %+v", script, out)
		}
		executortest.ExpectInvalidArgs(t, command, `{"v":"`+c.refused+`"}`)
	}
	executortest.ExpectVerdict(t, build(shell("{{args.v}}")).Send(t.Context(), executortest.CallWith(`{"v":"true; true"}`)), action.SendSucceeded, "")
}

func TestAShellScriptIsFoundAmongOptions(t *testing.T) {
	for _, shell := range []string{"bash -c --", "sh -c -e", "bash -Eec", "bash -co pipefail", "env A=1 bash --norc -o pipefail -c"} {
		command := build(Settings{Argv: append(strings.Fields(shell), "echo {{args.v}}")})
		executortest.ExpectInvalidArgs(t, command, `{"v":"a; echo b"}`)
	}
	operand := build(Settings{Argv: []string{"sh", "-c", "--", `echo "$1"`, "sh", "v: {{args.v}}"}})
	if _, err := operand.Plan(executortest.CallWith(`{"v":"a; echo b"}`)); err != nil {
		t.Errorf("a value after the script: %v", err)
	}
}

func TestCommandVerdicts(t *testing.T) {
	for _, c := range []struct {
		spec    Settings
		verdict action.SendVerdict
		says    string
	}{
		{shell("exit 3"), action.SendFailed, "status 3"},
		{shell("kill -TERM $$"), action.SendUnknown, "signal: terminated"},
		{Settings{Argv: []string{"sh"}, Env: map[string]string{"PATH": t.TempDir()}}, action.SendNotApplied, "not on PATH"},
		{Settings{Argv: []string{"./absent"}}, action.SendNotApplied, "no such file"},
		{Settings{Argv: []string{"true"}, Dir: "absent"}, action.SendNotApplied, "directory absent"},
		{Settings{Argv: []string{"true"}, Stdin: strings.Repeat("unread", 1<<18)}, action.SendSucceeded, ""},
	} {
		executortest.ExpectVerdict(t, build(c.spec).Send(t.Context(), executortest.CallWith(`{}`)), c.verdict, c.says)
	}
}

// newFIFO returns a named pipe that a script's child opens. It reads as ended once that child is gone.
func newFIFO(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readToEnd(t *testing.T, fifo *os.File) string {
	t.Helper()
	defer time.AfterFunc(30*time.Second, func() { _ = fifo.Close() }).Stop()
	defer func() { _ = fifo.Close() }()
	text, err := io.ReadAll(fifo)
	if err != nil {
		t.Fatalf("the child is still running: %v", err)
	}
	return string(text)
}

func TestCommandEndsWhenItExitsThoughAChildHoldsItsPipes(t *testing.T) {
	fifo := newFIFO(t)
	spec := shell("exec 4<&0; (exec 3>" + fifo + "; echo late; echo alive >&3) <&4 & head -c 300000 /dev/zero")
	spec.Stdin = strings.Repeat("unread", 1<<18)
	out := build(spec).Send(t.Context(), executortest.CallWith(`{}`))
	if got := readToEnd(t, executortest.Must(os.Open(fifo))); got != "alive\n" {
		t.Errorf("the child did not survive its next write: %q", got)
	}
	executortest.ExpectVerdict(t, out, action.SendSucceeded, "")
	if len(out.Output) != 300000 {
		t.Errorf("kept %d bytes", len(out.Output))
	}
}

func TestTimeoutKillsTheWholeGroup(t *testing.T) {
	fifo := newFIFO(t)
	ctx, giveUp := context.WithCancel(t.Context())
	done := make(chan executor.Outcome)
	go func() {
		done <- build(shell("echo begun; sleep 60 >"+fifo+" & wait")).Send(ctx, executortest.CallWith(`{}`))
	}()
	child := executortest.Must(os.Open(fifo))
	giveUp()
	out := <-done
	readToEnd(t, child)
	executortest.ExpectVerdict(t, out, action.SendUnknown, "killed")
	if string(out.Output) != "begun\n" || out.ExitCode != nil {
		t.Errorf("%+v", out)
	}
}

func TestCommandDiesWithAKilledGate(t *testing.T) {
	fifo := newFIFO(t)
	gate := exec.CommandContext(t.Context(), os.Args[0])
	gate.Env = append(os.Environ(), gateScript+"=sleep 60 >"+fifo+" & wait")
	if err := gate.Start(); err != nil {
		t.Fatal(err)
	}
	child := executortest.Must(os.Open(fifo))
	_ = gate.Process.Kill()
	_ = gate.Wait()
	readToEnd(t, child)
}
