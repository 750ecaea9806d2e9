package edge

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/action"
)

const (
	// longestQueue is how far behind the database may fall before new requests are turned away.
	longestQueue = 5 * time.Second
	measureEvery = 250 * time.Millisecond
	// formPatience keeps a stalled upload from holding its place for ever. The API sets its own deadlines.
	formPatience = time.Minute
)

// The reasons for which a request is turned away.
const (
	TooManyRequests = "max_requests"
	TooManyWaits    = "max_waits"
	DatabaseBehind  = "database"
)

// Admission turns requests away at once when there is no room, so that no queue grows.
// A request that may wait costs only memory while it does, so those have a limit of their own.
type Admission struct {
	Limits func() (requests, waits int)
	// Refuse answers a request that was turned away for one of the reasons above.
	Refuse func(c echo.Context, reason string, refusal error)
	Log    *slog.Logger

	requests, waits atomic.Int64
	queuedAt        atomic.Pointer[time.Time] // when the measurement under way joined the queue
}

// InFlight counts the requests being served that cannot wait, and those that may.
func (a *Admission) InFlight() (requests, waits int64) { return a.requests.Load(), a.waits.Load() }

// Watch measures the queue for the database by standing in it, again and again, until ctx ends.
func (a *Admission) Watch(ctx context.Context, takeTurn func(context.Context)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(measureEvery):
		}
		a.queuedAt.Store(new(time.Now()))
		takeTurn(ctx)
		a.queuedAt.Store(nil)
	}
}

// Middleware admits a request, or refuses it. Probes and metrics always pass, since they must tell of an overload.
func (a *Admission) Middleware(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		route := c.Path()
		if route == "/healthz" || route == "/readyz" || route == "/metrics" {
			return next(c)
		}
		limit, waitLimit := a.Limits()
		count, reason := &a.requests, TooManyRequests
		if mayWait(c) {
			count, reason, limit = &a.waits, TooManyWaits, waitLimit
		}
		defer count.Add(-1)
		if count.Add(1) > int64(limit) {
			return a.turnAway(c, reason)
		}
		if queuedAt := a.queuedAt.Load(); queuedAt != nil && time.Since(*queuedAt) > longestQueue {
			return a.turnAway(c, DatabaseBehind)
		}
		if c.Request().ContentLength != 0 && !strings.HasPrefix(route, "/v1/") {
			// The server lifts the deadline when the body has been read.
			_ = http.NewResponseController(c.Response()).SetReadDeadline(time.Now().Add(formPatience))
		}
		return next(c)
	}
}

func mayWait(c echo.Context) bool {
	if route := c.Path(); route == "/mcp" || route == "/live" {
		return true
	}
	query := c.Request().URL.RawQuery
	return strings.HasPrefix(query, "wait=") || strings.Contains(query, "&wait=")
}

func (a *Admission) turnAway(c echo.Context, reason string) error {
	a.Log.WarnContext(c.Request().Context(), "overloaded; turned a request away", "reason", reason)
	a.Refuse(c, reason, action.Errorf(action.CodeUnavailable, "The gate is overloaded, so nothing was changed."))
	return nil
}
