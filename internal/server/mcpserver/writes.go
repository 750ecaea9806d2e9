package mcpserver

import (
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/memory"
	"github.com/yesonce/yesonce/internal/server/wire"
	"github.com/yesonce/yesonce/internal/tool"
)

const progressEvery = 10 * time.Second

// What a call is told if it stands for an action that had ended, or one that was still open.
const (
	ranEarlier   = "This is the result of your earlier request; nothing new ran. "
	joinsEarlier = "This call joined your earlier request, and made no second write. "
)

func (c *call) submit(in input) (*mcp.CallToolResult, error) {
	if in.Steps != nil || in.Title != "" {
		return c.submitSteps(in)
	}
	if in.ID == "" {
		a, replayed, err := c.open(in, false)
		if err != nil {
			return nil, err
		}
		return c.outcome(a, replayed, nil)
	}
	if in.Tool != "" || in.Args != nil || in.Key != "" || in.Reason != "" || in.Again {
		return nil, invalid("id submits a draft as it is, so give nothing beside it. For a different write, leave out id.")
	}
	before, _ := c.Gate.Get(c.ctx, c.who, in.ID) // SubmitDraft refuses what this cannot read.
	a, err := c.Gate.SubmitDraft(c.ctx, c.who, in.ID)
	if err != nil {
		return nil, err
	}
	return c.outcome(a, before != nil && before.State != action.Draft, nil)
}

func (c *call) draft(in input) (*mcp.CallToolResult, error) {
	a, replayed, err := c.open(in, true)
	if err != nil {
		return nil, err
	}
	shown := c.view(a)
	if shown.Replayed = replayed; replayed && a.State.Ended() {
		shown.Next = ranEarlier + shown.Next
	}
	result := say(shown)
	result.IsError = a.State != action.Draft && a.State != action.Succeeded
	return result, nil
}

// open submits or drafts. Without a key it joins, as a call of the write's own tool does.
func (c *call) open(in input, asDraft bool) (*action.Action, bool, error) {
	c.awaitTool(in.Tool)
	a, replayed, err := c.Gate.Submit(c.ctx, c.who, gate.Submission{
		Tool: in.Tool, Args: in.Args, Key: in.Key, Join: in.Key == "", Reason: in.Reason, Again: in.Again, Draft: asDraft,
	})
	if action.CodeOf(err) != action.CodeUnknownTool {
		return a, replayed, err
	}
	if _, isRead := c.Upstreams.Read(c.who, in.Tool); isRead {
		return nil, false, invalid("%s is a read, and needs no yes.", in.Tool).Then("Call it by its name, or with call_read_tool.")
	}
	return nil, false, c.unknownTool(in.Tool)
}

func (c *call) cancel(in input) (*mcp.CallToolResult, error) {
	a, err := c.Gate.Cancel(c.ctx, c.who, in.ID)
	if err != nil {
		return nil, err
	}
	return say(c.view(a)), nil
}

// outcome waits for a write, and answers with an error unless it has succeeded.
// called is the write's own tool, or nil if the model called one of the gate's.
func (c *call) outcome(a *action.Action, replayed bool, called *tool.Tool) (*mcp.CallToolResult, error) {
	hadEnded := a.State.Ended()
	a, err := c.await(a, c.Wait())
	if err != nil {
		return nil, err
	}
	shown := c.view(a)
	if shown.Replayed = replayed; replayed && hadEnded {
		shown.Next = ranEarlier + shown.Next
	} else if replayed {
		shown.Next = joinsEarlier + shown.Next
	}
	notice := called == nil || replayed || a.Next() != plainSuccess
	result := c.withResult(a, shown, notice)
	result.IsError = a.State != action.Succeeded
	typed := called != nil && called.Upstream != nil && called.Upstream.Output != nil
	if typed && !result.IsError && !fits(result, called.Upstream.Output, notice) {
		// A client throws away any other answer that does not fit the schema, and the model would learn nothing.
		shown.Next = "The write succeeded. This is flagged as an error only because this answer does not fit the tool's output schema. " + shown.Next
		result = say(shown)
		result.IsError = true
	}
	return result, nil
}

// await returns the action once its agent has something to do, or the latest that is known of it.
// It fails only for a token that was revoked meanwhile.
func (c *call) await(a *action.Action, limit time.Duration) (*action.Action, error) {
	token := c.request.Params.GetProgressToken()
	began := time.Now()
	for left := limit; left > 0 && !a.NeedsAgent() && a.State != action.Draft && !c.closing(); left = limit - time.Since(began) {
		if token != nil {
			left = min(left, progressEvery)
			_ = c.request.Session.NotifyProgress(c.ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: time.Since(began).Seconds(),
				Message: fmt.Sprintf("The action is %s: %s", a.State, wire.ActionURL(c.PublicURL(), a.ID)),
			})
		}
		a = withoutLargeContent(a)
		memory.ReleaseTo(c.ctx, c.bodyBytes)
		later, err := c.Gate.Wait(c.ctx, c.who, a.ID, left)
		if action.CodeOf(err) == action.CodeUnauthenticated {
			return nil, err
		}
		if err != nil {
			break // The model must still get the id.
		}
		a = later
	}
	return a, nil
}

// withoutLargeContent keeps enough of an open action to answer with, should a wait for it fail.
func withoutLargeContent(a *action.Action) *action.Action {
	if a.Whole != nil {
		whole := &action.Changeset{ID: a.ID}
		for _, step := range a.Whole.Steps {
			whole.Steps = append(whole.Steps, withoutLargeContent(step))
		}
		return whole.Line()
	}
	if a.ContentBytes() <= memory.FreeBytes {
		return a
	}
	a = a.Clone()
	a.Revision.Args, a.Revision.MaskedArgs, a.Revision.Plan, a.Revision.Preview = nil, nil, "", nil
	return a
}

func (c *call) closing() bool {
	select {
	case <-c.Gate.Closing():
		return true
	default:
		return false
	}
}
