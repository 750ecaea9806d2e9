package notifier

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/store"
)

const (
	// gatherFor holds the first ask back, so that a flood is seen as one.
	gatherFor          = time.Second
	maxGathered        = 10_000
	maxListedInSummary = 10
	// A reminder comes when one part in remindAtLast of the action's time is left.
	remindAtLast = 4
)

var (
	asking = []store.NoticeKind{store.NoticeAsk, store.NoticeReminder}
	// openings are the events that can leave a new question for people.
	openings = []action.EventType{action.EventSubmitted, action.EventStale, action.EventTightened, action.EventEdited, action.EventResolved, action.EventUncertain}
	// unseen are the events of an action that change nothing on its card.
	unseen = []action.EventType{action.EventRefused, action.EventGrantRevoked, action.EventRetrying, action.EventResent, action.EventReported, action.EventWriteOnlyRemoved}
)

// people are told only of what still needs one of them, and at a pace that they can read.
type people struct{ pace config.Pace }

// window counts the messages that people have had lately.
type window struct {
	ends time.Time
	sent int
}

func (people) notices(events []action.Event, now time.Time) []store.Notice {
	asks, updates := map[string]store.Notice{}, map[string]store.Notice{}
	places := map[string]place{}
	var notices []store.Notice
	for _, e := range events {
		if kind, alarming := alarms[e.Type]; alarming {
			notices = append(notices, store.Notice{Kind: kind, Position: e.Position, At: e.At, DueAt: now})
		}
		var left struct {
			State    action.State
			Revision int
			place
		}
		if e.ActionID == "" || slices.Contains(unseen, e.Type) || json.Unmarshal(e.Data, &left) != nil {
			continue
		}
		n := store.Notice{Kind: store.NoticeUpdate, Position: e.Position, At: e.At, ActionID: e.ActionID, Revision: left.Revision, State: left.State, DueAt: now}
		updates[e.ActionID] = n
		if left.Changeset != "" {
			whole := n
			whole.ActionID = left.Changeset
			updates[left.Changeset], places[e.ActionID] = whole, left.place
		}
		switch {
		case left.State != action.Pending && left.State != action.Uncertain:
			delete(asks, e.ActionID)
		case slices.Contains(openings, e.Type):
			n.Kind, n.DueAt = store.NoticeAsk, now.Add(gatherFor)
			asks[e.ActionID] = n
		}
	}
	askOncePerChangeset(asks, places)
	for id, update := range updates {
		notices = append(notices, update)
		if ask, open := asks[id]; open {
			notices = append(notices, ask)
		}
	}
	return notices
}

func (p people) deliver(ctx context.Context, c *outboxWorker) (next time.Time, err error) {
	if err := c.eachDue(ctx, noticeGap, c.tellOfGap); err != nil {
		return next, err
	}
	if err := c.eachDue(ctx, noticeConnection, c.tellOfConnection); err != nil {
		return next, err
	}
	if err := c.eachDue(ctx, store.NoticeUpdate, c.rewritePosts); err != nil {
		return next, err
	}
	if next, err = p.nextAsk(ctx, c); err != nil {
		return next, err
	}
	if !next.After(c.Store.Now()) {
		return next, p.ask(ctx, c)
	}
	nextUpdate, err := c.nextDue(ctx, store.NoticeUpdate, noticeGap, noticeConnection)
	if nextUpdate.Before(next) {
		next = nextUpdate
	}
	return next, err
}

// nextAsk holds everything back until the end of a window that has had its summary.
func (p people) nextAsk(ctx context.Context, c *outboxWorker) (time.Time, error) {
	if c.window.sent > p.pace.Burst && c.Store.Now().Before(c.window.ends) {
		return c.window.ends, nil
	}
	return c.nextDue(ctx, asking...)
}

