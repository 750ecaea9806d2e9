package scripts

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/text/bom"
	"github.com/yesonce/yesonce/internal/text/lazy"
)

// These leave room for a --preview under the gate's 1 MiB. What is not shown is still compared, by its hash.
const (
	shownBytes    = 256 << 10
	variableBytes = 64 << 10
	parsedBytes   = 4 << 20
	maxFiles      = 256
)

// language is how a file is read.
type language int

const (
	byFirstLine language = iota // it is run as a program
	shellCode
	otherCode
)

var (
	shellFirstLine = lazy.Regexp(`^#![^\n]*[/ ](ba|da|z|k|a)?sh\b`)
	variablesFile  = lazy.Regexp(`^\.env|\.env$`)
)

// file shows a script, and follows what it starts and reads. It reports whether there is such a file.
func (l *look) file(at place, name string, lang language) bool {
	path := resolve(at.dir, name)
	// Reading a pipe or a device would take what the command is meant to get.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/") {
		return false
	}
	if l.seen[path] || len(l.seen) >= maxFiles {
		return true
	}
	l.seen[path] = true
	title, inside := l.title(path)
	var head []byte
	rest, err := os.Open(path)
	if err == nil {
		defer func() { _ = rest.Close() }()
		head, err = io.ReadAll(io.LimitReader(rest, parsedBytes))
	}
	if err != nil {
		l.files = append(l.files, fmt.Sprintf("# --- %s cannot be read ---\n", title))
		return true
	}
	const firstLines = 1 << 10
	binary := bytes.IndexByte(head[:min(len(head), firstLines)], 0) >= 0
	text := string(bom.Decode(head))
	switch {
	case binary && lang == byFirstLine && !inside && filepath.IsAbs(name):
		return true // an installed program, whose build may differ from one machine to the next
	case binary:
		l.files = append(l.files, fmt.Sprintf("# --- %s is not text; %s ---\n", title, hashOf(head, rest)))
		return true
	case variablesFile().MatchString(filepath.Base(path)) && lang == shellCode:
		text = withoutCredentials(text)
		head = []byte(text)
	}
	l.show(title, head, rest)
	if at.script, at.depth = path, at.depth+1; lang == shellCode || lang == byFirstLine && (shellFirstLine().MatchString(text) || !strings.HasPrefix(text, "#!")) {
		l.shell(at, text)
	} else {
		l.code(text)
	}
	return true
}

func (l *look) show(title string, head []byte, rest io.Reader) {
	shown := strings.ToValidUTF8(string(head[:min(len(head), l.room)]), "?")
	l.room -= len(shown)
	if shown != string(head) {
		title += " is not shown in full; " + hashOf(head, rest)
	}
	if !strings.HasSuffix(shown, "\n") {
		shown += "\n"
	}
	l.files = append(l.files, fmt.Sprintf("# --- %s ---\n%s", title, shown))
}

func hashOf(head []byte, rest io.Reader) string {
	hash := sha256.New()
	size, err := io.Copy(hash, io.MultiReader(bytes.NewReader(head), rest))
	if err != nil {
		return "it cannot be read to its end"
	}
	return fmt.Sprintf("it has %d bytes and the SHA-256 %x", size, hash.Sum(nil))
}

func bounded(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%s… (%s)\n", strings.ToValidUTF8(text[:limit], ""), hashOf([]byte(text), strings.NewReader("")))
}

func (l *look) title(path string) (title string, inside bool) {
	if relative, err := filepath.Rel(l.line.Dir, path); err == nil && filepath.IsLocal(relative) {
		return relative, true
	}
	return path, false
}

func resolve(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

var (
	installedDir = lazy.Regexp(`^/(usr|bin|sbin|opt|snap|nix)(/|$)|/(\.[^/]+|node_modules|venv|[a-z]*conda\d?|linuxbrew)/`)
	scriptNames  = []string{".sh", ".bash", ".zsh", ".py", ".rb", ".pl", ".js", ".ts"}
)

// onPath shows a script that PATH finds, unless a package manager installed it.
func (l *look) onPath(at place, name string) bool {
	for _, dir := range filepath.SplitList(l.value(at, "PATH")) {
		path := resolve(resolve(at.dir, dir), name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			own := slices.Contains(scriptNames, filepath.Ext(name)) || !installedDir().MatchString(filepath.ToSlash(path))
			return own && l.file(at, path, byFirstLine)
		}
	}
	return false
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o111 != 0
}
