package upstream

import (
	"crypto/rand"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// maxQueuedNotices bounds what waits for a slow host. Later notices are dropped, so that it holds up nobody else.
const maxQueuedNotices = 64

// Progress is a server's report of how far a read has come.
type Progress struct {
	Progress, Total float64
	Message         string
}

// relay carries one call's progress. The transports feed it: the SDK may hand over a notice after the result.
type relay struct {
	token string         // ours, since two hosts may choose the same
	queue chan *Progress // nil marks the end
}

// relayTo returns nil if follow is nil. finish returns once follow has had every notice.
func (s *server) relayTo(follow func(Progress)) (r *relay, finish func()) {
	if follow == nil {
		return nil, func() {}
	}
	r = &relay{token: rand.Text(), queue: make(chan *Progress, maxQueuedNotices)}
	var telling sync.WaitGroup
	telling.Go(func() {
		for p := <-r.queue; p != nil; p = <-r.queue {
			p.Message = s.quote(p.Message)
			follow(*p)
		}
	})
	return r, func() {
		r.queue <- nil
		telling.Wait()
	}
}

func (r *relay) offer(p Progress) {
	select {
	case r.queue <- &p:
	default:
	}
}

func progressIn(message jsonrpc.Message) (token string, p Progress, ok bool) {
	notice, ok := message.(*jsonrpc.Request)
	if !ok || notice.Method != "notifications/progress" || json.Unmarshal(notice.Params, &p) != nil {
		return "", p, false
	}
	return textOf(fieldsOf(notice.Params)["progressToken"]), p, true
}
