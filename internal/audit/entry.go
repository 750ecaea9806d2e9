package audit

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/yesonce/yesonce/internal/action"
)

const (
	hashMember     = `,"hash":"`
	positionMember = `,"position":`
	// hashSuffixBytes is the length of what an exported line has in place of its leaf's closing brace.
	hashSuffixBytes = len(hashMember) + 44 + len(`"}`)
)

// appendLeaf appends the bytes that are hashed for an event: its fields as canonical JSON (RFC 8785).
// Every signed checkpoint rests on this encoding, so it can never change.
func appendLeaf(leaf []byte, e action.Event) []byte {
	leaf = appendOptional(append(leaf, `{"action_id":`...), e.ActionID)
	leaf = appendString(append(leaf, `,"actor":`...), e.Actor)
	leaf = appendOptional(append(leaf, `,"agent":`...), e.Agent)
	leaf = e.At.UTC().AppendFormat(append(leaf, `,"at":"`...), time.RFC3339Nano)
	leaf = append(leaf, `","data":`...)
	if data, err := canonical(e.Data); err == nil {
		leaf = append(leaf, data...)
	} else {
		// Postgres takes JSON that has no canonical form. One such event must not stop all signing.
		leaf = appendString(leaf, string(e.Data))
	}
	leaf = strconv.AppendInt(append(leaf, `,"id":"evt_`...), e.ID, 10)
	leaf = strconv.AppendInt(append(append(leaf, '"'), positionMember...), e.Position, 10)
	return append(appendString(append(leaf, `,"type":`...), string(e.Type)), '}')
}

func appendString(to []byte, s string) []byte {
	to, _ = jsontext.AppendQuote(to, s) // invalid UTF-8 is replaced
	return to
}

func appendOptional(to []byte, s string) []byte {
	if s == "" {
		return append(to, "null"...)
	}
	return appendString(to, s)
}

// lineOf turns a leaf, in place, into an exported line without its line end.
func lineOf(leaf []byte, hash tlog.Hash) []byte {
	return appendHashSuffix(leaf[:len(leaf)-1], hash)
}

func appendHashSuffix(to []byte, hash tlog.Hash) []byte {
	return append(base64.StdEncoding.AppendEncode(append(to, hashMember...), hash[:]), `"}`...)
}

// hasHash reports whether a line ends as an entry does.
func hasHash(line []byte) bool {
	return len(line) > hashSuffixBytes && bytes.HasPrefix(line[len(line)-hashSuffixBytes:], []byte(hashMember))
}

// numberAfter reads the digits after the last marker, or returns -1. It serves the members that follow data,
// after which no string can hold a bare quote.
func numberAfter(line []byte, marker string) int64 {
	at := bytes.LastIndex(line, []byte(marker))
	if at < 0 {
		return -1
	}
	rest := line[at+len(marker):]
	digits := len(rest) - len(bytes.TrimLeft(rest, "0123456789"))
	number, err := strconv.ParseInt(string(rest[:digits]), 10, 64)
	if err != nil {
		return -1
	}
	return number
}
