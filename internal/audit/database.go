package audit

import (
	"context"
	"errors"
	"fmt"

	"github.com/yesonce/yesonce/internal/store"
)

const dossiersAtOnce = 200

// VerifyDatabase checks the log as Verify checks an export, and then each action against its events.
// It first signs what is waiting, if it holds the key. progress is told how many of the entries are done.
func (l *Log) VerifyDatabase(ctx context.Context, trust Trust, progress func(done, total int64)) (Report, error) {
	before, _, err := l.store.AuditHead(ctx)
	if err != nil {
		return Report{}, err
	}
	seal, refusal := l.Checkpoint(ctx)
	if seal.Note == "" {
		return Report{}, refusal
	}
	report, err := l.verifyEntries(ctx, seal, trust, progress)
	if err != nil {
		return report, err
	}
	if refusal == nil {
		report.SignedNow = report.Size - before.Size
	} else if !errors.Is(refusal, ErrWrongKey) {
		return report, refusal
	} else if size, err := l.store.LogSize(ctx); err == nil {
		report.Unsigned = size - report.Size
	} else {
		return report, err
	}
	if err := l.checkStrays(ctx); err != nil {
		return report, err
	}
	report.Actions, err = l.checkActions(ctx)
	return report, err
}

func (l *Log) verifyEntries(ctx context.Context, seal Seal, trust Trust, progress func(done, total int64)) (Report, error) {
	checkpoint, err := seal.open()
	if err != nil {
		return Report{}, err
	}
	walk, err := newWalk(trust)
	if err != nil {
		return Report{}, err
	}
	err = l.eachLine(ctx, checkpoint.Size, func(line []byte) error {
		if walk.tree.size%readAtOnce == 0 {
			progress(walk.tree.size, checkpoint.Size)
		}
		return walk.add(line)
	})
	if err != nil {
		return Report{}, err
	}
	return walk.finish(seal)
}

func (l *Log) checkStrays(ctx context.Context) error {
	switch stray, err := l.store.FirstStray(ctx); {
	case errors.Is(err, store.ErrNotFound):
		return nil
	case err != nil:
		return err
	case stray.Unlogged:
		return fmt.Errorf("evt_%d is stored, but was kept out of the log", stray.EventID)
	default:
		return fmt.Errorf("action %s was removed: evt_%d is about it", stray.ActionID, stray.EventID)
	}
}

func (l *Log) checkActions(ctx context.Context) (checked int64, err error) {
	for after := ""; ; {
		dossiers, err := l.store.Dossiers(ctx, after, dossiersAtOnce)
		if err != nil || len(dossiers) == 0 {
			return checked, err
		}
		for _, d := range dossiers {
			if err := checkDossier(d); err != nil {
				return checked, fmt.Errorf("action %s: %w", d.ID, err)
			}
			checked, after = checked+1, d.ID
		}
	}
}
