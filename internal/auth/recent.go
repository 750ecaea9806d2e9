package auth

import (
	"slices"
	"sync"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

// trustedFor is how long an answer about a token is used, counted from when it was asked for.
// A change that takes access away waits this long after its commit, so by the time it returns, it holds in every process.
const trustedFor = 100 * time.Millisecond

// recentTokens spares a busy token a query for each request. It keeps only tokens that were found.
type recentTokens struct {
	mu      sync.Mutex
	byHash  map[string]recentToken
	cleared time.Time
}

type recentToken struct {
	holder *store.Member
	asked  time.Time
}

func (r *recentTokens) get(hash string) *store.Member {
	r.mu.Lock()
	defer r.mu.Unlock()
	if token := r.byHash[hash]; time.Since(token.asked) < trustedFor {
		return token.holder
	}
	return nil
}

func (r *recentTokens) put(hash string, holder *store.Member, asked time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.cleared) > time.Minute {
		r.byHash, r.cleared = map[string]recentToken{}, time.Now()
	}
	if holder != nil {
		r.byHash[hash] = recentToken{holder, asked}
	}
}

// outlastRecentTokens returns once no process can act on what it knew before these events.
func outlastRecentTokens(events []action.Event) {
	if slices.ContainsFunc(events, func(e action.Event) bool {
		return e.Type == EventNameChanged || e.Type == EventNameRevoked || e.Type == EventTokenRevoked
	}) {
		time.Sleep(trustedFor + trustedFor/10) // clocks differ a little in their rate
	}
}
