package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// NoticeKind says what a channel has to do about an event.
type NoticeKind = string

// The kinds of notice.
const (
	NoticeEvent    NoticeKind = "event"    // pass the event on
	NoticeAsk      NoticeKind = "ask"      // tell people that the action needs one of them
	NoticeReminder NoticeKind = "reminder" // tell them again before it expires
	NoticeUpdate   NoticeKind = "update"   // rewrite the posts about the action
)

// Notice is one entry of a channel's outbox.
type Notice struct {
	ID   int64
	Kind NoticeKind
	// Position and At are those of the event, which left the action in State at Revision.
	Position int64
	At       time.Time
	ActionID string
	Revision int
	State    action.State
	Failures int
	DueAt    time.Time

	// Current says that the action is still as the event left it. It and ExpiresAt are set on each read.
	Current   bool
	ExpiresAt time.Time
}

// QueueNotices moves a channel past a stretch of the log, and adds the notices that came of it, in one statement.
// It does nothing if another process got there first. An update is dropped if there is no post to rewrite.
func (s *Store) QueueNotices(ctx context.Context, channel string, read Stretch, notices []Notice) error {
	var (
		kinds, actions, states []string
		positions              []int64
		revisions              []int
		ats, dues              []time.Time
	)
	for _, n := range notices {
		kinds, actions, states = append(kinds, n.Kind), append(actions, n.ActionID), append(states, string(n.State))
		positions, revisions = append(positions, n.Position), append(revisions, n.Revision)
		ats, dues = append(ats, n.At), append(dues, n.DueAt)
	}
	batch := repeatableBatch()
	batch.Queue(`
		WITH moved AS (UPDATE notify_channels SET position = $3 WHERE id = $1 AND position = $2 RETURNING id)
		INSERT INTO notify_outbox (channel, kind, position, at, action_id, revision, state, due_at)
		SELECT moved.id, n.* FROM moved,
			unnest($4::text[], $5::bigint[], $6::timestamptz[], $7::text[], $8::integer[], $9::text[], $10::timestamptz[])
			n (kind, position, at, action_id, revision, state, due_at)
		WHERE n.kind <> 'update' OR EXISTS (SELECT FROM notify_posts p WHERE p.channel = $1 AND p.action_id = n.action_id COLLATE "C")
		ORDER BY n.position`,
		channel, read.From, read.To, kinds, positions, ats, actions, revisions, states, dues)
	return s.sendBatch(ctx, batch)
}

// DueNotices returns a channel's notices of some kinds that are due by a time, the longest due first.
func (s *Store) DueNotices(ctx context.Context, channel string, kinds []NoticeKind, by time.Time, limit int) ([]Notice, error) {
	return collect(ctx, s, pgx.RowToStructByPos[Notice], `
		SELECT n.id, n.kind, n.position, n.at, n.action_id, n.revision, n.state, n.failures, n.due_at,
			coalesce(a.state = n.state AND a.revision = n.revision AND (a.state <> 'pending' OR a.expires_at > now()), false),
			coalesce(a.expires_at, n.at)
		FROM (SELECT * FROM notify_outbox WHERE channel = $1 AND kind = ANY ($2::text[]) AND due_at <= $3 ORDER BY due_at, id LIMIT $4) n
		LEFT JOIN LATERAL (SELECT state, revision, expires_at FROM actions WHERE id = n.action_id OFFSET 0) a ON true
		ORDER BY n.due_at, n.id`, channel, kinds, by, limit)
}

// NextNotice returns when a channel's next notice of some kinds is due, or ErrNotFound.
func (s *Store) NextNotice(ctx context.Context, channel string, kinds []NoticeKind) (time.Time, error) {
	return one(ctx, s, pgx.RowTo[time.Time], `
		SELECT due_at FROM notify_outbox WHERE channel = $1 AND kind = ANY ($2::text[]) ORDER BY due_at LIMIT 1`, channel, kinds)
}

// Settlement is what became of some notices.
type Settlement struct {
	Done []int64
	// Reminders turns asks into reminders, each due at its time.
	Reminders map[int64]time.Time
	Post      *Post
	// Sent says that a message got through. Once no failed notice is left, that ends the channel's problem.
	Sent bool

	Failed  []int64
	RetryAt time.Time
	Problem string
}

// SettleNotices records a settlement, and returns the channel's problem after it.
func (s *Store) SettleNotices(ctx context.Context, channel string, settled Settlement) (problem string, err error) {
	batch := repeatableBatch()
	batch.Queue(`DELETE FROM notify_outbox WHERE id = ANY ($1::bigint[])`, settled.Done)
	for id, due := range settled.Reminders {
		batch.Queue(`UPDATE notify_outbox SET kind = 'reminder', failures = 0, due_at = $2 WHERE id = $1`, id, due)
	}
	if p := settled.Post; p != nil {
		batch.Queue(`INSERT INTO notify_posts VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, channel, p.ActionID, plainText(p.Handle), p.Revision)
	}
	if len(settled.Failed) > 0 {
		batch.Queue(`UPDATE notify_outbox SET failures = failures + 1, due_at = $2 WHERE id = ANY ($1::bigint[])`, settled.Failed, settled.RetryAt)
		batch.Queue(`UPDATE notify_channels SET problem = $2 WHERE id = $1`, channel, plainText(settled.Problem))
	} else if settled.Sent {
		batch.Queue(`
			UPDATE notify_channels SET problem = ''
			WHERE id = $1 AND problem <> '' AND NOT EXISTS (SELECT FROM notify_outbox WHERE channel = $1 AND failures > 0)`, channel)
	}
	batch.Queue(`SELECT problem FROM notify_channels WHERE id = $1`, channel).QueryRow(func(row pgx.Row) error { return row.Scan(&problem) })
	err = s.sendBatch(ctx, batch)
	return problem, err
}

// RetryNotices makes a channel's failed notices due now, in the order of their events.
func (s *Store) RetryNotices(ctx context.Context, channel string) error {
	batch := repeatableBatch()
	batch.Queue(`UPDATE notify_outbox SET due_at = at WHERE channel = $1 AND failures > 0`, channel)
	return s.sendBatch(ctx, batch)
}

// repeatableBatch commits without waiting for the disk. If the database crashes and forgets it, the work is done again.
func repeatableBatch() *pgx.Batch {
	batch := new(pgx.Batch)
	batch.Queue(`SELECT set_config('synchronous_commit', 'off', true)`)
	return batch
}
