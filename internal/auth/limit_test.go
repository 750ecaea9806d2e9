package auth

import (
	"fmt"
	"testing"
	"time"
)

func TestAnAddressRecoversOneTryAtATime(t *testing.T) {
	l, now := newFailureLimit(), time.Now()
	for i := range failureBurst {
		if l.count(fmt.Sprintf("2001:db8::%x", i), now).wait != 0 {
			t.Fatalf("limited at failure %d", i)
		}
	}
	if wait := l.wait("2001:db8::ffff", now); wait != failureEvery {
		t.Fatalf("the same /64 waits %v", wait)
	}
	if wait := l.wait("2001:db8:1::1", now); wait != 0 {
		t.Fatalf("another network waits %v", wait)
	}
	later := now.Add(failureEvery)
	if first, second := l.count("2001:db8::1", later), l.count("2001:db8::1", later); first.wait != 0 || second.wait == 0 {
		t.Fatalf("after the wait: %+v, then %+v", first, second)
	}
}

func TestAFloodFromManyAddressesIsBoundedAndCounted(t *testing.T) {
	l, now := newFailureLimit(), time.Now()
	const flood = 2 * maxAddresses
	recorded := 0
	for i := range flood {
		if l.count(fmt.Sprintf("10.0.%d.%d", i/256, i%256), now).record {
			recorded++
		}
	}
	if recorded != recordBurst || l.addresses.Len() != maxAddresses {
		t.Fatalf("%d recorded, %d addresses kept", recorded, l.addresses.Len())
	}
	if next := l.count("192.0.2.1", now.Add(2*recordEvery)); !next.record || next.unrecorded != flood-recordBurst {
		t.Fatalf("the next record: %+v", next)
	}
}
