package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// Outcomes returns how the newest actions were decided: at most limit of them, none older than since, and no drafts.
func (s *Store) Outcomes(ctx context.Context, since time.Time, limit int) ([]action.Outcome, error) {
	return collect(ctx, s, func(row pgx.CollectableRow) (o action.Outcome, err error) {
		var decisions, details []byte
		if err := row.Scan(&o.Tool, &o.Agent, (*string)(&o.State), &o.Approved, &o.Edited, &o.Repeat, &o.At, &decisions, &details); err != nil {
			return o, err
		}
		var revision struct{ Ruling action.Ruling }
		err = errors.Join(decode(decisions, &o.Decisions), decode(details, &revision))
		for _, quorum := range revision.Ruling.Quorums {
			o.Reviews = append(o.Reviews, quorum.Policy)
		}
		return o, err
	}, `SELECT a.tool, a.agent, state, ever_started OR state = 'approved',
		       coalesce(first_fingerprint <> r.fingerprint, false), r.repeat_of IS NOT NULL, created_at, decisions, r.details
		FROM (SELECT * FROM actions ORDER BY id DESC LIMIT $2) a
		LEFT JOIN LATERAL (
			SELECT fingerprint, repeat_of, details FROM revisions
			WHERE action_id = a.id AND number = a.revision AND (a.revision > 1 OR cardinality(a.deciders) > 0) OFFSET 0
		) r ON true
		WHERE created_at >= $1 AND state <> 'draft'`, since, limit)
}
