package executor

import (
	"context"
	"net/http"
	"time"
)

// Cause names a failed connection in words that hold no address and no secret.
func Cause(ctx context.Context, err error) string { return cause(ctx, err) }

// RetryAfter returns how long an answer asks the sender to wait, or zero.
func RetryAfter(header http.Header) time.Duration { return retryAfter(header, time.Now()) }
