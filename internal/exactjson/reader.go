package exactjson

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Reader goes through one document, and gives out its bytes without copying them. It checks the syntax, but not the limits.
// After a fault it gives nothing more, and Close reports that fault.
type Reader struct {
	data    []byte
	source  bytes.Buffer // which jsontext reads in place
	decoder jsontext.Decoder
	err     error
}

// readers are reused, since making one costs more than reading the usual small arguments.
var readers = sync.Pool{New: func() any { return new(Reader) }}

// NewReader starts on a document. Close it once.
func NewReader(data []byte, options ...jsontext.Options) *Reader {
	r := readers.Get().(*Reader)
	r.data, r.source, r.err = data, *bytes.NewBuffer(data), nil
	r.decoder.Reset(&r.source, options...)
	return r
}

// Close ends the use of r. It returns the first fault, or else an error if more than white space is left.
func (r *Reader) Close() error {
	const maxPooledBytes = 64 << 10 // a reader grows with its input
	if len(r.data) <= maxPooledBytes {
		defer readers.Put(r)
	}
	if rest := bytes.TrimLeft(r.data[r.Offset():], " \t\r\n"); r.err == nil && len(rest) > 0 {
		return fmt.Errorf("%w (byte %d): more text follows the value", ErrInvalid, len(r.data)-len(rest))
	}
	return r.err
}

// Peek tells the type of the next value.
func (r *Reader) Peek() Type { return typeOf(r.peek()) }

func (r *Reader) peek() jsontext.Kind {
	if r.ended() {
		return 0
	}
	return r.decoder.PeekKind()
}

func (r *Reader) ended() bool { return r.err != nil || r.Depth() == 0 && r.Offset() > 0 }

// Value reads the next value whole. It is nil after a fault, and at the document's end.
func (r *Reader) Value() []byte {
	if r.ended() {
		return nil
	}
	value, err := r.decoder.ReadValue()
	return r.last(len(value), err)
}

// Token is Value, but of an object or an array it reads only the bracket that comes next.
func (r *Reader) Token() []byte {
	switch r.peek() {
	case '{', '}', '[', ']':
		_, err := r.decoder.ReadToken()
		return r.last(1, err)
	}
	return r.Value()
}

// last returns the bytes of a read that has just ended.
func (r *Reader) last(size int, err error) []byte {
	if err != nil {
		r.err = invalid(err)
		return nil
	}
	end := r.Offset()
	return r.data[end-size : end : end]
}

// More reports whether the object or array that Token has opened goes on. If not, it reads the closing bracket.
func (r *Reader) More() bool {
	if next := r.peek(); next == '}' || next == ']' {
		r.Token()
		return false
	}
	return !r.ended()
}

// Name reads the name of an object's next member.
func (r *Reader) Name() string {
	token, err := r.decoder.ReadToken()
	r.last(0, err)
	return token.String()
}

// Offset is where the last read ended.
func (r *Reader) Offset() int { return int(r.decoder.InputOffset()) }

// Depth counts the objects and arrays that are open.
func (r *Reader) Depth() int { return r.decoder.StackDepth() }

// Pointer leads to what was read last.
func (r *Reader) Pointer() jsontext.Pointer { return r.decoder.StackPointer() }

// closeWith closes r, and returns what was made of its document unless that has a fault.
func closeWith[T any](r *Reader, made T) (none T, err error) {
	if err := r.Close(); err != nil {
		return none, err
	}
	return made, nil
}
