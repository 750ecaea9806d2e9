package auth

import (
	"fmt"
	"math"
	"net/netip"
	"sync"
	"time"

	"github.com/golang/groupcache/lru"
	"golang.org/x/time/rate"
)

const (
	failureBurst = 10
	failureEvery = 10 * time.Second
	maxAddresses = 10_000
	// The audit log cannot be pruned, so failures from all addresses together have a limit of their own.
	recordBurst = 100
	recordEvery = time.Minute
)

// LimitError says that an address has failed to sign in too often.
type LimitError struct{ RetryAfter time.Duration }

// Seconds is the wait, as a Retry-After header gives it.
func (e *LimitError) Seconds() int { return int(math.Ceil(e.RetryAfter.Seconds())) }

func (e *LimitError) Error() string {
	return fmt.Sprintf("Too many failed sign-ins from your address. Try again in %d s.", e.Seconds())
}

// failureLimit counts this process's failed sign-ins for each client address.
type failureLimit struct {
	mu         sync.Mutex
	addresses  *lru.Cache // network → *rate.Limiter
	records    *rate.Limiter
	unrecorded int
}

func newFailureLimit() *failureLimit {
	return &failureLimit{addresses: lru.New(maxAddresses), records: rate.NewLimiter(rate.Every(recordEvery), recordBurst)}
}

// wait returns how long the address must wait before it may fail again.
func (l *failureLimit) wait(address string, now time.Time) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	wait := untilAllowed(l.allowance(address), now)
	if wait > 0 {
		l.unrecorded++
	}
	return wait
}

type countedFailure struct {
	wait       time.Duration // above zero if the address was already past its limit
	record     bool          // it belongs in the audit log
	unrecorded int           // failures left out of the log since the last one in it
}

func (l *failureLimit) count(address string, now time.Time) countedFailure {
	l.mu.Lock()
	defer l.mu.Unlock()
	allowance := l.allowance(address)
	if !allowance.AllowN(now, 1) {
		l.unrecorded++
		return countedFailure{wait: max(untilAllowed(allowance, now), time.Second)}
	}
	if !l.records.AllowN(now, 1) {
		l.unrecorded++
		return countedFailure{}
	}
	counted := countedFailure{record: true, unrecorded: l.unrecorded}
	l.unrecorded = 0
	return counted
}

func (l *failureLimit) allowance(address string) *rate.Limiter {
	key := network(address)
	if known, ok := l.addresses.Get(key); ok {
		return known.(*rate.Limiter)
	}
	fresh := rate.NewLimiter(rate.Every(failureEvery), failureBurst)
	l.addresses.Add(key, fresh)
	return fresh
}

func untilAllowed(allowance *rate.Limiter, now time.Time) time.Duration {
	return time.Duration(max(0, 1-allowance.TokensAt(now)) * float64(failureEvery))
}

// network returns what counts as one client: an IPv4 address, or the /64 that one IPv6 host can draw addresses from.
// Everything that is no address counts as one client too.
func network(address string) netip.Prefix {
	ip, err := netip.ParseAddr(address)
	if err != nil {
		return netip.Prefix{}
	}
	ip = ip.Unmap()
	prefix, _ := ip.Prefix(min(64, ip.BitLen()))
	return prefix
}
