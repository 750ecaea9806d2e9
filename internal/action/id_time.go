package action

import (
	"encoding/binary"
	"strings"
	"time"
)

// TimeOf returns when an id was made, or zero if it is not an action's id.
func TimeOf(id string) time.Time {
	raw, err := sortableBase32.DecodeString(strings.TrimPrefix(id, "act_"))
	if err != nil || !ValidID(id) {
		return time.Time{}
	}
	return time.UnixMicro(int64(binary.BigEndian.Uint64(raw) >> 8)).UTC()
}
