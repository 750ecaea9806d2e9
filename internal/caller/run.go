package caller

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/caller/guard"
	"github.com/yesonce/yesonce/internal/caller/scripts"
	"github.com/yesonce/yesonce/internal/supervisor"
	"github.com/yesonce/yesonce/internal/text/redact"
)

// Exit statuses: those of sysexits.h for how an action stands, and a shell's for a command that did not end by itself.
const (
	ExitUncertain = 70
	ExitUndecided = 75
	ExitRefused   = 77

	exitCannotStart = 126
	exitNotFound    = 127
	exitSignalBase  = 128
)

const (
	shellTool = "shell"
	// reportFor is long enough for the gate to restart.
	reportFor      = 2 * time.Minute
	maxStdoutBytes = 5 << 20
	maxStderrBytes = 512 << 10
)

// Command is one `yesonce run`.
type Command struct {
	Argv        []string
	Key, Reason string
	Again       bool
	Preview     string   // a shell line
	IgnoredEnv  []string // variables that the preview leaves out
	Wait        time.Duration

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Note tells the user something that is not the command's output.
	Note func(string)
}

// Run runs the command once it has its yes, or replays the run that its key has had.
// It returns the exit status, and the action if the gate gave one. After an error, nothing has run.
func (c Command) Run(ctx context.Context, gate *api.Client) (status int, a *api.Action, err error) {
	args, err := c.args()
	if err != nil {
		return 0, nil, err
	}
	signals, release := CatchSignals()
	defer release()

	asking, stop := UntilSignal(ctx, signals)
	turn, err := Ask(asking, gate, Request{
		Submission: api.Submission{Tool: shellTool, Args: args, Key: c.Key, Reason: c.Reason, Again: c.Again},
		Wait:       c.Wait, Preview: Preview{Command: c.Preview, Argument: "argv", IgnoredEnv: c.IgnoredEnv, Judge: judgeArgv}, AwaitRunning: true, Waiting: c.announce,
	})
	interruption := stop()
	switch {
	case turn.Claim != "":
		report, unknown := c.runClaimed(ctx, gate, turn, interruption, signals)
		if unknown != "" {
			c.Note(unknown + ", so its outcome is unknown. A person will be asked: " + turn.Action.URL)
			return ExitUncertain, turn.Action, nil
		}
		return *report.ExitCode, c.report(ctx, gate, turn.Action, report, signals), nil
	case interruption != nil:
		c.Note(fmt.Sprintf("Nothing ran here: %v. Repeat the command to go on waiting.", interruption))
		return ExitUndecided, turn.Action, nil
	case err != nil:
		return 0, nil, err
	default:
		release()
		status, err = c.exitWithoutRunning(ctx, gate, turn.Action)
		return status, turn.Action, err
	}
}

func (c Command) args() (json.RawMessage, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("finding the working directory: %w", err)
	}
	for _, text := range append([]string{cwd}, c.Argv...) {
		if !utf8.ValidString(text) {
			return nil, fmt.Errorf("%q is not valid UTF-8, so a reviewer could not be shown it exactly", text)
		}
	}
	return api.Marshal(map[string]any{"argv": c.Argv, "cwd": cwd})
}

func judgeArgv(ctx context.Context, line scripts.Line) guard.Verdict {
	return guard.Judge(ctx, guard.Request{Argv: line.Argv, Dir: line.Dir, Env: os.Environ()})
}

func (c Command) announce(a *api.Action) {
	what := "a decision"
	switch {
	case a.State == api.Running:
		what = "the run that has already claimed this key"
	case a.State == api.Approved:
		what = "its turn"
	case a.Revision > 1:
		what = fmt.Sprintf("a decision on revision %d", a.Revision)
	}
	c.Note(fmt.Sprintf("Waiting for %s: %s", what, a.URL))
}

