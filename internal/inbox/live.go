package inbox

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/web"
)

const (
	heartbeat    = 15 * time.Second
	streamPause  = 300 * time.Millisecond // a burst of events makes one message
	writeTimeout = 30 * time.Second
	pulseReads   = 3
)

func init() {
	register(func(in *Inbox) {
		in.SignedIn(http.MethodGet, "/live", in.stream)
		in.SignedIn(http.MethodGet, "/live/statuses", in.showStatuses)
	})
}

// pulse tells a browser that something may have changed. The page then fetches what it shows.
type pulse struct {
	Waiting int    `json:"waiting"`
	Count   string `json:"count"`  // Waiting, as it is shown
	Newest  string `json:"newest"` // the id of the newest pending action
	Summary string `json:"summary"`
}

const eventStreamType = "text/event-stream"

// stream sends server-sent events until the browser leaves, the session ends or the process stops.
func (in *Inbox) stream(c echo.Context) error {
	c.Response().Header().Set("Content-Type", eventStreamType)
	c.Response().Header().Set("X-Accel-Buffering", "no")
	c.Response().WriteHeader(http.StatusOK)
	ctx := c.Request().Context()
	for changed := true; ; {
		// Taken before the reads, so that an event in between is not missed.
		next := in.Gate.Changes()
		if !in.sendNews(c, changed) {
			return nil
		}
		if _, open := in.await(ctx, nil, streamPause); !open {
			return nil
		}
		var open bool
		if changed, open = in.await(ctx, next, heartbeat); !open {
			return nil
		}
	}
}

func (in *Inbox) await(ctx context.Context, change <-chan struct{}, limit time.Duration) (changed, open bool) {
	select {
	case <-change:
		return true, true
	case <-time.After(limit):
		return false, true
	case <-ctx.Done():
	case <-in.Gate.Closing():
	}
	return false, false
}

// sendNews checks the session anew and sends one event. It reports whether the stream goes on.
func (in *Inbox) sendNews(c echo.Context, changed bool) bool {
	who, err := in.session(c)
	switch {
	case action.CodeOf(err) == action.CodeUnauthenticated:
		sendEvent(c, "signed-out", struct{}{})
		return false
	case err != nil:
		return false
	case !changed:
		return sendEvent(c, "heartbeat", struct{}{})
	}
	news, err := settled(func() (pulse, error) { return in.pulse(c.Request().Context(), who) })
	return err == nil && sendEvent(c, "change", news)
}

// settled reads until two reads agree, or the gate proves too busy. A pulse takes two queries, and a browser would
// notify twice of an action that arrived between them: once for the action, and once for the count.
func settled(read func() (pulse, error)) (pulse, error) {
	news, err := read()
	for reads := 1; err == nil && reads < pulseReads; reads++ {
		before := news
		if news, err = read(); news == before {
			break
		}
	}
	return news, err
}

func (in *Inbox) pulse(ctx context.Context, who action.Principal) (pulse, error) {
	counts, err := in.Gate.Count(ctx, who)
	if err != nil {
		return pulse{}, err
	}
	waiting := needingPeople(counts)
	news := pulse{Waiting: waiting, Count: web.Count(waiting)}
	page, err := in.Gate.List(ctx, who, action.Filter{States: []action.State{action.Pending}, Brief: true, Limit: 1})
	if len(page.Actions) > 0 {
		news.Newest, news.Summary = page.Actions[0].ID, page.Actions[0].Revision.Summary
	}
	return news, err
}

func sendEvent(c echo.Context, name string, data any) bool {
	encoded, err := json.Marshal(data)
	if err != nil {
		return false
	}
	control := http.NewResponseController(c.Response().Writer)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // without one, only a stalled browser stays longer
	_, err = fmt.Fprintf(c.Response(), "event: %s\ndata: %s\n\n", name, encoded)
	return err == nil && control.Flush() == nil
}

// status says what became of an action whose row is still on a page.
type status struct {
	web.Message
	State  action.State `json:"state"`
	Digest string       `json:"digest"`
	Ended  bool         `json:"ended"`
	Edited bool         `json:"edited"`
	Change string       `json:"change"` // why its digest is a new one
}

func statusOf(a *action.Action, who action.Principal) status {
	change := "Changed since it was shown"
	if a.Revision.Cause == action.CauseEdited {
		change = "Edited by " + a.Revision.By
	}
	return status{Message: web.Outcome(a, who), State: a.State, Digest: a.Revision.Digest, Ended: a.State.Ended(), Edited: a.Edited(), Change: change}
}

func (in *Inbox) showStatuses(c echo.Context) error {
	ids := c.QueryParams()["id"]
	if len(ids) > action.MaxBatch {
		return action.Errorf(action.CodeInvalidRequest, "Ask about at most %d actions.", action.MaxBatch)
	}
	result := report{Statuses: map[string]status{}}
	for _, id := range ids {
		a, err := in.Gate.Get(c.Request().Context(), Who(c), id)
		if err != nil {
			return err
		}
		result.Statuses[id] = statusOf(a, Who(c))
	}
	return c.JSON(http.StatusOK, result)
}
