package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// LogRange returns the events from position from and before position to, in order.
// Ids mostly follow positions, so it reads them as runs, which costs Postgres far less than a lookup for each.
// Both queries are planned each time: a plan made while the tables were small would read them whole.
func (s *Store) LogRange(ctx context.Context, from, to int64) ([]action.Event, error) {
	logged, err := one(ctx, s, pgx.RowToStructByPos[struct{ Positions, IDs []int64 }], `
		SELECT array_agg(position), array_agg(event_id)
		FROM (SELECT * FROM event_log WHERE position >= $1 AND position < $2 ORDER BY position) l`, pgx.QueryExecModeCacheDescribe, from, to)
	if err != nil {
		return nil, err
	}
	var starts, firstIDs, lastIDs []int64
	for i, id := range logged.IDs {
		if i > 0 && id == logged.IDs[i-1]+1 && logged.Positions[i] == logged.Positions[i-1]+1 {
			lastIDs[len(lastIDs)-1] = id
		} else {
			starts, firstIDs, lastIDs = append(starts, logged.Positions[i]), append(firstIDs, id), append(lastIDs, id)
		}
	}
	// One set of targets serves every row, and the rows' own results are empty, to spare allocations.
	events := make([]action.Event, 0, len(logged.IDs))
	var e action.Event
	targets := []any{&e.ID, &e.At, &e.ActionID, &e.Agent, &e.Actor, (*string)(&e.Type), (*[]byte)(&e.Data), &e.Position}
	_, err = collect(ctx, s, func(row pgx.CollectableRow) (struct{}, error) {
		err := row.Scan(targets...)
		events = append(events, e)
		return struct{}{}, err
	}, `SELECT `+eventColumns+`, r.start + e.id - r.first_id
		FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) r (start, first_id, last_id),
		     LATERAL (SELECT * FROM events WHERE id BETWEEN r.first_id AND r.last_id ORDER BY id OFFSET 0) e`,
		pgx.QueryExecModeCacheDescribe, starts, firstIDs, lastIDs)
	return events, err
}
