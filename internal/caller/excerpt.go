package caller

import (
	"fmt"
	"slices"
)

// Excerpt keeps the head and the tail of what is written to it, in bounded memory.
type Excerpt struct {
	// Limit is how many bytes are kept.
	Limit int

	head, tail []byte
	total      int64
}

func (e *Excerpt) Write(p []byte) (int, error) {
	e.total += int64(len(p))
	half := e.Limit / 2
	toHead := min(len(p), half-len(e.head))
	e.head = append(e.head, p[:toHead]...)
	e.tail = append(e.tail, p[toHead:]...)
	if len(e.tail) > 2*half {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-half:]...)
	}
	return len(p), nil
}

// Bytes returns everything, or the head and tail around a line that counts the rest.
func (e *Excerpt) Bytes() []byte {
	tail := e.tail[max(0, len(e.tail)-e.Limit/2):]
	var gap []byte
	if missing := e.total - int64(len(e.head)+len(tail)); missing > 0 {
		gap = fmt.Appendf(nil, "\n[yesonce: %d bytes were not kept]\n", missing)
	}
	return slices.Concat(e.head, gap, tail)
}
