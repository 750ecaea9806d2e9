package caller

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// previewLimit leaves room, under the gate's 1 MiB, for invalid bytes that grow when they are replaced.
const (
	previewLimit      = 480 << 10
	previewErrorLimit = 2 << 10
)

// PreviewWith returns a Request.Preview that runs a shell line in the arguments' cwd, with the arguments on
// standard input, and shows its standard output. For an empty line it returns nil.
func PreviewWith(line string) func(context.Context, json.RawMessage) (string, error) {
	if line == "" {
		return nil
	}
	return func(ctx context.Context, args json.RawMessage) (string, error) {
		var members map[string]any
		_ = json.Unmarshal(args, &members) // without a cwd, it runs where this process does
		cmd := shell(ctx, line)
		cmd.Dir = workingDir(members)
		cmd.Stdin = strings.NewReader(string(args))

		shown, complaint, whole := &Excerpt{Limit: previewLimit}, &Excerpt{Limit: previewErrorLimit}, sha256.New()
		finish, err := start(cmd, io.MultiWriter(shown, whole), complaint)
		if err == nil {
			err = finish()
		}
		if err != nil {
			return "", fmt.Errorf("the preview command failed (%w), so nothing ran; it must exit with 0\n%s", err, complaint.Bytes())
		}
		text := string(shown.Bytes())
		if shown.total > previewLimit || !utf8.ValidString(text) {
			// The hash makes a change in what cannot be shown void the yes too.
			text = fmt.Sprintf("%s\n[yesonce: the SHA-256 of the whole preview is %x]", strings.ToValidUTF8(text, "\uFFFD"), whole.Sum(nil))
		}
		return text, nil
	}
}

// workingDir is where the call would run: a tool's own cwd or workdir may be relative to its host's.
func workingDir(args map[string]any) (dir string) {
	for _, name := range []string{"host_cwd", "cwd", "workdir"} {
		if step, _ := args[name].(string); filepath.IsAbs(step) {
			dir = step
		} else {
			dir = filepath.Join(dir, step)
		}
	}
	return dir
}
