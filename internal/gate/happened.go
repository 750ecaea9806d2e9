package gate

import (
	"context"
	"fmt"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/tool"
)

// Answer is the reply to "did this already happen?".
type Answer struct {
	Happened  action.Happened
	Actions   []*action.Action // those that the asker may see, strongest answer first
	Truncated bool
	Next      string
}

// HappenedByKey answers for the asking agent's key or, for a person, for any agent's.
func (g *Gate) HappenedByKey(ctx context.Context, who action.Principal, key string) (Answer, error) {
	if key == "" || len(key) > action.MaxKeyBytes {
		return Answer{}, invalid("key has %d bytes; it must have 1 to %d.", len(key), action.MaxKeyBytes)
	}
	return g.happened(ctx, store.Match{Key: key, Agent: visibleAgent(who)},
		"No action has this key. If a submit may still be on its way, retry it under the same key.")
}

// HappenedByTarget answers for every agent's actions on a target.
func (g *Gate) HappenedByTarget(ctx context.Context, who action.Principal, target string) (Answer, error) {
	if target == "" {
		return Answer{}, invalid("target must not be empty.")
	}
	return g.happened(ctx, store.Match{Target: tool.NormalTarget(target), Agent: visibleAgent(who)},
		"Nothing has run on this target through the gate.")
}

// HappenedByContent answers for every agent's actions with this tool and these arguments.
func (g *Gate) HappenedByContent(ctx context.Context, who action.Principal, toolName string, args []byte) (Answer, error) {
	if toolName == "" {
		return Answer{}, invalid("tool is required.")
	}
	content, err := fingerprint(toolName, objectOrEmpty(args))
	if err != nil {
		return Answer{}, err
	}
	none := "This has not run through the gate. If a submit may still be on its way, retry it under the same key."
	if _, known := g.tools.Lookup(toolName); !known {
		none = fmt.Sprintf("This has not run through the gate, but no tool is configured as %.64q: check the name.", toolName)
	}
	return g.happened(ctx, store.Match{Fingerprint: content, Agent: visibleAgent(who)}, none)
}

func (g *Gate) happened(ctx context.Context, m store.Match, adviceForNone string) (Answer, error) {
	happened, page, err := g.store.Happened(ctx, m)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Happened: happened, Actions: page.Actions, Truncated: page.Truncated}
	replaced := ""
	for _, a := range page.Actions {
		if m.Fingerprint != "" && a.Revision.Fingerprint != m.Fingerprint {
			if replaced == "" {
				replaced = replacedAdvice(a)
			}
		} else if answer.Next == "" && a.Happened() == happened {
			answer.Next = a.Next()
		}
	}
	switch {
	case happened == action.No && replaced != "":
		answer.Next = replaced
	case answer.Next != "":
	case happened == action.No:
		answer.Next = adviceForNone
	default:
		answer.Next = adviceForOthers[happened]
	}
	return answer, nil
}

// adviceForOthers is for an answer that rests on an action which is not listed, such as another agent's.
var adviceForOthers = map[action.Happened]string{
	action.Yes:        "It has been done. Do not repeat it.",
	action.Maybe:      "It may have taken effect. Do not repeat it until a person has checked.",
	action.InProgress: "It has been submitted and is not finished. Ask again later; do not submit it too.",
}

func replacedAdvice(a *action.Action) string {
	if a.State == action.Succeeded {
		return fmt.Sprintf("These arguments never ran: a reviewer edited %s, and this ran instead: %s. Do not submit the original again.", a.ID, a.Revision.Summary)
	}
	return fmt.Sprintf("These arguments never ran: a reviewer edited %s to this instead: %s. Its state is %s.", a.ID, a.Revision.Summary, a.State)
}
