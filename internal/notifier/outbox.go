package notifier

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/sleep"
	"github.com/yesonce/yesonce/internal/store"
)

const (
	maxEventsPerRound   = 1000 // events
	maxMessagesPerRound = 20   // messages in one round

	firstRetry = time.Second
	// A message that fails waits longer each time, while the others go past it.
	maxRetryWait = time.Minute
	// A channel pauses after a round in which nothing got through, so a dead one gets few requests however much waits.
	maxChannelPause = 10 * time.Second
	// maxRetryAfter bounds a receiver's Retry-After.
	maxRetryAfter = time.Hour
	// idleWait is how long an outbox worker with nothing due waits if no event wakes it.
	idleWait = time.Minute
)

// audience decides what a channel is told, and when.
type audience interface {
	// notices picks the events that the channel is told of.
	notices(events []action.Event, now time.Time) []store.Notice
	// deliver sends one round of what is due, and returns when more will be.
	deliver(ctx context.Context, c *outboxWorker) (next time.Time, err error)
}

// retryAfterError is a failure that says how long to leave the receiver alone.
type retryAfterError struct {
	error
	wait time.Duration
}

// outboxWorker moves one channel's events into its outbox and out again, while this process holds its lease.
type outboxWorker struct {
	*Notifier
	channel  *Channel
	result   roundResult // of the round under way
	window   window
	problem  string // the latest one that was logged
	narrowed bool   // the outbox holds only the notices of the channel's team
}

type roundResult struct {
	sent, failed int
	askedWait    time.Duration
}

func (c *outboxWorker) run(ctx context.Context) {
	// A restart or a reload may be the repair. If this fails, they are retried in their own time.
	_ = c.Store.RetryNotices(ctx, c.channel.id)
	for failedRounds := 0; ctx.Err() == nil; {
		changed := c.Gate.Changes()
		next, err := c.round(ctx)
		if err != nil && ctx.Err() == nil && failedRounds == 0 {
			c.Log.Warn("cannot use the outbox; notifications wait", "channel", c.channel.Label, "error", err)
		}
		if err != nil || c.result.askedWait > 0 || c.result.failed > 0 && c.result.sent == 0 {
			sleep.For(ctx, max(backOff(failedRounds, maxChannelPause), c.result.askedWait))
			failedRounds++
			continue
		}
		failedRounds = 0
		sleep.Until(ctx, changed, next.Sub(c.Store.Now()))
	}
}

func (c *outboxWorker) round(ctx context.Context) (next time.Time, err error) {
	c.result = roundResult{}
	// What was queued before the channel was given its team must not go out.
	if teams := c.channel.view().Teams; teams != nil && !c.narrowed {
		if err := c.Store.DropNoticesOfOtherTeams(ctx, c.channel.id, teams); err != nil {
			return next, err
		}
		c.narrowed = true
	}
	more, err := c.collect(ctx)
	if err != nil {
		return next, err
	}
	next, err = c.channel.audience.deliver(ctx, c)
	if more {
		next = c.Store.Now()
	}
	return next, err
}

// collect reads on in the log, and reports whether there is more.
func (c *outboxWorker) collect(ctx context.Context) (more bool, err error) {
	unread, err := c.Store.Unread(ctx, c.channel.id)
	if err != nil || unread.From >= unread.To {
		return false, err
	}
	read := store.Stretch{From: unread.From, To: min(unread.To, unread.From+maxEventsPerRound)}
	events, err := c.Store.FilteredLog(ctx, read.From, read.To, store.LogFilter{View: c.channel.view()}, maxEventsPerRound)
	if err != nil {
		return false, err
	}
	return read.To < unread.To, c.Store.QueueNotices(ctx, c.channel.id, read, c.channel.audience.notices(events, c.Store.Now()))
}

func (c *outboxWorker) due(ctx context.Context, by time.Time, limit int, kinds ...store.NoticeKind) ([]store.Notice, error) {
	return c.Store.DueNotices(ctx, c.channel.id, kinds, by, limit)
}

func (c *outboxWorker) nextDue(ctx context.Context, kinds ...store.NoticeKind) (time.Time, error) {
	next, err := c.Store.NextNotice(ctx, c.channel.id, kinds)
	if errors.Is(err, store.ErrNotFound) {
		return c.Store.Now().Add(idleWait), nil
	}
	return next, err
}

// eachDue handles one round of the notices of a kind that are due.
func (c *outboxWorker) eachDue(ctx context.Context, kind store.NoticeKind, handle func(context.Context, store.Notice) error) error {
	due, err := c.due(ctx, c.Store.Now(), maxMessagesPerRound, kind)
	if err != nil {
		return err
	}
	return c.each(ctx, due, handle)
}

// each handles notices in order, until the outbox worker is stopped or the receiver asks for a wait.
func (c *outboxWorker) each(ctx context.Context, notices []store.Notice, handle func(context.Context, store.Notice) error) error {
	finishing, cancel := withStopTimeout(ctx)
	defer cancel()
	for _, n := range notices {
		if ctx.Err() != nil || c.result.askedWait > 0 {
			break
		}
		if err := handle(finishing, n); err != nil {
			return err
		}
	}
	return nil
}

// send makes one try at a message for a notice.
func (c *outboxWorker) send(ctx context.Context, n store.Notice, m message) (handle string, err error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	m.id, m.publicURL = "msg_"+shortHash(c.channel.id, n.Kind, n.Position, n.At.UnixMicro(), m.card.total), c.PublicURL()
	handle, err = c.channel.sender.send(ctx, m)
	if err == nil {
		c.result.sent++
		return handle, nil
	}
	c.result.failed++
	if asked, ok := errors.AsType[*retryAfterError](err); ok {
		c.result.askedWait = min(asked.wait, maxRetryAfter)
	}
	return "", err
}

// tell sends the messages for a notice, which may be none, and settles it.
func (c *outboxWorker) tell(ctx context.Context, n store.Notice, messages ...message) error {
	for _, m := range messages {
		if _, err := c.send(ctx, n, m); err != nil {
			return c.fail(ctx, err, n)
		}
	}
	return c.settle(ctx, store.Settlement{Done: []int64{n.ID}, Sent: len(messages) > 0})
}

// fail keeps notices for another try.
func (c *outboxWorker) fail(ctx context.Context, cause error, notices ...store.Notice) error {
	wait := max(backOff(notices[0].Failures, maxRetryWait), c.result.askedWait)
	return c.settle(ctx, store.Settlement{Failed: ids(notices), RetryAt: c.Store.Now().Add(wait), Problem: cause.Error()})
}

func (c *outboxWorker) settle(ctx context.Context, settled store.Settlement) error {
	problem, err := c.Store.SettleNotices(ctx, c.channel.id, settled)
	if err != nil || problem == c.problem {
		return err
	}
	if problem == "" {
		c.Log.Info("notifications get through again", "channel", c.channel.Label)
	} else {
		c.Log.Warn("a notification did not get through", "channel", c.channel.Label, "problem", problem)
	}
	c.problem = problem
	c.show(c.channel, problem)
	return nil
}

func ids(notices []store.Notice) []int64 {
	all := make([]int64, len(notices))
	for i, n := range notices {
		all[i] = n.ID
	}
	return all
}

// backOff doubles with each earlier failure, less up to a quarter so that senders spread out.
func backOff(earlier int, maxWait time.Duration) time.Duration {
	wait := min(firstRetry<<min(earlier, 16), maxWait)
	return wait - rand.N(wait/4)
}
