package notifier

import (
	"context"
	"encoding/json"

	"github.com/yesonce/yesonce/internal/action"
)

// load reads an action for a message, and masks any hidden value that its agent has quoted.
func (c *courier) load(ctx context.Context, id string) (*action.Action, error) {
	stored, err := c.Store.Action(ctx, id)
	if err != nil {
		return nil, err
	}
	a := *stored
	for _, words := range []*string{&a.Key, &a.Reason, &a.Revision.AgentSummary} {
		*words = string(c.mask(&a, []byte(*words)))
	}
	a.Metadata = c.maskObject(&a, a.Metadata)
	return &a, nil
}

func (c *courier) mask(a *action.Action, text []byte) []byte {
	if t, known := c.Gate.Tool(a.Tool); known && len(text) > 0 {
		return t.Scrub(a.Revision.Args, text)
	}
	return text
}

// maskObject empties an object that a mask would break, as one in the place of a number does.
func (c *courier) maskObject(a *action.Action, object []byte) []byte {
	if masked := c.mask(a, object); len(masked) == 0 || json.Valid(masked) {
		return masked
	}
	return []byte("{}")
}
