package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/memory"
	"github.com/yesonce/yesonce/internal/server"
	"github.com/yesonce/yesonce/internal/upstream"
)

// relayList gives an empty list to a role that may not read. A host asks for each list as it connects.
func (c *call) relayList(member string, list func(context.Context, action.Principal) []upstream.Fields) (mcp.Result, error) {
	entries, size := []upstream.Fields{}, 0
	if c.who.Refusal(action.OpCall) == nil {
		entries = list(c.ctx, c.who)
	}
	for _, entry := range entries {
		for name, value := range entry {
			size += len(name) + len(value)
		}
	}
	if err := memory.Reserve(c.ctx, size); err != nil {
		return c.relay(nil, err)
	}
	encoded, err := api.Marshal(entries)
	return c.relay(upstream.Fields{member: encoded}, err)
}

func (c *call) relayRead(read func() (upstream.Fields, error)) (mcp.Result, error) {
	if err := c.Gate.Permit(c.ctx, c.who, action.OpCall); err != nil {
		return c.relay(nil, err)
	}
	return c.relay(read())
}

func (c *call) relay(fields upstream.Fields, err error) (mcp.Result, error) {
	_, revoked := server.From(c.ctx).Recheck()
	if err = cmp.Or(revoked, err); err != nil {
		return nil, c.protocolError(err)
	}
	var meta map[string]json.RawMessage
	_ = json.Unmarshal(fields["_meta"], &meta) // It may be missing.
	return &rawResult{mcp.ResultBase{Meta: relayedMeta(meta)}, fields}, nil
}

// protocolError words a refusal for the methods whose results, unlike a tool's, cannot hold an error.
func (c *call) protocolError(err error) error {
	refusal, ok := errors.AsType[*action.Error](err)
	if !ok {
		if c.ctx.Err() == nil {
			c.Log.Error("an MCP request failed", "error", err)
		}
		refusal = action.Errorf(action.CodeUnavailable, "The gate could not finish the request. Its log has the cause.")
	}
	answer := &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: strings.TrimSpace(fmt.Sprintf("%s (%s) %s", refusal.Detail, refusal.Code, refusal.Next))}
	if refusal.Code == action.CodeUnavailable {
		answer.Code = jsonrpc.CodeInternalError
	}
	return answer
}

// rawResult is a result in its server's own bytes, with the fields and kinds of content that the SDK does not know.
type rawResult struct {
	mcp.ResultBase
	fields upstream.Fields
}

// MarshalJSON implements json.Marshaler. What a server says about caching does not hold for the gate's callers.
func (r *rawResult) MarshalJSON() ([]byte, error) {
	members := map[string]any{}
	for name, value := range r.fields {
		members[name] = value
	}
	maps.Copy(members, map[string]any{"_meta": r.Meta, "resultType": "complete", "ttlMs": uncached.TTLMs, "cacheScope": uncached.CacheScope})
	return api.Marshal(members)
}