// ask sends a message for each action while the window has room for all, and otherwise one summary.
func (p people) ask(ctx context.Context, c *outboxWorker) error {
	now := c.Store.Now()
	due, err := c.due(ctx, now.Add(gatherFor), maxGathered, asking...)
	if err != nil {
		return err
	}
	var open, past []store.Notice
	for _, n := range due {
		if n.Current {
			open = append(open, n)
		} else {
			past = append(past, n)
		}
	}
	if err := c.settle(ctx, store.Settlement{Done: ids(past)}); err != nil || len(open) == 0 {
		return err
	}
	if !now.Before(c.window.ends) {
		c.window = window{ends: now.Add(p.pace.Window)}
	}
	if len(open) == 1 || c.window.sent+len(open) <= p.pace.Burst {
		return c.each(ctx, open, c.askAbout)
	}
	return c.each(ctx, open[:1], func(ctx context.Context, _ store.Notice) error { return p.summarise(ctx, c, open) })
}

func (c *outboxWorker) askAbout(ctx context.Context, n store.Notice) error {
	a, err := c.load(ctx, n.ActionID)
	if err != nil {
		return err
	}
	current := a.State == n.State && a.Revision.Number == n.Revision
	if a, err = c.askedAbout(ctx, a); err != nil {
		return err
	}
	if a == nil || !current {
		return c.tell(ctx, n)
	}
	handle, err := c.send(ctx, n, message{card: actionCard(a, n.Kind == store.NoticeReminder, c.PublicURL())})
	if err != nil {
		return c.fail(ctx, err, n)
	}
	c.window.sent++
	settled := sentSettlement(c.Store.Now(), n)
	if handle != "" {
		settled.Post = &store.Post{ActionID: a.ID, Revision: a.ShownRevision(), Handle: handle}
	}
	return c.settle(ctx, settled)
}

func (p people) summarise(ctx context.Context, c *outboxWorker, open []store.Notice) error {
	urgent := slices.SortedStableFunc(slices.Values(open), byUrgency)
	var listed []*action.Action
	for _, n := range urgent[:min(len(urgent), maxListedInSummary)] {
		a, err := c.load(ctx, n.ActionID)
		if err == nil {
			a, err = c.askedAbout(ctx, a)
		}
		if err != nil {
			return err
		}
		if a != nil {
			listed = append(listed, a)
		}
	}
	if _, err := c.send(ctx, open[0], message{card: summaryCard(open, listed, c.PublicURL())}); err != nil {
		return c.fail(ctx, err, open...)
	}
	c.window.sent = p.pace.Burst + 1
	return c.settle(ctx, sentSettlement(c.Store.Now(), open...))
}

// byUrgency puts uncertain actions first, and then those that expire soonest.
func byUrgency(a, b store.Notice) int {
	switch a.State {
	case b.State:
		return a.ExpiresAt.Compare(b.ExpiresAt)
	case action.Uncertain:
		return -1
	}
	return 1
}

// sentSettlement settles notices that people have now had. A first ask becomes the reminder, unless it came that late itself.
func sentSettlement(now time.Time, notices ...store.Notice) store.Settlement {
	settled := store.Settlement{Sent: true, Reminders: map[int64]time.Time{}}
	for _, n := range notices {
		remindAt := n.ExpiresAt.Add(-n.ExpiresAt.Sub(n.At) / remindAtLast)
		if n.Kind == store.NoticeAsk && n.State == action.Pending && remindAt.After(now) {
			settled.Reminders[n.ID] = remindAt
		} else {
			settled.Done = append(settled.Done, n.ID)
		}
	}
	return settled
}

// rewritePosts brings every message about an action up to date. A message never moves on to another revision,
// since a button could then change its meaning under someone's pointer.
func (c *outboxWorker) rewritePosts(ctx context.Context, n store.Notice) error {
	posts, err := c.Store.Posts(ctx, c.channel.id, n.ActionID)
	if err != nil {
		return err
	}
	a, err := c.load(ctx, n.ActionID)
	if err != nil {
		return err
	}
	messages := make([]message, len(posts))
	for i, post := range posts {
		messages[i] = message{card: actionCard(a, false, c.PublicURL()), rewrites: post.Handle}
		if post.Revision != a.ShownRevision() {
			messages[i].card = supersededCard(a, c.PublicURL())
		}
	}
	return c.tell(ctx, n, messages...)
}
