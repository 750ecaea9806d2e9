package auth

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/store/storetest"
)

func TestRequestsShareOnlyAQueryThatBeganAfterTheyArrived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads sharedReads
		var queries, admitted atomic.Int32
		answer := make(chan *store.Member)
		var all sync.WaitGroup
		request := func() {
			holder, _ := reads.read(t.Context(), "token", func(context.Context) (*store.Member, error) {
				queries.Add(1)
				return <-answer, nil
			})
			if holder != nil {
				admitted.Add(1)
			}
		}
		all.Go(request)
		synctest.Wait()
		for range 10 { // these arrive after a revoke, while the first query is still under way
			all.Go(request)
		}
		synctest.Wait()
		answer <- new(store.Member)
		synctest.Wait()
		close(answer)
		all.Wait()
		if admitted.Load() != 1 || queries.Load() != 2 {
			t.Fatalf("%d admitted by %d queries", admitted.Load(), queries.Load())
		}
	})
}

func TestAStalledQueryHoldsUpNoRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads sharedReads
		var queries atomic.Int32
		holder, err := reads.read(t.Context(), "token", func(context.Context) (*store.Member, error) {
			if queries.Add(1) == 1 {
				<-t.Context().Done()
			}
			return new(store.Member), nil
		})
		if holder == nil || err != nil {
			t.Fatalf("got %v, %v", holder, err)
		}
	})
}

func BenchmarkAuthenticate(b *testing.B) {
	s := New(storetest.New(b), nil)
	token, err := s.CreateToken(b.Context(), Operator, action.Principal{Name: "bot", Role: action.RoleAgent})
	if err != nil {
		b.Fatal(err)
	}
	b.SetParallelism(16)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if _, err := s.Authenticate(b.Context(), token); err != nil {
				b.Error(err)
			}
		}
	})
}
