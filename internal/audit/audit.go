// Package audit owns the proof that the event log is whole: a Merkle tree over its entries (RFC 6962), signed
// checkpoints, exports, receipts, and their verification. docs/audit.md states the formats.
package audit

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/yesonce/yesonce/internal/store"
)

const (
	maxSignBatch = 2048
	// signerTimeout is how long a process without the key waits for one that has it to make progress.
	signerTimeout = 5 * time.Second
	signerPoll    = 100 * time.Millisecond
)

var (
	// ErrWrongKey says that this process does not hold the key that signs the log.
	ErrWrongKey = errors.New("wrong audit key")
	// ErrAltered says that the database contradicts what was signed.
	ErrAltered = errors.New("the audit log in the database was altered")
)

// Log signs a database's events. It is safe for concurrent use, and any number of processes may have one.
type Log struct {
	store         *store.Store
	keys          Keyring
	signerTimeout time.Duration

	lock chan struct{} // a mutex whose wait can be cancelled; it guards key
	key  *Key
	// latest is the newest checkpoint that this process has signed or checked. Nothing that contradicts it is signed.
	latest atomic.Pointer[signedTree]
}

// signedTree is a seal whose signature has been checked, and what it says.
type signedTree struct {
	Seal
	Checkpoint
	signer *Key
}

// New makes a Log. It does nothing until it is asked.
func New(st *store.Store, keys Keyring) *Log {
	return &Log{store: st, keys: keys, signerTimeout: signerTimeout, lock: make(chan struct{}, 1)}
}

// Latest returns the newest checkpoint that this process has signed or checked, without asking the database.
func (l *Log) Latest() (Seal, bool) {
	if latest := l.latest.Load(); latest != nil {
		return latest.Seal, true
	}
	return Seal{}, false
}

// Sign signs one batch of the events that have their place in the log, and reports whether more are waiting.
func (l *Log) Sign(ctx context.Context) (more bool, err error) {
	err = l.locked(ctx, func() error {
		head, logSize, err := l.store.AuditHead(ctx)
		if err != nil {
			return err
		}
		from, err := l.checkHead(ctx, head, logSize)
		if err != nil || from.Size == logSize && from.Note != "" {
			return err
		}
		to := min(logSize, from.Size+maxSignBatch)
		more = to < logSize
		return l.extend(ctx, from, to)
	})
	if errors.Is(err, store.ErrConflict) {
		return true, nil
	}
	return more, err
}