// runClaimed uses a claim. It returns its report, which has an exit code, or else why the outcome is unknown.
func (c Command) runClaimed(ctx context.Context, gate *api.Client, turn Turn, interruption error, signals <-chan os.Signal) (report api.Report, unknown string) {
	granted := termOf(turn.Action)
	cmd, err := acceptedCommand(turn.Action)
	if err = errors.Join(interruption, err); err != nil {
		return c.notStarted(turn, err), ""
	}
	if turn.Action.Edited {
		c.Note(fmt.Sprintf("A reviewer edited the command. Running %s in %s", redact.Credentials(fmt.Sprintf("%q", cmd.Args)), cmd.Dir))
	}
	stdout, stderr := &Excerpt{Limit: maxStdoutBytes}, &Excerpt{Limit: maxStderrBytes}
	cmd.Stdin = c.Stdin
	var process *supervisor.Process
	drain, err := startRelayed(cmd, io.MultiWriter(stdout, c.Stdout), io.MultiWriter(stderr, c.Stderr), func() (err error) {
		process, err = supervisor.Start(context.WithoutCancel(ctx), cmd, supervisor.Options{ShareGroup: true, Deadline: granted.killAt})
		return err
	})
	if err != nil {
		return c.notStarted(turn, err), ""
	}
	renewing, stopRenewing := context.WithCancel(context.WithoutCancel(ctx))
	claimLost := make(chan error, 1)
	go func() {
		if err := keepClaim(renewing, gate, turn, granted, process.Extend); err != nil {
			claimLost <- err
		}
	}()
	exit, stopped := c.await(process, signals, claimLost)
	stopRenewing()
	drain()
	switch {
	case exit.Expired || stopped && exit.Code != 0:
		return report, "The command was stopped"
	case exit.Code < 0 && exit.Signal == 0:
		return report, "The process that watched the command was killed"
	}
	report = api.Report{Claim: turn.Claim, Status: api.Failed, ExitCode: &exit.Code, Output: joinOutput(turn.Action, stdout.Bytes(), stderr.Bytes())}
	if exit.Signal != 0 {
		exit.Code = exitSignalBase + int(exit.Signal)
	} else if exit.Code == 0 {
		report.Status = api.Succeeded
	}
	return report, ""
}

// await passes signals on until the command ends. One that was broken off takes all that it started with it,
// or the write could go on while a person is asked whether it happened. stopped says that it was asked to end for its claim's sake.
func (c Command) await(process *supervisor.Process, signals <-chan os.Signal, claimLost <-chan error) (exit supervisor.Exit, stopped bool) {
	exited := make(chan supervisor.Exit)
	go func() { exited <- process.Wait() }()
	for signalled := false; ; {
		select {
		case signal := <-signals:
			signalled = true
			forward(process, signal)
		case why := <-claimLost:
			c.Note(fmt.Sprintf("The command is being stopped, since a person could have it run a second time: %v.", why))
			signalled, stopped = true, true
			forward(process, syscall.SIGTERM)
		case exit = <-exited:
			if exit.Code == 0 || exit.Code > 0 && !signalled {
				process.Release()
			} else if !process.Kill() {
				c.Note("Something that the command started may still be running.")
			}
			return exit, stopped
		}
	}
}

func (c Command) notStarted(turn Turn, why error) api.Report {
	report := NotRun(turn.Claim, why)
	c.Note(string(bytes.TrimSpace(report.Output)))
	report.Output, report.ExitCode = joinOutput(turn.Action, nil, report.Output), new(exitCannotStart)
	if errors.Is(why, exec.ErrNotFound) || errors.Is(why, fs.ErrNotExist) {
		report.ExitCode = new(exitNotFound)
	}
	return report
}

// acceptedCommand reads the claim's arguments strictly: an edit that it cannot follow in full must not run in part.
func acceptedCommand(a *api.Action) (*exec.Cmd, error) {
	var members map[string]any
	err := json.Unmarshal(a.Args, &members)
	cwd, _ := members["cwd"].(string)
	elements, _ := members["argv"].([]any)
	argv := words(elements)
	if err != nil || len(members) != 2 || cwd == "" || len(argv) == 0 || len(argv) != len(elements) {
		return nil, errors.New("the accepted arguments must be argv, a list of strings, and cwd, a directory, and nothing else")
	}
	cmd := exec.Command(argv[0], argv[1:]...) //nolint:gosec // running it is the point
	cmd.Dir = cwd
	cmd.Env = append(cmd.Environ(), "YESONCE_ACTION_ID="+a.ID)
	return cmd, nil
}

