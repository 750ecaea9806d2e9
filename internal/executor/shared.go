package executor

import (
	"net/http"
	"time"
)

// RetryAfter returns how long an answer asks the sender to wait, or zero.
func RetryAfter(header http.Header) time.Duration { return retryAfter(header, time.Now()) }