func (l *Log) locked(ctx context.Context, step func() error) error {
	select {
	case l.lock <- struct{}{}:
		defer func() { <-l.lock }()
		return step()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// signAll signs everything that was committed before the call.
func (l *Log) signAll(ctx context.Context) (*signedTree, error) {
	size, err := l.store.LogSize(ctx)
	for err == nil {
		_, err = l.Sign(ctx)
		if latest := l.latest.Load(); err == nil && latest != nil && latest.Size >= size {
			return latest, nil
		}
	}
	return nil, err
}

// Checkpoint returns a checkpoint over everything committed before the call. If this process cannot sign one,
// it returns the database's latest, if there is any, along with the reason.
func (l *Log) Checkpoint(ctx context.Context) (Seal, error) {
	signed, err := l.signAll(ctx)
	if err == nil {
		return signed.Seal, nil
	}
	head, _, failure := l.store.AuditHead(ctx)
	if failure != nil {
		return Seal{}, failure
	}
	return sealOf(head), err
}

// awaitCheckpoint is Checkpoint, but without the key it gives the processes that have it time to sign.
func (l *Log) awaitCheckpoint(ctx context.Context) (Seal, error) {
	seal, refusal := l.Checkpoint(ctx)
	if !errors.Is(refusal, ErrWrongKey) {
		return seal, refusal
	}
	size, err := l.store.LogSize(ctx)
	var signed int64
	for giveUp := time.Now().Add(l.signerTimeout); err == nil; time.Sleep(signerPoll) {
		var head store.AuditHead
		switch head, _, err = l.store.AuditHead(ctx); {
		case err != nil:
		case head.Size >= size:
			return sealOf(head), nil
		case head.Size > signed:
			signed, giveUp = head.Size, time.Now().Add(l.signerTimeout)
		case time.Now().After(giveUp):
			return sealOf(head), refusal
		}
	}
	return Seal{}, err
}

func sealOf(head store.AuditHead) Seal {
	return Seal{Note: head.Checkpoint, Key: head.PublicKey, Handovers: head.Handovers}
}

// checkHead checks that this process holds the key of the database's checkpoint, and that it extends the last one seen.
func (l *Log) checkHead(ctx context.Context, head store.AuditHead, logSize int64) (*signedTree, error) {
	known := l.latest.Load()
	if head.Checkpoint == "" {
		return l.begin(ctx, known)
	}
	if l.key == nil || l.key.Public != head.PublicKey {
		key, err := l.keys.Find(head.PublicKey)
		if err != nil {
			return nil, err
		}
		l.key = key
	}
	found := &signedTree{Seal: sealOf(head), signer: l.key}
	var err error
	if known != nil && known.Note == found.Note && known.Key == found.Key {
		found.Checkpoint = known.Checkpoint // whose signature needs no second check
	} else if found.Checkpoint, err = found.open(); err != nil {
		return nil, altered("%v", err)
	}
	if logSize < found.Size {
		return nil, altered("%d events were signed, and only %d are left", found.Size, logSize)
	}
	if known != nil && known.Checkpoint != found.Checkpoint {
		if err := l.checkExtends(ctx, found.Checkpoint, known.Checkpoint); err != nil {
			return nil, err
		}
	}
	l.latest.Store(found)
	return found, nil
}

// begin returns the empty tree of a log that was never signed.
func (l *Log) begin(ctx context.Context, known *signedTree) (*signedTree, error) {
	_, err := l.store.Tile(ctx, 0, 0)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if err == nil || known != nil {
		// Another process may have signed the first checkpoint just now.
		if head, _, err := l.store.AuditHead(ctx); err != nil || head.Checkpoint != "" {
			return nil, errors.Join(store.ErrConflict, err)
		}
		return nil, altered("its checkpoint is gone")
	}
	key, err := l.keys.Ensure()
	if err != nil {
		return nil, err
	}
	return &signedTree{
		Seal: Seal{Key: key.Public}, Checkpoint: Checkpoint{Origin: key.signer.Name(), Root: new(rootHasher).root()}, signer: key,
	}, nil
}

func (l *Log) checkExtends(ctx context.Context, found, known Checkpoint) error {
	contradiction := altered("it does not continue the checkpoint of %d events that this process saw earlier; "+
		"if you restored a backup, restart the process", known.Size)
	if found.Origin != known.Origin || found.Size <= known.Size {
		return contradiction
	}
	if known.Size == 0 {
		return nil
	}
	proof, err := tlog.ProveTree(found.Size, known.Size, l.tree(ctx, found.Size))
	if err == nil && tlog.CheckTree(proof, found.Size, found.Root, known.Size, known.Root) != nil {
		return contradiction
	}
	return err
}

// extend adds the events before position to. It builds only on hashes that lead to the root that was signed last.
func (l *Log) extend(ctx context.Context, from *signedTree, to int64) error {
	tree := l.tree(ctx, from.Size)
	root, err := tlog.TreeHash(tree.size, tree)
	if err != nil {
		return err
	}
	if root != from.Root {
		return altered("its stored hashes do not lead to its checkpoint")
	}
	events, err := l.store.Log(ctx, from.Size, to, "", maxSignBatch)
	if err != nil {
		return err
	}
	if int64(len(events)) != to-from.Size {
		return altered("an event between positions %d and %d is missing", from.Size, to-1)
	}
	var leaf []byte
	for i, event := range events {
		if event.Position != from.Size+int64(i) {
			return altered("the event at position %d is out of order", event.Position)
		}
		leaf = appendLeaf(leaf[:0], event)
		if err := tree.append(0, tlog.RecordHash(leaf)); err != nil {
			return err
		}
	}
	next := *from
	next.Size = to
	if next.Root, err = tlog.TreeHash(tree.size, tree); err != nil {
		return err
	}
	return l.publish(ctx, from.Note, &next, tree.changedTiles())
}

func altered(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrAltered, fmt.Sprintf(format, args...))
}

// Rewind forgets the checkpoint that this process saw last, so that it signs on from the database's.
// Call it only once a loss of history has been recorded. Checkpoints kept elsewhere still show what was lost.
func (l *Log) Rewind(ctx context.Context) error {
	return l.locked(ctx, func() error {
		l.latest.Store(nil)
		return nil
	})
}
