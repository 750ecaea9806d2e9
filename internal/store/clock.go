package store

import (
	"sync"
	"time"
)

// clock follows the database's time with the local monotonic clock, so that
// processes agree on leases and expiry whatever their own wall clocks say.
type clock struct {
	mu       sync.Mutex
	database time.Time // the database's time at the local moment
	local    time.Time
}

// observe takes in a reading made between asked and answered. It moves the clock
// only as far as the reading proves it wrong, so a slow answer does no harm.
func (c *clock) observe(reading, asked, answered time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	believed := c.database.Add(answered.Sub(c.local))
	if c.local.IsZero() || believed.Before(reading) || believed.After(reading.Add(answered.Sub(asked))) {
		c.database, c.local = reading, answered
	}
}

func (c *clock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.database.Add(time.Since(c.local)).Truncate(time.Microsecond).UTC()
}
