package mcpserver

import (
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/server/wire"
)

// view is an action for a model: only what it can act on. What others wrote stays inside JSON strings,
// so that it cannot pose as the gate's own words.
type view struct {
	ID         string          `json:"id"`
	State      action.State    `json:"state"`
	Happened   action.Happened `json:"happened"`
	Next       string          `json:"next,omitempty"`
	Summary    string          `json:"summary,omitempty"`
	SummaryCut bool            `json:"summary_cut,omitempty"`
	Effect     string          `json:"effect,omitempty"`
	Key        string          `json:"key,omitempty"`
	Target     string          `json:"target,omitempty"`
	Replayed   bool            `json:"replayed,omitempty"`
	Repeat     bool            `json:"repeat,omitempty"`
	RepeatOf   string          `json:"repeat_of,omitempty"`
	GrantedBy  string          `json:"granted_by,omitempty"` // nobody was asked, since this person's grant allowed it
	Edited     bool            `json:"edited,omitempty"`
	Args       any             `json:"args,omitempty"` // only once they differ from what the agent sent
	URL        string          `json:"url,omitempty"`
	Preview    *previewView    `json:"preview,omitempty"`
	Result     *resultView     `json:"result,omitempty"`
	Steps      []view          `json:"steps,omitempty"` // of a changeset, in order
}

type previewView struct {
	Trust     string `json:"trust"`
	Kind      string `json:"kind"`
	Truncated bool   `json:"truncated,omitempty"`
	Text      string `json:"text"`
}

type resultView struct {
	Trust      string `json:"trust"`
	Detail     string `json:"detail,omitempty"`
	Status     *int   `json:"status,omitempty"`
	ExitCode   *int   `json:"exit_code,omitempty"`
	Bytes      int64  `json:"bytes,omitempty"`
	Truncated  bool   `json:"truncated,omitempty"`
	Offset     *int   `json:"offset,omitempty"`
	NextOffset int    `json:"next_offset,omitempty"`
	Output     string `json:"output,omitempty"`
}

// briefView is an action as one of a list.
func (c *call) briefView(a *action.Action) view {
	v := view{ID: a.ID, State: a.ShownState(), Happened: a.Happened(), Summary: a.Revision.Summary, Edited: a.Edited()}
	if v.Edited {
		args := wire.ActionFor(c.who, a, "").Args
		v.Args = args
		if excerpt, cut := action.Excerpt(args, int64(len(args))); cut {
			v.Args = excerpt
		}
	}
	return v
}

func (c *call) view(a *action.Action) view {
	if a.Whole != nil {
		return c.changesetView(a)
	}
	v, r, masked := c.briefView(a), &a.Revision, wire.ActionFor(c.who, a, c.PublicURL())
	v.Next, v.SummaryCut, v.Target = a.Next()+advice(a), r.SummaryCut, masked.Target
	v.Effect, v.GrantedBy = masked.Effect, masked.Policy.GrantedBy
	if a.Key != a.ID {
		v.Key = a.Key
	}
	if r.Repeat != nil {
		v.Repeat, v.RepeatOf = true, r.Repeat.Of
	}
	if !a.State.Ended() {
		v.URL = masked.URL
	}
	if p := masked.Preview; p != nil && (a.State == action.Draft || a.State == action.Pending) {
		v.Preview = &previewView{Trust: api.Untrusted, Kind: p.Kind}
		v.Preview.Text, v.Preview.Truncated = action.Excerpt([]byte(p.Text), int64(len(p.Text)))
	}
	if result := a.Result; result != nil {
		v.Result = &resultView{
			Trust: api.Untrusted, Detail: result.Detail, Status: result.Status, ExitCode: result.ExitCode,
			Bytes: result.Bytes, Truncated: result.Truncated, Output: masked.Result.Output,
		}
	}
	return v
}

// advice puts an action's next into calls that a model can make here.
func advice(a *action.Action) string {
	switch {
	case a.State == action.Draft:
		return fmt.Sprintf(" Call submit_action with id %s.", a.ID)
	case a.Happened() == action.InProgress && !a.NeedsAgent():
		return fmt.Sprintf(" Call check_action with id %s and wait 45.", a.ID)
	case a.State == action.Approved && a.Caller:
		return " No tool here can claim it: tell the user that it must be run through the HTTP API, or withdraw it with cancel_action."
	case a.Result != nil && a.Result.Truncated:
		return " The output is cut: to read it all, call check_action with this id and offset 0."
	}
	return ""
}

// say answers with one value, as JSON in text, which every host shows to its model.
func say(value any) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(encode(value))}}}
}

func encode(value any) []byte {
	text, err := api.Marshal(value)
	if err != nil {
		panic(err) // Every raw value here has been checked.
	}
	return text
}

// refusal is a tool's error and not the protocol's, so that the model reads it and can correct itself.
func (c *call) refusal(err error) *mcp.CallToolResult {
	problem := wire.Problem(c.who, err, c.PublicURL())
	if action.CodeOf(err) == "" {
		problem.Next = "If this was a write, ask check_action whether it happened before you make the call again."
		if c.ctx.Err() == nil {
			c.Log.Error("an MCP call failed", "tool", c.request.Params.Name, "error", err)
		}
	}
	shown := struct {
		Code     api.Code     `json:"code"`
		Detail   string       `json:"detail"`
		Next     string       `json:"next"`
		Final    bool         `json:"final"`
		ID       string       `json:"id,omitempty"`
		State    api.State    `json:"state,omitempty"`
		Happened api.Happened `json:"happened,omitempty"`
	}{Code: problem.Code, Detail: problem.Detail, Next: problem.Next, Final: problem.Final}
	if a := problem.Action; a != nil {
		shown.ID, shown.State, shown.Happened = a.ID, a.State, a.Happened
	} else if whole := problem.Changeset; whole != nil {
		shown.ID, shown.State, shown.Happened = whole.ID, whole.State, whole.Happened
	}
	result := say(shown)
	result.IsError = true
	return result
}
