package caller

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/yesonce/yesonce/internal/caller/guard"
	"github.com/yesonce/yesonce/internal/caller/scripts"
)

const (
	// These leave room for the scripts, under the gate's 1 MiB.
	maxPreviewBytes = 480 << 10
	maxLossBytes    = 128 << 10

	maxPreviewErrorBytes = 2 << 10
	maxTargetBytes       = 255
)

// Preview looks at what a call would do. It is made at the submit and again at each claim, and a difference voids the yes.
type Preview struct {
	// Command, if set, is a shell line whose standard output is shown. It runs in the arguments' cwd, and reads them as its input.
	Command string
	// Argument, if set, names the argument that holds a command line. Its scripts and variables are shown.
	Argument   string
	IgnoredEnv []string
	// Judge, if set, asks the guard what that line would destroy.
	Judge func(context.Context, scripts.Line) guard.Verdict
	// Host names the coding agent that would run the call, if one would.
	Host string
}

// look is what a preview found.
type look struct {
	text           *string // nil if there is nothing to show
	effect, target string
}

// Line reads from a call's arguments where it would run, and its command line if it has one.
func (p Preview) Line(args json.RawMessage) scripts.Line {
	var members map[string]any
	_ = json.Unmarshal(args, &members) // without a cwd, it runs where this process does
	text, _ := members[p.Argument].(string)
	return scripts.Line{Argv: words(members[p.Argument]), Shell: text, Dir: workingDir(members), Ignored: p.IgnoredEnv, MoreVariables: p.Host != ""}
}

func (p Preview) look(ctx context.Context, args json.RawMessage) (look, error) {
	line := p.Line(args)
	var found look
	var parts []string
	if p.Judge != nil {
		if verdict := p.Judge(ctx, line); verdict.Ask {
			found.effect, found.target = verdict.Effect, shortened(verdict.Target, maxTargetBytes)
			parts = append(parts, p.describeLoss(verdict, line.Dir))
		}
	}
	if p.Command != "" {
		output, err := previewOutput(ctx, p.Command, line.Dir, args)
		if err != nil {
			return look{}, err
		}
		parts = append(parts, output)
	}
	if p.Argument != "" {
		if text, err := line.Describe(ctx); err != nil {
			return look{}, err
		} else if text != "" {
			parts = append(parts, text)
		}
	}
	if parts != nil {
		found.text = new(strings.Join(parts, "\n"))
	}
	return found, nil
}

// describeLoss ends with a digest, since the gate compares only the text, and that does not show all that would be lost.
func (p Preview) describeLoss(verdict guard.Verdict, dir string) string {
	place := "In " + dir
	if verdict.Branch != "" {
		place += ", on the branch " + verdict.Branch
	}
	if p.Host != "" {
		place += ", for " + p.Host
	}
	detail := strings.TrimRight(shortened(verdict.Preview, maxLossBytes), "\n")
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", verdict.Effect, verdict.Target, verdict.Compared))
	return fmt.Sprintf("%s\n\n# %s\n# Digest of what would be lost: %x\n", detail, strings.ToValidUTF8(place, "?"), digest[:16])
}

// shortened returns valid UTF-8 of at most limit bytes.
func shortened(text string, limit int) string {
	if text = strings.ToValidUTF8(text, "?"); len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
}

func previewOutput(ctx context.Context, line, dir string, args json.RawMessage) (string, error) {
	cmd := shell(ctx, line)
	cmd.Dir, cmd.Stdin = dir, bytes.NewReader(args)
	shown, complaint, whole := &Excerpt{Limit: maxPreviewBytes}, &Excerpt{Limit: maxPreviewErrorBytes}, sha256.New()
	drain, err := startRelayed(cmd, io.MultiWriter(shown, whole), complaint, cmd.Start)
	if err == nil {
		err = cmd.Wait()
		drain()
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) { // that is only standard input, left open
		return "", fmt.Errorf("the preview command failed (%w), so nothing ran; it must exit with 0\n%s", err, complaint.Bytes())
	}
	text := string(shown.Bytes())
	if shown.total > maxPreviewBytes || !utf8.ValidString(text) {
		// The hash makes a change in what cannot be shown void the yes too.
		text = fmt.Sprintf("%s\n[yesonce: the SHA-256 of the whole preview is %x]", strings.ToValidUTF8(text, "\uFFFD"), whole.Sum(nil))
	}
	return text, nil
}

// words returns the strings of an argument that is a list.
func words(argument any) (texts []string) {
	elements, _ := argument.([]any)
	for _, element := range elements {
		if text, ok := element.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// workingDir is where the call would run: a tool's own directory may be relative to its host's.
func workingDir(args map[string]any) (dir string) {
	for _, name := range []string{"host_cwd", "cwd", "workdir", "dir_path", "working_directory"} {
		if step, _ := args[name].(string); filepath.IsAbs(step) {
			dir = step
		} else {
			dir = filepath.Join(dir, step)
		}
	}
	return dir
}
