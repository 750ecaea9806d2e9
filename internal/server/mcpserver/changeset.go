package mcpserver

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/server/wire"
)

const (
	stepsProperties = `"title":{"type":"string","description":"With steps: what they do together."},
		"steps":{"type":"array","description":"In place of tool and args: 2 to 100 writes that get one yes and run in order, stopping at a failure. Needs a key.",
			"items":{"type":"object","properties":{"tool":{"type":"string"},"args":{"type":"object"}},"required":["tool"]}}`
	// maxStepsResultBytes is how much of the outputs of its steps a changeset's answer holds.
	maxStepsResultBytes = 16 << 10
)

// readSteps keeps each step's arguments as they came. The gate checks them, against the limits of a write.
func readSteps(array []byte) ([]gate.Step, error) {
	elements, err := exactjson.Elements(array)
	if err != nil {
		return nil, action.Errorf(action.CodeInvalidJSON, "steps: %v.", err)
	}
	if len(elements) > action.MaxSteps {
		return nil, gate.ErrTooManySteps
	}
	steps := make([]gate.Step, len(elements))
	for i, element := range elements {
		if steps[i], err = readStep(element); err != nil {
			return nil, action.InStep(i+1, err)
		}
	}
	return steps, nil
}

func readStep(object []byte) (step gate.Step, err error) {
	members, err := exactjson.Members(object)
	if err != nil {
		return step, invalid("It must be an object with tool and args.")
	}
	for _, m := range members {
		switch {
		case m.Name == "args":
			step.Args = unwrapped(m.Value, exactjson.Object)
		case m.Name != "tool":
			return step, invalid("Unknown field %.64q. Accepted: tool, args.", m.Name)
		case exactjson.Kind(m.Value) != exactjson.String:
			return step, invalid("tool must be a string.")
		default:
			step.Tool = exactjson.Text(m.Value)
		}
	}
	return step, nil
}

func (c *call) submitSteps(in input) (*mcp.CallToolResult, error) {
	switch {
	case in.Steps == nil:
		return nil, invalid("title goes only with steps. Say why in reason.")
	case in.ID != "" || in.Tool != "" || in.Args != nil:
		return nil, invalid("steps stands in place of id, tool and args, so give none of those beside it.")
	case in.Key == "":
		return nil, action.Errorf(action.CodeKeyRequired, "steps needs a key.").
			Then("Nothing was submitted. Give a key that names this one intent, such as offboard-customer-17, and keep it for every retry.")
	}
	s := gate.ChangesetSubmission{Key: in.Key, Title: in.Title, Reason: in.Reason, Again: in.Again, Steps: in.Steps}
	for i := range s.Steps {
		s.Steps[i].Tool = c.fullName(s.Steps[i].Tool)
		c.awaitTool(s.Steps[i].Tool)
	}
	made, replayed, err := c.Gate.SubmitChangeset(c.ctx, c.who, s)
	if err != nil {
		return nil, err
	}
	return c.outcome(made.Line(), replayed, nil)
}

// changesetView shows how each step stands, with as many of their results as fit.
func (c *call) changesetView(line *action.Action) view {
	whole := line.Whole
	v := view{ID: line.ID, State: line.State, Happened: line.Happened(), Next: line.Next() + advice(line), Key: line.Key}
	if !line.State.Ended() {
		v.URL = wire.ActionURL(c.PublicURL(), line.ID)
	}
	room, cut := maxStepsResultBytes, false
	for _, step := range whole.Steps {
		full := c.view(step)
		shown := c.briefView(step)
		shown.Effect, shown.RepeatOf, shown.Result = full.Effect, full.RepeatOf, full.Result
		if result := shown.Result; result != nil {
			// A failure is what the model most needs to read.
			if room -= len(result.Output); room < 0 && step.State == action.Succeeded && result.Output != "" {
				result.Output, result.Truncated = "", true
			}
			cut = cut || result.Truncated
		}
		v.Steps = append(v.Steps, shown)
	}
	if cut {
		v.Next += " Some output is cut: to read it, call check_action with that step's id and offset 0."
	}
	return v
}
