package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store/evidence"
)

const (
	// journalSlack allows for changes that commit in another order than that of their times.
	journalSlack = time.Minute
	sharedAtOnce = 5000
)

// requestHash is the same for an agent's retry as for the submit that made a. A first step stands for its changeset.
func requestHash(a *action.Action) string {
	content := a.FirstFingerprint
	if a.IsStep() {
		content = "changeset " + content
	}
	sum := sha256.Sum256([]byte(a.Agent + "\n" + content + "\n" + a.Key))
	return hex.EncodeToString(sum[:16])
}

// journalEntries returns what the data directory is to keep of a group. An unanswered one may have applied any of its changes.
func journalEntries(group []*change, unanswered bool) (entries []evidence.Entry) {
	for _, c := range group {
		switch {
		case c.Action == nil || !c.applied && !unanswered:
		case c.starts() && c.State == action.Running && !c.Keyless() && c.Step <= 1:
			entries = append(entries, evidence.Entry{At: c.Now, Kind: evidence.Started, Subject: c.ID, Detail: requestHash(c.Action)})
		case c.Unsaved().Erased && !unanswered && !strings.HasPrefix(c.events[len(c.events)-1].Actor, "system:"): // retention repeats its own
			entries = append(entries, evidence.Entry{At: c.Now, Kind: evidence.Erased, Subject: c.ID})
		}
	}
	return entries
}

// revokeEntries returns the revokes among the events of a change of access.
func revokeEntries(events []action.Event, now time.Time) (entries []evidence.Entry) {
	for _, event := range events {
		var data struct {
			Name    string `json:"name"`
			TokenID string `json:"token_id"`
		}
		_ = json.Unmarshal(event.Data, &data) // other events may have other types under these names
		switch kind := evidence.Kind(event.Type); kind {
		case evidence.NameRevoked:
			entries = append(entries, evidence.Entry{At: now, Kind: kind, Subject: data.Name, Detail: event.Actor})
		case evidence.TokenRevoked:
			entries = append(entries, evidence.Entry{At: now, Kind: kind, Subject: data.TokenID, Detail: data.Name})
		}
	}
	return entries
}

// journal appends to the data directory's journal. A command has no directory until its end, and keeps the entries until then.
func (w *historyWatch) journal(entries []evidence.Entry) {
	if len(entries) == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.directory == nil {
		w.unwritten = append(w.unwritten, entries...)
	} else if w.directory.Marker != "" {
		w.journalError = w.directory.Append(w.memory.Log, entries)
	}
}

// journalOf yields what this data directory remembers of about the time of a gap.
func (w *historyWatch) journalOf(gap *action.Gap) iter.Seq[evidence.Entry] {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.directory == nil {
		return slices.Values([]evidence.Entry{})
	}
	directory := *w.directory
	return directory.Journal(w.memory.Log, gap.From.Add(-journalSlack), gap.To.Add(journalSlack))
}

// sharedStarts says for which gap this process has put its data directory's starts into the database.
type sharedStarts struct {
	mu  sync.Mutex
	gap string
}

// ShareForgottenStarts tells the database, and so every process, of the starts in a gap that this data directory remembers.
func (s *Store) ShareForgottenStarts(ctx context.Context, gap *action.Gap) error {
	shared := &s.history.shared
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if shared.gap == gap.ID() {
		return nil
	}
	var ids, requests []string
	flush := func() error {
		err := s.exec(ctx, "add_forgotten_starts", args{"ids": ids, "requests": requests})
		ids, requests = nil, nil
		return err
	}
	for e := range s.history.journalOf(gap) {
		if e.Kind != evidence.Started {
			continue
		}
		if ids, requests = append(ids, e.Subject), append(requests, e.Detail); len(ids) == sharedAtOnce {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	err := flush()
	if err == nil {
		shared.gap = gap.ID()
	}
	return err
}

// ForgottenStart returns the id under which the same request as a's was started in a gap, or "". With no gap it asks nothing.
func (s *Store) ForgottenStart(ctx context.Context, a *action.Action) (string, error) {
	gap := s.KnownGap()
	if gap == nil || a.Keyless() {
		return "", nil
	}
	if err := s.ShareForgottenStarts(ctx, gap); err != nil {
		return "", err
	}
	return zeroIfNotFound(one(ctx, s, pgx.RowTo[string], "find_forgotten_start", args{"request": requestHash(a)}))
}

// ForgottenRemovals returns the revokes and erasures in a gap that this data directory remembers. Tokens and actions may have had theirs since.
func (s *Store) ForgottenRemovals(ctx context.Context, gap *action.Gap) (forgotten []evidence.Entry, err error) {
	for e := range s.history.journalOf(gap) {
		missing := e.Kind != evidence.Started
		if e.Kind == evidence.NameRevoked {
			if missing, err = one(ctx, s, pgx.RowTo[bool], "lacks_revoke", args{"name": e.Subject, "since": e.At}); err != nil {
				return nil, err
			}
		}
		if missing {
			forgotten = append(forgotten, e)
		}
	}
	return forgotten, nil
}
