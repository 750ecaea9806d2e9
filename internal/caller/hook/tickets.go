package hook

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// ticketLife is how long a ticket waits for a host that never sent the event after its call.
const ticketLife = 7 * 24 * time.Hour

// ticket carries a claim from the process before a call to the process after it. It is good only for a report:
// no call is ever let through on a ticket.
type ticket struct {
	Action string `json:"action"`
	Claim  string `json:"claim"`
	Notice string `json:"notice,omitempty"` // for the model, with the call's result
}

// ticketName is the same before and after a call that runs with this input.
func (e *event) ticketName(input members) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", e.Session, e.Tool, cmp.Or(e.CallID, e.subject(input)))))
}

// drawer is a private directory of tickets.
type drawer string

// drawers lists the places to try. Some hosts give a hook no home, or one that it cannot write.
func drawers() []drawer {
	fallback := drawer(filepath.Join(os.TempDir(), fmt.Sprintf("yesonce-claims-%d", os.Getuid())))
	if cache, err := os.UserCacheDir(); err == nil {
		return []drawer{drawer(filepath.Join(cache, "yesonce", "claims")), fallback}
	}
	return []drawer{fallback}
}

func openDrawer() (drawer, error) {
	var causes error
	for _, d := range drawers() {
		// Chmod fails on another user's directory, and on a file system that is read-only.
		err := cmp.Or(os.MkdirAll(string(d), 0o700), os.Chmod(string(d), 0o700)) //nolint:gosec // it is a directory
		if err == nil {
			d.removeOld()
			return d, nil
		}
		causes = errors.Join(causes, err)
	}
	return "", fmt.Errorf("no directory can hold the claim: %w", causes)
}

// findTicket returns a nil ticket if there is none.
func findTicket(name string) (drawer, *ticket, error) {
	for _, d := range drawers() {
		if _, err := os.Stat(d.path(name)); err != nil {
			continue
		}
		var t ticket
		text, err := os.ReadFile(d.path(name))
		if errors.Is(err, fs.ErrNotExist) {
			break
		}
		if err = cmp.Or(err, json.Unmarshal(text, &t)); err != nil {
			return "", nil, fmt.Errorf("reading %s: %w", d.path(name), err)
		}
		return d, &t, nil
	}
	return "", nil, nil
}

func (d drawer) path(name string) string { return filepath.Join(string(d), name) }

func (d drawer) put(name string, t ticket) error {
	text, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return os.WriteFile(d.path(name), text, 0o600)
}

func (d drawer) remove(name string) { _ = os.Remove(d.path(name)) }

func (d drawer) removeOld() {
	entries, _ := os.ReadDir(string(d))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > ticketLife {
			d.remove(entry.Name())
		}
	}
}
