package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// Changeset returns one changeset with its steps as they stood at one instant, or ErrNotFound.
// brief leaves out their arguments, plans and preview texts.
func (s *Store) Changeset(ctx context.Context, id string, brief bool) (*action.Changeset, error) {
	return firstRow(s.Changesets(ctx, []string{id}, brief))
}

// Changesets is Changeset for several ids. It leaves out those that name none.
func (s *Store) Changesets(ctx context.Context, ids []string, brief bool) ([]*action.Changeset, error) {
	stepIDs, err := collect(ctx, s, pgx.RowTo[string], "list_steps", args{"ids": ids})
	if err != nil {
		return nil, err
	}
	steps, err := s.actions(ctx, stepIDs, brief)
	var found []*action.Changeset
	for _, step := range steps {
		if len(found) == 0 || found[len(found)-1].ID != step.Changeset {
			found = append(found, &action.Changeset{ID: step.Changeset})
		}
		last := found[len(found)-1]
		last.Steps = append(last.Steps, step)
	}
	return found, err
}

// SaveChangeset is Save for every step that is new or has changed. It stores all of them or none.
func (s *Store) SaveChangeset(ctx context.Context, c *action.Changeset) error {
	group := each(c.Changed(), changeOf)
	if len(group) == 0 {
		return nil
	}
	ids := each(group, (*change).id)
	return s.commit(group, func() error {
		return s.writes.sendWith(group, func(batch *pgx.Batch) {
			batch.Queue("require_saved", args{"ids": ids})
			if group[0].inserts() {
				batch.Queue("number_steps", args{"changeset": c.ID, "ids": ids})
			}
		})
	})
}