// report returns the action as the gate then has it. A failure leaves the exit status alone: the command has run.
func (c Command) report(ctx context.Context, gate *api.Client, a *api.Action, report api.Report, signals <-chan os.Signal) *api.Action {
	// One try is safe from signals, since whatever stopped the command often signals its parent too.
	first, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	reported, err := gate.Report(first, a.ID, report)
	if GateIsAway(err) || first.Err() != nil {
		c.Note(fmt.Sprintf("The gate does not answer. Trying for %s to report the outcome.", reportFor))
		limited, cancel := context.WithTimeout(ctx, reportFor)
		defer cancel()
		retrying, stop := UntilSignal(limited, signals)
		reported, err = Report(retrying, gate, a.ID, report)
		_ = stop()
	}
	if err != nil {
		c.Note(fmt.Sprintf("The command ended with status %d, but that could not be reported (%v). "+
			"It will not run again under this key, and a person will be asked what happened: %s", *report.ExitCode, err, a.URL))
		return a
	}
	return reported
}

// exitWithoutRunning gives the status of an action that was not ours to run, and replays its output if it has run.
func (c Command) exitWithoutRunning(ctx context.Context, gate *api.Client, a *api.Action) (int, error) {
	switch {
	case a.State == api.Succeeded, a.State == api.Failed:
		return c.replay(ctx, gate, a)
	case a.State == api.Uncertain, a.State == api.Ran:
		c.Note(a.Next + " " + a.URL)
		return ExitUncertain, nil
	case a.State.Ended():
		c.Note(a.Next)
		return ExitRefused, nil
	case a.State == api.Running:
		c.Note("Another run has claimed this key and has not reported yet, so nothing ran here. " + a.URL)
	case a.State == api.Approved:
		c.Note(a.Next + " " + a.URL)
	case a.Revision > 1:
		c.Note("It has changed since it was first shown, so it needs a new yes, and nothing ran. This is not a refusal: repeat the command to go on waiting. " + a.URL)
	default:
		c.Note("Nobody has decided yet, and nothing ran. This is not a refusal: repeat the command to go on waiting. " + a.URL)
	}
	return ExitUndecided, nil
}

func (c Command) replay(ctx context.Context, gate *api.Client, a *api.Action) (int, error) {
	c.Note(fmt.Sprintf("The key %q has had its run, so this is a replay, and nothing new ran. %s", a.Key, a.Next))
	if a.Edited {
		c.Note("The edited arguments were " + redact.Credentials(string(a.Args)))
	}
	if a.Result != nil && a.Result.Bytes > 0 && !a.Erased {
		output, err := gate.Output(ctx, a.ID)
		if err != nil {
			return 0, err
		}
		stdout, stderr, _ := bytes.Cut(output, stderrMark(a))
		if _, err := c.Stdout.Write(stdout); err != nil {
			return 0, err
		}
		_, _ = c.Stderr.Write(stderr)
	}
	switch {
	case a.State == api.Succeeded:
		return 0, nil
	case a.Result != nil && a.Result.ExitCode != nil && *a.Result.ExitCode != 0:
		return *a.Result.ExitCode, nil
	default:
		return 1, nil
	}
}

// joinOutput makes the one output that an action has, in a way that a replay can take apart again.
func joinOutput(a *api.Action, stdout, stderr []byte) []byte {
	if len(stderr) == 0 {
		return stdout
	}
	return slices.Concat(stdout, stderrMark(a), stderr)
}

func stderrMark(a *api.Action) []byte { return []byte("\n--- standard error of " + a.ID + " ---\n") }
