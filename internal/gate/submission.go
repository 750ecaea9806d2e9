package gate

import (
	"bytes"
	"cmp"
	"context"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/tool"
)

// Submission is an agent's request for a write.
type Submission struct {
	Tool     string
	Args     []byte // a JSON object; none means {}
	Key      string
	Reason   string
	Metadata []byte
	Draft    bool
	Join     bool // stands in for a key
	Again    bool
	After    string

	// For a write that the agent runs itself.
	Run     string
	Summary string
	CallersLook
	// Session is the id that a coding agent's host gives to one conversation. A join and a rejection belong to it.
	Session string
}

const runByCaller = "caller"

// blankAction checks the form of a submission, and makes its action without a revision.
func (g *Gate) blankAction(who action.Principal, s *Submission) (*action.Action, error) {
	s.Args, s.Metadata = objectOrEmpty(s.Args), objectOrEmpty(s.Metadata)
	if err := s.check(); err != nil {
		return nil, err
	}
	content, err := fingerprint(s.Tool, s.Args)
	if err != nil {
		return nil, err
	}
	now := g.store.Now()
	id := action.NewID(now)
	var session string
	if s.Session != "" {
		session = action.Hash([]byte(s.Session))
	}
	return &action.Action{
		Revision: action.Revision{Session: session},
		ID:       id, Key: cmp.Or(s.Key, id), Agent: who.Name, Team: who.Team(), Owner: who.Owner, Tool: s.Tool, Reason: s.Reason, Metadata: s.Metadata,
		After: s.After, Again: s.Again, FirstFingerprint: content, State: action.Draft, Now: now,
	}, nil
}

func objectOrEmpty(value []byte) []byte {
	if len(value) == 0 || string(value) == "null" {
		return []byte("{}")
	}
	return value
}

func (s *Submission) check() error {
	switch {
	case s.Key == "" && !s.Join:
		return action.Errorf(action.CodeKeyRequired, "A write needs a key: the Idempotency-Key header, or key in the body.").
			Then("Choose a key that names this one intent, such as refund-881, and keep it for every retry.")
	case len(s.Key) > action.MaxKeyBytes:
		return action.Invalid("key has %d bytes; it must have 1 to %d.", len(s.Key), action.MaxKeyBytes)
	case s.Tool == "":
		return action.Invalid("tool is required.")
	case s.Run != "" && s.Run != runByCaller:
		return action.Invalid("run is %.64q; its only value is \"caller\".", s.Run)
	case len(s.Metadata) > action.MaxMetadataBytes:
		return tooLarge("metadata", len(s.Metadata), action.MaxMetadataBytes)
	case !bytes.HasPrefix(bytes.TrimSpace(s.Metadata), []byte("{")):
		return action.Invalid("metadata must be a JSON object.")
	}
	metadata := exactjson.NewReader(s.Metadata) // it is only kept, so the limits on numbers and depth do not apply
	metadata.Value()
	if err := metadata.Close(); err != nil {
		return action.Errorf(action.CodeInvalidJSON, "metadata: %v.", err).Then("Correct the JSON and send it again.")
	}
	return cmp.Or(
		checkText("key", s.Key, action.MaxKeyBytes),
		checkText("reason", s.Reason, action.MaxTextBytes),
		checkText("summary", s.Summary, action.MaxTextBytes),
		checkText("session", s.Session, action.MaxKeyBytes),
		s.CallersLook.check(),
	)
}

// firstRevision finds the tool and describes the request, without a preview yet.
func (g *Gate) firstRevision(ctx context.Context, who action.Principal, blank *action.Action, s Submission) (*tool.Tool, action.Revision, error) {
	t, err := g.findTool(blank.Team, s.Tool, s.Run == runByCaller)
	switch {
	case err != nil:
	case !t.Caller && (s.Summary != "" || s.given()):
		err = action.Invalid("summary, preview, effect and target are only for a write that the caller runs, and the gate runs %s.", s.Tool).Then("Leave them out; say why in reason.")
	case t.HasPreview && s.given():
		err = action.Invalid("The gate previews %s itself.", s.Tool).Then("Leave out preview, effect and target.")
	case s.After != "":
		if _, err = g.load(ctx, who, s.After); action.CodeOf(err) == action.CodeNotFound {
			err = action.Errorf(action.CodeNotFound, "after: there is no action %.64q of yours.", s.After).Then("Name the id of one of your own actions.")
		}
	}
	if err != nil {
		return nil, action.Revision{}, err
	}
	blank.Caller = t.Caller
	call := callWith(blank, s.Args)
	r, err := describe(ctx, t, blank, call, blank.FirstFingerprint)
	r.Cause, r.By = action.CauseSubmitted, who.Name
	if err == nil {
		err = t.CheckKey(call)
		r.AgentSummary, blank.Reason = t.MaskWords(call, string(t.ScrubOutput(call, []byte(s.Summary)))), t.MaskWords(call, blank.Reason)
	}
	return t, r, err
}
