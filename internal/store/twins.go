package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// Twins is what the other actions with the same tool and arguments mean for a new revision.
// An action stays a twin of arguments that an edit replaced, so a retry of the original is still noticed.
type Twins struct {
	// Count is the number of such revisions. A write that rests on it fails if another has been added since.
	Count int64
	// Repeat is the twin that has gone furthest towards an effect.
	Repeat *action.Repeat
	// Rejection is the latest by a person within the window, with the twin's id in Twin.
	Rejection *action.Ending
	// Joinable is the id of the same agent's twin that a caller without a key is to be given.
	Joinable string
}

// Twins looks up the twins that a has under this fingerprint. since is the start of the twin window.
func (s *Store) Twins(ctx context.Context, a *action.Action, fingerprint string, since time.Time) (Twins, error) {
	return one(ctx, s, func(row pgx.CollectableRow) (Twins, error) {
		var (
			twins                        Twins
			repeatOf, rejected, joinable *string
			repeat                       twinRow
			ending                       []byte
		)
		if err := row.Scan(&twins.Count, &repeatOf, &repeat.state, &repeat.notApplied, &repeat.at, &rejected, &ending, &joinable); err != nil {
			return twins, err
		}
		twins.Repeat, twins.Joinable = repeat.repeat(repeatOf), zeroIfNull(joinable)
		err := decode(ending, &twins.Rejection)
		if twins.Rejection != nil {
			twins.Rejection.Twin = *rejected
		}
		return twins, err
	}, `
		WITH twins AS (
			SELECT r.twin, a.id, a.agent, a.state, a.not_applied, a.updated_at, a.ending,
			       happened_rank(a.state, a.not_applied) AS rank
			FROM revisions r JOIN actions a ON a.id = r.action_id
			WHERE r.fingerprint = $1 AND r.twin IS NOT NULL
		)
		SELECT (SELECT coalesce(max(twin), 0) FROM twins),
		       repeat.id, repeat.state, repeat.not_applied, repeat.updated_at, rejection.id, rejection.ending,
		       (SELECT id FROM twins a WHERE agent = $3 AND (rank = 1 OR state = 'uncertain' OR NOT (`+deliveredA+`))
		        ORDER BY rank = 1 OR state = 'uncertain' DESC, twin DESC LIMIT 1)
		FROM (SELECT) AS always
		LEFT JOIN (SELECT * FROM twins WHERE id <> $2 AND (rank IN (1, 2) OR rank = 3 AND updated_at > $4)
		           ORDER BY rank DESC, CASE WHEN rank = 1 THEN twin ELSE -twin END LIMIT 1) repeat ON true
		LEFT JOIN (SELECT * FROM twins WHERE id <> $2 AND state = 'rejected' AND updated_at > $4
		               AND strpos(ending::text, '"by_person":true') > 0
		           ORDER BY updated_at DESC LIMIT 1) rejection ON true`,
		fingerprint, a.ID, a.Agent, since)
}

// twinRow is the part of an action that says how a repeat stands.
type twinRow struct {
	state      *string
	notApplied *bool
	at         *time.Time
}

func (row twinRow) repeat(id *string) *action.Repeat {
	if id == nil || row.state == nil {
		return nil
	}
	twin := action.Action{State: action.State(*row.state), NotApplied: *row.notApplied}
	return &action.Repeat{Of: *id, Happened: twin.Happened(), At: row.at.UTC()}
}
