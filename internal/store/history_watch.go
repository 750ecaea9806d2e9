package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/sleep"
	"github.com/yesonce/yesonce/internal/store/evidence"
)

const verdictRetryDelay = 100 * time.Millisecond

// errUndecided says that a verdict waits for other processes. Meanwhile every write fails its guard.
var errUndecided = errors.New("the database has changed, and the gate is finding out whether anything is missing")

// historyWatch compares the database with what this process and its data directory remember of it.
// Checks may overlap, so that one on a dead connection holds up no other.
type historyWatch struct {
	pool *pgxpool.Pool
	gap  atomic.Pointer[action.Gap] // written under mu

	shared sharedStarts

	mu        sync.Mutex
	directory *evidence.Directory // nil in a command, which sends nothing
	memory    evidence.Memory
	mark      historyMark // as last seen
	// checks counts those begun. applied is the latest whose reading was applied.
	checks, applied int64
	rewinds         int64
	fileError       error
	journalError    error
	unwritten       []evidence.Entry // in a command
	// A verdict on undecided, an identity, has waited since undecidedAt.
	undecided   string
	undecidedAt time.Time
}

// WatchHistory checks the database against a data directory. From then on every new connection and every change to an action
// is checked too. A process calls it before it serves, and then CheckHistory several times a second.
func (s *Store) WatchHistory(ctx context.Context, directory *evidence.Directory) error {
	s.history.mu.Lock()
	s.history.directory = directory
	s.history.mu.Unlock()
	return s.CheckHistory(ctx)
}

// CheckHistory acts on whatever the database has forgotten, and remembers its newest event.
func (s *Store) CheckHistory(ctx context.Context) error {
	r, err := s.history.awaitVerdict(ctx)
	if err != nil {
		return err
	}
	if err := s.history.rememberNewest(ctx, r); err != nil || r.gap == nil || !r.gap.Marking {
		return err
	}
	return s.finishMarking(ctx, action.ActorGate)
}

// StopWatchingHistory notes in the data directory that this process has made its last commit.
func (s *Store) StopWatchingHistory() error {
	w := s.history
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.memory.Identity == "" || w.directory.Marker == "" {
		return nil
	}
	w.memory.Stopped = true
	return errors.Join(w.directory.Flush(w.memory), w.directory.CloseJournal())
}

// Rewinds counts the times that the log may have gone back under this process. What was read before one may be false.
func (s *Store) Rewinds() int64 {
	s.history.mu.Lock()
	defer s.history.mu.Unlock()
	return s.history.rewinds
}

// MemoryError says why the data directory did not take the latest write, if it did not.
func (s *Store) MemoryError() error {
	s.history.mu.Lock()
	defer s.history.mu.Unlock()
	return errors.Join(s.history.fileError, s.history.journalError)
}

// RememberCommand has a data directory remember what a short command wrote. It remembers nothing of a database that
// its gate has not served from: a trial restore must not make the real one look incomplete.
func (s *Store) RememberCommand(ctx context.Context, directory *evidence.Directory) error {
	if len(s.wrote) == 0 || directory.Marker == "" {
		return nil
	}
	ctx, cancel := bounded(ctx)
	defer cancel()
	r, err := readHistory(ctx, s.pool, nil)
	if err != nil || !slices.ContainsFunc(directory.Others(r.log), func(m evidence.Memory) bool { return m.Identity == r.Identity }) {
		return err
	}
	if entries := s.history.unwritten; len(entries) > 0 {
		if err := errors.Join(directory.Append(r.log, entries), directory.CloseJournal()); err != nil {
			return err
		}
	}
	return directory.Write(evidence.Memory{Log: r.log, Identity: r.Identity, Newest: r.newest, SeenAt: r.now, Command: true})
}

func (w *historyWatch) watching() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.directory != nil
}

// checkConnection keeps a new connection from answering for a database that has not been checked.
func (w *historyWatch) checkConnection(ctx context.Context, conn *pgx.Conn) error {
	if !w.watching() {
		return nil
	}
	if _, err := w.check(ctx, conn); !errors.Is(err, errUndecided) {
		return err
	}
	return nil
}

// awaitVerdict repeats check until it has a verdict.
func (w *historyWatch) awaitVerdict(ctx context.Context) (historyReading, error) {
	for {
		r, err := w.check(ctx, w.pool)
		if !errors.Is(err, errUndecided) || !sleep.For(ctx, verdictRetryDelay) {
			return r, err
		}
	}
}

