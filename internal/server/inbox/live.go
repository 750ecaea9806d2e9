package inbox

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/health"
	"github.com/yesonce/yesonce/internal/server"
	"github.com/yesonce/yesonce/internal/sleep"
	"github.com/yesonce/yesonce/web"
)

const (
	heartbeat   = 15 * time.Second
	streamPause = 300 * time.Millisecond // a burst of events makes one message
	healthPoll  = time.Second            // a problem with this process makes no event
)

// pulse tells a browser that something may have changed. The page then fetches what it shows.
type pulse struct {
	Waiting int    `json:"waiting"`
	Count   string `json:"count"`  // Waiting, as it is shown
	Newest  string `json:"newest"` // the id of the newest pending action
	Summary string `json:"summary"`
	Banners string `json:"banners"` // as HTML
}

const eventStreamType = "text/event-stream"

// stream sends server-sent events until the browser leaves, the session ends or the process stops.
func (r *Request) stream() error {
	r.Response().Header().Set("Content-Type", eventStreamType)
	r.Response().Header().Set("X-Accel-Buffering", "no")
	r.Response().WriteHeader(http.StatusOK)
	for told := new(lastTold); ; {
		// Taken before the reads, so that a change in between is not missed.
		event := r.Gate.Changes()
		if !r.sendNews(told) || !r.awaitNews(told, event) {
			return nil
		}
	}
}

// lastTold is how things stood when a stream last looked.
type lastTold struct {
	who      action.Principal
	problems []health.Problem
	position int64     // the end of the log
	at       time.Time // of the last event that was sent
}

// awaitNews returns once there may be something to send. It reports whether the stream goes on.
func (r *Request) awaitNews(told *lastTold, event <-chan struct{}) bool {
	sleep.For(r.ctx, streamPause)
	for {
		select {
		case <-r.ctx.Done():
			return false
		case <-r.Gate.Closing():
			return false
		case <-event:
			return true
		case <-time.After(healthPoll):
			if time.Since(told.at) >= heartbeat || !slices.Equal(told.problems, r.problemsFor(told.who)) {
				return true
			}
		}
	}
}

// sendNews checks the session anew, and sends an event if one is due. Another team's work makes none.
// It reports whether the stream goes on.
func (r *Request) sendNews(told *lastTold) bool {
	who, err := server.From(r.ctx).Recheck()
	if action.CodeOf(err) == action.CodeUnauthenticated {
		r.sendEvent("signed-out", struct{}{})
	}
	if err != nil {
		return false
	}
	changed, position, err := r.Gate.NewsSince(r.ctx, who, told.position)
	if err != nil {
		return false
	}
	problems := r.problemsFor(who)
	changed = changed || who.Role != told.who.Role || !slices.Equal(who.Teams, told.who.Teams) || !slices.Equal(problems, told.problems)
	told.who, told.problems, told.position = who, problems, position
	if !changed && time.Since(told.at) < heartbeat {
		return true
	}
	if told.at = time.Now(); !changed {
		return r.sendEvent("heartbeat", struct{}{})
	}
	now, err := r.Gate.Pulse(r.ctx, who)
	var banners strings.Builder
	if err != nil || r.bannersFor(r.ctx, who, now.Pauses).Render(r.ctx, &banners) != nil {
		return false
	}
	news := pulse{Waiting: now.Waiting(), Count: web.Count(now.Waiting()), Newest: now.NewestID, Summary: now.NewestSummary, Banners: banners.String()}
	return r.sendEvent("change", news)
}

func (r *Request) sendEvent(name string, data any) bool {
	encoded, err := json.Marshal(data)
	if err != nil {
		return false
	}
	_, err = fmt.Fprintf(r.Response(), "event: %s\ndata: %s\n\n", name, encoded)
	return err == nil && http.NewResponseController(r.Response().Writer).Flush() == nil
}
