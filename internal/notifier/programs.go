package notifier

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/auth"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/text/nearest"
)

// eventTypes are those that a filter may name.
var eventTypes = []action.EventType{
	action.EventDrafted, action.EventSubmitted, action.EventAccepted, action.EventApproved, action.EventRejected,
	action.EventEdited, action.EventStale, action.EventTightened, action.EventStarted, action.EventRetrying, action.EventResent, action.EventChecked,
	action.EventReported, action.EventSucceeded, action.EventFailed, action.EventRan, action.EventUncertain, action.EventResolved,
	action.EventInterrupted, action.EventExpired, action.EventCancelled, action.EventErased, action.EventRefused, action.EventPaused, action.EventResumed,
	action.EventGranted, action.EventGrantRevoked,
	action.EventWriteOnlyRemoved, action.EventGapSuspected, action.EventGapDismissed, action.EventGapOpened, action.EventGapClosed, action.EventDatabaseChanged,
	auth.EventNameCreated, auth.EventNameChanged, auth.EventNameRevoked, auth.EventNameRestored, auth.EventTokenCreated,
	auth.EventTokenRevoked, auth.EventLinkCreated, auth.EventSignedIn, auth.EventSignedOut, auth.EventSignInFailed,
	store.EventConnectionNeeded, store.EventConnectionMade, store.EventConnectionRemoved,
	"config_loaded", "config_refused", "audit_key_rotated",
}

func checkEventType(name string) error {
	var names []string
	for _, known := range eventTypes {
		names = append(names, string(known))
	}
	if slices.Contains(names, name) {
		return nil
	}
	if near := nearest.To(name, names); len(near) > 0 {
		return fmt.Errorf("%q is not a type of event; did you mean %q?", name, near[0])
	}
	return fmt.Errorf("%q is not a type of event; the types are %s", name, strings.Join(names, ", "))
}

// programs get every event of the types they name, or else every event of an action and those that make writes wait for an admin.
type programs struct{ types []string }

func (p programs) notices(events []action.Event, now time.Time) []store.Notice {
	var notices []store.Notice
	for _, e := range events {
		if len(p.types) == 0 && (e.ActionID != "" || alarms[e.Type] != "") || slices.Contains(p.types, string(e.Type)) {
			notices = append(notices, store.Notice{Kind: store.NoticeEvent, Position: e.Position, At: e.At, ActionID: e.ActionID, DueAt: now})
		}
	}
	return notices
}

func (programs) deliver(ctx context.Context, c *outboxWorker) (time.Time, error) {
	if err := c.eachDue(ctx, store.NoticeEvent, c.sendEvent); err != nil {
		return time.Time{}, err
	}
	return c.nextDue(ctx, store.NoticeEvent)
}

func (c *outboxWorker) sendEvent(ctx context.Context, n store.Notice) error {
	events, err := c.Store.Log(ctx, n.Position, n.Position+1, "", 1)
	if err != nil {
		return err
	}
	if len(events) == 0 {
		return c.fail(ctx, fmt.Errorf("the log has lost its event at position %d; run yesonce audit verify", n.Position), n)
	}
	m := message{event: events[0]}
	if n.ActionID != "" {
		var hide mask
		if m.action, hide, err = c.loadWithMask(ctx, n.ActionID); err != nil {
			return err
		}
		m.event.Data = hide.object(m.event.Data)
	}
	return c.tell(ctx, n, m)
}
