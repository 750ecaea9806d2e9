package upstream

import (
	"slices"
	"sync"

	"github.com/yesonce/yesonce/internal/text/redact"
)

// The most that is kept of the writeOnly values that one server has been sent.
const (
	maxHiddenValues = 1024
	maxHiddenBytes  = 4 << 20
)

// hiddenValues are the writeOnly values that a server has been sent. It may repeat one at any later time,
// on its standard error or in an error's message.
type hiddenValues struct {
	mu        sync.Mutex
	values    []string // oldest first
	bytes     int
	forgotten int // how many have been dropped to make room
}

func (h *hiddenValues) add(values ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, value := range values {
		if !slices.Contains(h.values, value) {
			h.values, h.bytes = append(h.values, value), h.bytes+len(value)
		}
	}
	for len(h.values) > maxHiddenValues || h.bytes > maxHiddenBytes {
		h.bytes, h.forgotten = h.bytes-len(h.values[0]), h.forgotten+1
		h.values = slices.Delete(h.values, 0, 1)
	}
}

func (h *hiddenValues) all() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.values)
}

func (h *hiddenValues) countForgotten() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.forgotten
}

// maskMessage masks secrets and writeOnly values of any length, and whatever is plainly a credential. cuts are where bytes were left out of the message.
func (s *server) maskMessage(message string, cuts ...int) string {
	masker := redact.New(append(s.secretValues(), s.hidden.all()...)...)
	if len(cuts) > 0 {
		message = string(masker.Bytes([]byte(message), cuts...))
	}
	return redact.Credentials(masker.Strict(message))
}