// check returns once the database and the memory agree, with any difference recorded in the database.
func (w *historyWatch) check(ctx context.Context, conn connection) (historyReading, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	for {
		// Memories are read first, so that each of their commits is older than the reading.
		w.mu.Lock()
		w.checks++
		number, own, directory := w.checks, w.memory, *w.directory
		w.mu.Unlock()
		others := directory.Others(own.Log)
		r, err := readHistory(ctx, conn, evidence.Commits(append(others, own)...))
		if err != nil {
			return r, err
		}
		if r.log != own.Log {
			w.switchLog(own.Log, r.log)
			continue
		}
		verdict := evidence.Judge(r.Database, &directory, own, others)
		first, shared := r.servedBy(&directory)
		if verdict.Finding == evidence.Unchanged && r.Recorded != "" && first == r.Directory && shared == r.Shared {
			w.applyReading(number, r)
			return r, nil
		}
		if !w.hasWaited(r.Identity, verdict.Patience) {
			return r, errUndecided
		}
		if err := recordVerdict(ctx, conn, r, &directory, verdict); err != nil {
			return r, err
		}
	}
}

// switchLog starts a memory of another log, to which nothing remembered of the old one applies.
func (w *historyWatch) switchLog(old, log string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.memory.Log != old {
		return
	}
	if w.memory.Identity != "" {
		w.rewinds++
		w.directory.StartFile()
	}
	w.memory, w.mark = evidence.Memory{Log: log}, historyMark{}
}

func (w *historyWatch) hasWaited(identity string, delay time.Duration) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.undecided != identity {
		w.undecided, w.undecidedAt = identity, time.Now()
	}
	return time.Since(w.undecidedAt) >= delay
}

// applyReading makes a reading the view that writes rest on.
func (w *historyWatch) applyReading(number int64, r historyReading) {
	w.mu.Lock()
	defer w.mu.Unlock()
	m := &w.memory
	if number < w.applied || m.Log != r.log {
		return
	}
	first, known := m.Identity == "", w.gap.Load()
	forgotten := slices.ContainsFunc(evidence.Commits(*m), r.lacks)
	if !first && (m.Identity != r.Identity || forgotten || r.gap != nil && (known == nil || !known.To.Equal(r.gap.To))) {
		w.rewinds++
	}
	// A recorded gap accounts for these, and the guard would otherwise go on missing them.
	m.Own = slices.DeleteFunc(slices.Clone(m.Own), r.lacks)
	if r.lacks(m.Newest) {
		m.Newest = evidence.Commit{}
	}
	m.Identity, m.Synchronous, m.SeenAt = r.Identity, r.synchronous, r.now
	w.applied, w.mark, w.undecided = number, r.mark, ""
	w.gap.Store(r.gap)
	if first {
		// After a power cut, an earlier process's orderly stop must not look like the latest thing that happened.
		m.BeganAt = r.now
		w.save(w.directory.Flush)
	} else {
		w.save(w.directory.Write)
	}
}

// save is called with mu held.
func (w *historyWatch) save(write func(evidence.Memory) error) {
	if w.directory.Marker != "" {
		w.fileError = write(w.memory)
	}
}

func (w *historyWatch) rememberNewest(ctx context.Context, r historyReading) error {
	w.mu.Lock()
	known := w.memory.Newest
	w.mu.Unlock()
	if known.Position == r.newest.Position && known.At.Equal(r.newest.At) {
		return nil
	}
	// A commit whose wait was cut short shows here and not on the standby. Nobody was told of it, so a failover may drop it.
	if r.synchronous {
		ctx, cancel := bounded(ctx)
		defer cancel()
		awaitStandby := func(conn *pgxpool.Conn) error { return execOn(ctx, conn, "await_standby_of_history", args{}) }
		if err := onConnection(ctx, w.pool, awaitStandby); err != nil {
			return err
		}
	}
	w.mu.Lock()
	if w.memory.Log == r.log && w.memory.Identity == r.Identity && w.memory.Newest == known {
		w.memory.Newest = r.newest
		w.save(w.directory.Write)
	}
	own, directory, saved := w.memory, *w.directory, w.fileError == nil
	w.mu.Unlock()
	if saved && directory.Marker != "" {
		directory.Prune(own)
	}
	return nil
}
