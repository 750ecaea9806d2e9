package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/caller"
	"github.com/yesonce/yesonce/internal/caller/guard"
	"github.com/yesonce/yesonce/internal/caller/hosts"
	"github.com/yesonce/yesonce/internal/caller/scripts"
)

// before decides whether a call may run.
func (h Hook) before(ctx context.Context, c call, until time.Time, stdout io.Writer) (hosts.Answer, error) {
	guarded := h.Guard && c.InShell()
	if !guarded && !h.chooses(c) {
		return hosts.Answer{}, nil
	}
	args, reason, err := c.args()
	if err != nil {
		return hosts.Answer{}, err
	}
	s, noSession := openSession(c.Session)
	preview := caller.Preview{Command: h.Preview, IgnoredEnv: h.IgnoredEnv, Host: c.Host.Title}
	if c.InShell() {
		preview.Argument = "command"
	}
	line, verdict := preview.Line(args), guard.Verdict{}
	if guarded {
		judge := c.judge(s.began())
		if verdict = judge(ctx, line); !verdict.Ask && !h.chooses(c) {
			return hosts.Answer{}, nil
		}
		preview.Judge = startingWith(verdict, judge)
	}

	gate, err := h.Connect()
	if err = cmp.Or(err, noSession); err != nil {
		return hosts.Answer{}, err
	}
	metadata, err := api.Marshal(place{Host: c.Host.Name, Directory: line.Dir, Branch: verdict.Branch})
	if err != nil {
		return hosts.Answer{}, err
	}
	turn, err := caller.Ask(ctx, gate, caller.Request{
		Submission: api.Submission{Tool: c.Tool, Args: args, Reason: reason, Metadata: metadata, Join: true, Session: c.Session},
		Wait:       time.Until(until), Preview: preview,
		Waiting: func(a *api.Action) {
			if a.State == api.Pending {
				h.Note(waitingNotice(a))
				_ = c.Progress(stdout, waitingNotice(a)) // the answer's own write reports a broken output
			}
		},
	})
	switch {
	case err != nil:
		return hosts.Answer{}, err
	case turn.Claim != "":
		return h.letThrough(ctx, gate, c, s, turn)
	case turn.Action.State == api.Running && h.claimedByOtherHook(ctx, c, s, turn.Action):
		return hosts.Answer{}, nil
	default:
		return deny(turn.Action, refusal(turn.Action)+editNotice(turn.Action)), nil
	}
}

// place is an action's metadata.
type place struct {
	Host      string `json:"host"`
	Directory string `json:"directory"`
	Branch    string `json:"branch,omitempty"`
}

// chooses reports whether a call is gated whatever the guard says.
func (h Hook) chooses(c call) bool {
	if !h.Guard && h.Match == nil && h.Tools == nil {
		return true
	}
	return h.Match != nil && c.matches(h.Match) || h.Tools != nil && !c.InShell() && h.Tools.MatchString(c.Tool)
}

type judgeFunc = func(context.Context, scripts.Line) guard.Verdict

func (c call) judge(sessionBegan time.Time) judgeFunc {
	return func(ctx context.Context, line scripts.Line) guard.Verdict {
		request := guard.Request{Line: line.Shell, Argv: line.Argv, Dir: line.Dir, Env: os.Environ(), SessionBegan: sessionBegan, TypedInto: c.Host.TypedInto}
		if c.InPowerShell() {
			request.Shell = guard.PowerShell
		}
		return guard.Judge(ctx, request)
	}
}

// startingWith spares the submit a second look. Each claim looks afresh.
func startingWith(first guard.Verdict, judge judgeFunc) judgeFunc {
	used := false
	return func(ctx context.Context, line scripts.Line) guard.Verdict {
		if used {
			return judge(ctx, line)
		}
		used = true
		return first
	}
}

// letThrough uses a claim: it keeps a ticket for the report, or gives the claim back if the host cannot run what was accepted.
func (h Hook) letThrough(ctx context.Context, gate *api.Client, c call, s session, turn caller.Turn) (hosts.Answer, error) {
	input, changed, cannot := c.acceptedInput(turn.Action)
	if cannot == nil && changed && !c.canCarry(input) {
		cannot = fmt.Errorf("a reviewer edited the call, and %s cannot make that change; make the edited call yourself: %s", c.Host.Title, c.quote(input))
	}
	err := ctx.Err()
	if cannot == nil && err == nil {
		err = s.put(h.newTicket(c, turn, input))
	}
	if why := errors.Join(cannot, err); why != nil {
		// Nothing will run, and saying so spares a person the question.
		_, reportErr := gate.Report(context.WithoutCancel(ctx), turn.Action.ID, caller.NotRun(turn.Claim, why))
		return deny(turn.Action, "Nothing ran: "+why.Error()+"."), errors.Join(err, reportErr)
	}
	reply := hosts.Answer{AcceptedBy: acceptedBy(turn.Action)}
	if changed {
		reply.Input = input
	}
	return reply, nil
}

// acceptedBy is empty for a policy's yes, which leaves the host's own permissions in force.
func acceptedBy(a *api.Action) string {
	i := slices.IndexFunc(a.Decisions, func(d api.Decision) bool { return d.Decision == "accept" && d.Revision == a.Revision })
	if i < 0 {
		return ""
	}
	return fmt.Sprintf("Yesonce: accepted by %s (%s)", a.Decisions[i].By, a.ID)
}

// ticketDelay is how long a hook may take from its claim to its ticket.
const ticketDelay = 3 * time.Second

// claimedByOtherHook reports whether this very call has its answer from another hook, as when both the user's
// settings and the project's have one. A denial would then block what was accepted.
func (h Hook) claimedByOtherHook(ctx context.Context, c call, s session, a *api.Action) bool {
	for until := time.Now().Add(ticketDelay); c.CallID != "" && ctx.Err() == nil && time.Now().Before(until); time.Sleep(ticketDelay / 60) {
		if t, found := readTicket(s.ticketPath(a.ID)); found {
			return t.CallID == c.CallID && t.Hook != h.Program
		}
	}
	return false
}
