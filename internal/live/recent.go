package live

import "github.com/yesonce/yesonce/internal/action"

const (
	// recentEntries and recentBytes bound each of the two generations, and so what every garbage collection has to read.
	recentEntries        = 512
	recentBytes          = 1 << 20
	maxRecentActionBytes = 16 << 10
)

// recent remembers the newest version heard of for the actions that changed lately, with the action itself if
// this process saved it. It spares a read between steps that follow each other closely.
type recent struct {
	young, old map[string]remembered
	bytes      int
}

type remembered struct {
	version int64
	saved   *action.Action
}

func (r *recent) get(id string) remembered {
	if entry, ok := r.young[id]; ok {
		return entry
	}
	return r.old[id]
}

func (r *recent) put(id string, version int64, saved *action.Action) {
	if known := r.get(id); version < known.version || version == known.version && saved == nil {
		return
	}
	if r.young == nil || len(r.young) >= recentEntries || r.bytes >= recentBytes {
		r.young, r.old, r.bytes = map[string]remembered{}, r.young, 0
	}
	if saved != nil && saved.ContentBytes() <= maxRecentActionBytes {
		r.bytes += saved.ContentBytes()
	} else {
		saved = nil
	}
	r.young[id] = remembered{version, saved}
}

// Recent returns the action as this process last saved it, unless a newer version has been heard of.
// One may exist all the same: a watch will hear of it, and a write from this copy will conflict.
func (h *Hub) Recent(id string) *action.Action {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.recent.get(id).saved
}
