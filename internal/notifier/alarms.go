package notifier

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/text/visible"
	"github.com/yesonce/yesonce/web"
)

const (
	noticeGap        store.NoticeKind = "gap"        // the database has lost history
	noticeConnection store.NoticeKind = "connection" // an MCP server needs a sign-in
)

// alarms are the events that make writes wait for an admin. No pace holds their notices back.
var alarms = map[action.EventType]store.NoticeKind{
	action.EventGapSuspected: noticeGap, action.EventGapOpened: noticeGap, store.EventConnectionNeeded: noticeConnection,
}

// tellOfGap sends the gap as it stands now, and nothing if it has been settled meanwhile.
func (c *outboxWorker) tellOfGap(ctx context.Context, n store.Notice) error {
	gap, err := c.Store.Gap(ctx)
	if err != nil {
		return err
	}
	if gap == nil {
		return c.tell(ctx, n)
	}
	alarm := card{
		Heading:  "The gate's database has lost history",
		Cautions: []string{gap.Summary()},
		Status:   "Dispatch was paused, and the actions that were open are uncertain.",
		Facts:    []string{"Evidence: " + gap.Cause},
		Link:     item{"See what to do", c.PublicURL() + web.GapPath},
	}
	if gap.Asking {
		alarm.Heading, alarm.Status, alarm.Link.Text = action.GapQuestion, "Nothing starts until an admin answers.", "Answer in Yesonce"
	}
	return c.tell(ctx, n, message{card: alarm})
}

// tellOfConnection sends nothing if the server has been connected meanwhile.
func (c *outboxWorker) tellOfConnection(ctx context.Context, n store.Notice) error {
	events, err := c.Store.Log(ctx, n.Position, n.Position+1, "", 1)
	if err != nil {
		return err
	}
	var about struct{ Server string }
	if len(events) > 0 {
		_ = json.Unmarshal(events[0].Data, &about) // the store wrote it
	}
	connections, err := c.Store.OAuthConnections(ctx)
	if err != nil {
		return err
	}
	needed := slices.IndexFunc(connections, func(c store.Connection) bool { return c.Server == about.Server && c.Sealed == nil })
	if needed < 0 {
		return c.tell(ctx, n)
	}
	alarm := card{
		Heading: "An admin must connect the MCP server " + visible.Line(about.Server),
		Status:  "Its writes wait until then, and nothing is sent to it.",
		Link:    item{"Connect it in Yesonce", c.PublicURL() + web.ConnectionsPath},
	}
	if lapse := connections[needed].Lapse; lapse != "" {
		alarm.Cautions = []string{"Its connection has lapsed: " + lapse + "."}
	}
	return c.tell(ctx, n, message{card: alarm})
}
