package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/yesonce/yesonce/internal/action"
)

// openCalls lets a notice of cancellation, which comes in a request of its own, find its call. Two clients of one
// agent may use the same id. Then both waits end early, which is a normal answer.
type openCalls struct {
	keys sync.Map // a callKey for each *context.CancelFunc
}

type callKey struct{ who, id string }

func (o *openCalls) add(who action.Principal, id jsonrpc.ID, cancel context.CancelFunc) (remove func()) {
	o.keys.Store(&cancel, callKey{who.Name, fmt.Sprint(id.Raw())})
	return func() { o.keys.Delete(&cancel) }
}

// cancelIfAsked acts on a notice of cancellation. The SDK closes a request's session as soon as it has answered 202,
// so its handlers see only some notices.
func (o *openCalls) cancelIfAsked(who action.Principal, body []byte) {
	var notice struct {
		Method string
		Params struct{ RequestID any }
	}
	if !bytes.Contains(body, []byte("cancelled")) || json.Unmarshal(body, &notice) != nil || notice.Method != "notifications/cancelled" {
		return
	}
	if id, err := jsonrpc.MakeID(notice.Params.RequestID); err == nil {
		asked := callKey{who.Name, fmt.Sprint(id.Raw())}
		for cancel, key := range o.keys.Range {
			if key == asked {
				(*cancel.(*context.CancelFunc))()
			}
		}
	}
}
