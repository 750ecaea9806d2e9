package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// Outcomes returns how the newest actions were decided: at most limit of them, none older than since, and no drafts.
func (s *Store) Outcomes(ctx context.Context, since time.Time, limit int) ([]action.Outcome, error) {
	return collect(ctx, s, func(row pgx.CollectableRow) (o action.Outcome, err error) {
		var decisions []byte
		if err := row.Scan(&o.Tool, &o.Agent, (*string)(&o.State), &o.Approved, &o.Edited, &o.At, &decisions); err != nil {
			return o, err
		}
		return o, decode(decisions, &o.Decisions)
	}, `SELECT tool, agent, state, ever_started OR state = 'approved',
		       revision > 1 AND first_fingerprint <> (SELECT fingerprint FROM revisions WHERE action_id = a.id AND number = a.revision),
		       created_at, decisions
		FROM (SELECT * FROM actions ORDER BY id DESC LIMIT $2) a WHERE created_at >= $1 AND state <> 'draft'`, since, limit)
}
