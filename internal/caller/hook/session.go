package hook

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/yesonce/yesonce/internal/caller"
	"github.com/yesonce/yesonce/internal/caller/hosts"
)

// maxSessionIdle is how long the directory of an unused session is kept.
const maxSessionIdle = 7 * 24 * time.Hour

// session is the private directory in which the hook's processes keep what they know of one of the host's sessions.
type session struct {
	dir   string
	named bool
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// openSession tries two places, since some hosts give a hook no home, or one that it cannot write.
func openSession(id string) (session, error) {
	parents := []string{filepath.Join(os.TempDir(), fmt.Sprintf("yesonce-sessions-%d", os.Getuid()))}
	if cache, err := os.UserCacheDir(); err == nil {
		parents = []string{filepath.Join(cache, "yesonce", "sessions"), parents[0]}
	}
	var causes error
	for _, parent := range parents {
		s := session{dir: filepath.Join(parent, digest(id)), named: id != ""}
		err := s.create()
		if err == nil {
			return s, nil
		}
		causes = errors.Join(causes, err)
	}
	return session{}, fmt.Errorf("no directory can hold the claim: %w", causes)
}

// create refuses a parent that is a link or another user's: anyone can put one in the temporary directory,
// and would then choose what removeIdleSessions removes and which tickets are read.
func (s session) create() error {
	parent := filepath.Dir(s.dir)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	if info, err := os.Lstat(parent); err != nil || !info.IsDir() || !isOwn(info) {
		return cmp.Or(err, fmt.Errorf("%s is a link or another user's; remove it", parent))
	}
	// Chmod fails on a file system that is read-only.
	return cmp.Or(os.Chmod(parent, 0o700), os.MkdirAll(s.dir, 0o700)) //nolint:gosec // it is a directory
}

// startSession records the time anew when a session is resumed, since what was made in between is not the agent's.
func startSession(e *hosts.Event) {
	s, err := openSession(e.Session)
	if err != nil {
		return // then no file counts as the agent's own
	}
	if !e.Continues {
		_ = os.Remove(s.beganPath())
	}
	s.began()
}

func (s session) beganPath() string { return filepath.Join(s.dir, "began") }

// began returns when the hook first heard of the session, or zero. It is a file's time, so that it comes from the same
// clock as the times that it is compared with.
func (s session) began() time.Time {
	if !s.named {
		return time.Time{}
	}
	info, err := os.Stat(s.beganPath())
	if err != nil {
		s.removeIdleSessions()
		_ = os.WriteFile(s.beganPath(), nil, 0o600)
		if info, err = os.Stat(s.beganPath()); err != nil {
			return time.Time{}
		}
	}
	return info.ModTime()
}

func (s session) removeIdleSessions() {
	parent := filepath.Dir(s.dir)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		path := filepath.Join(parent, entry.Name())
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxSessionIdle && path != s.dir {
			_ = os.RemoveAll(path)
		}
	}
}

// ticket carries a claim from the process before a call to the process after it. It holds no command, only digests.
type ticket struct {
	Action   string `json:"action"`
	URL      string `json:"url"`
	Claim    string `json:"claim"`
	CallID   string `json:"call_id"`
	Hook     string `json:"hook"`
	Asked    string `json:"asked"`
	Accepted string `json:"accepted"`
	Edited   bool   `json:"edited"`
}

func (h Hook) newTicket(c call, turn caller.Turn, input hosts.Members) ticket {
	return ticket{
		Action: turn.Action.ID, URL: turn.Action.URL, Claim: turn.Claim, CallID: c.CallID, Hook: h.Program,
		Asked: digest(c.subject(c.Input)), Accepted: digest(c.subject(input)), Edited: turn.Action.Edited,
	}
}

func (s session) ticketPath(action string) string {
	return filepath.Join(s.dir, digest(action)+".json")
}

func (s session) put(t ticket) error {
	text, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return os.WriteFile(s.ticketPath(t.Action), text, 0o600)
}

func (s session) tickets() []ticket {
	var found []ticket
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if t, ok := readTicket(filepath.Join(s.dir, entry.Name())); ok {
			found = append(found, t)
		}
	}
	return found
}

// readTicket finds none in an empty file, nor one that another process is still writing, or has just removed.
func readTicket(path string) (t ticket, found bool) {
	text, err := os.ReadFile(path) //nolint:gosec // our own file
	found = err == nil && json.Unmarshal(text, &t) == nil
	return t, found
}

func (s session) remove(t ticket) { _ = os.Remove(s.ticketPath(t.Action)) }
