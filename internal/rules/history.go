package rules

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/rules/gitrepo"
)

const (
	// maxReplacements is how far a chain of replacements is followed.
	maxReplacements = 100
	maxRemembered   = 4 * maxCompared
)

// Fate is what became of a rule that an accepted action removed.
type Fate struct {
	Action string // that removed it; "" if none did
	// Successor is the active rule that has its place, after any number of replacements. It is nil if the last was retired.
	Successor *Rule
	lastID    string // the successor's, even if this clone lacks it so far
}

// FateOf follows a rule that is not active through its replacements.
func (l *Library) FateOf(ctx context.Context, id string) (fate Fate, err error) {
	library := l.directory.current()
	for range maxReplacements {
		a, err := l.removalOf(ctx, id, action.Succeeded)
		if err != nil {
			return fate, err
		}
		if a != nil {
			fate.Action, fate.lastID = cmp.Or(fate.Action, a.ID), receiptOf(a).ID
		}
		// The files know too, also of an action that was erased or is only just ending.
		if r := library.replacing(id); r != nil && (a == nil || a.Erased) {
			fate.Action, fate.lastID = cmp.Or(fate.Action, r.Action), r.ID
		}
		if fate.Successor = library.byID[fate.lastID]; fate.Successor != nil || fate.lastID == "" || fate.lastID == id {
			break
		}
		id = fate.lastID
	}
	return fate, nil
}

// removalOf returns the newest action in one of these states that removes the rule with this id, or nil.
func (l *Library) removalOf(ctx context.Context, id string, states ...action.State) (*action.Action, error) {
	page, err := l.options.Actions.List(ctx, action.Filter{Target: id, States: states, Limit: action.DefaultPageSize, Brief: true})
	if i := slices.IndexFunc(page.Actions, func(a *action.Action) bool { return a.Tool == ProposeTool || a.Tool == RetireTool }); i >= 0 {
		return l.options.Actions.Action(ctx, page.Actions[i].ID)
	}
	return nil, err
}

// receiptOf is zero if the action's result has been erased.
func receiptOf(a *action.Action) (done receipt) {
	if a.Result != nil {
		_ = json.Unmarshal([]byte(a.Result.Output), &done)
	}
	return done
}

// errBeingRemoved asks for another look, since a commit shows in the files before its action has succeeded.
var errBeingRemoved = errors.New("another action is removing the rule")

// overtaken says why an open action has lost its point to another that was accepted, or is "". A rule that is merely
// missing proves nothing: another branch may be checked out, or this clone may be behind.
func (l *Library) overtaken(ctx context.Context, actionID string, request Request) (string, error) {
	library := l.directory.current()
	if r := library.proposed(request); r != nil {
		if same := library.first(r.saysTheSame); same != nil && same.Action != "" {
			return fmt.Sprintf("the rule %s already says exactly this", same.ID), nil
		}
	}
	if request.Removes == "" {
		return "", nil
	}
	switch removal, err := l.removalOf(ctx, request.Removes, action.Running, action.Succeeded); {
	case err != nil || removal == nil:
		return "", err
	case removal.State == action.Running:
		return "", errBeingRemoved
	case removal.UpdatedAt.Before(action.TimeOf(actionID)):
		return "", nil // the rule has come back since
	}
	fate, err := l.FateOf(ctx, request.Removes)
	switch {
	case fate.lastID == "" && request.Rule == nil:
		return fmt.Sprintf("the rule %s is already retired", request.Removes), err
	case fate.lastID == "":
		return fmt.Sprintf("the rule %s was retired, so there is nothing to replace; to add this as a new rule, leave out replaces", request.Removes), err
	default:
		return fmt.Sprintf("the rule %s was already replaced by %s; read that one, and name it instead if it still needs to change", request.Removes, fate.lastID), err
	}
}

// ruleIn returns the active rule among the files of a commit, or nil.
func (l *Library) ruleIn(files map[string][]byte) *Rule {
	for name, data := range files {
		if r, _ := readRule(l.directory.layout, name, data); r != nil {
			return r
		}
	}
	return nil
}

// retiredBy returns the rule that a retirement removed, or nil if git does not hold it.
func (l *Library) retiredBy(ctx context.Context, actionID string) (*Rule, error) {
	retired, known := l.retired.get(actionID)
	if !known {
		a, err := l.options.Actions.Action(ctx, actionID)
		if err != nil {
			return nil, err
		}
		_, removed, _ := l.repo.Changes(receiptOf(a).Commit) // history may have been rewritten since
		retired = l.ruleIn(removed)
		l.retired.put(actionID, retired, 1)
	}
	return retired, nil
}

// Provenance says whether a rule still reads as the people in its AcceptedBy saw it.
type Provenance struct {
	// Confirmed says that git holds the gate's commit of the rule. Anyone who can write a file can name people in it.
	Confirmed bool
	// ChangedByHand says that what agents are told differs from that commit.
	ChangedByHand, Uncommitted bool
	Change                     gitrepo.Authorship // of the last commit to its file, if that is recent
}

// ProvenanceOf compares a rule with the commit that added it.
func (l *Library) ProvenanceOf(r *Rule) (p Provenance) {
	if !action.ValidID(r.Action) {
		return p
	}
	accepted, known := l.accepted.get(r.Action)
	if !known {
		commit, _ := l.repo.Find(trailerFor(r.Action), action.TimeOf(r.Action))
		if added, _, err := l.repo.Changes(commit); err == nil {
			accepted = l.ruleIn(added)
			l.accepted.put(r.Action, accepted, 1)
		}
	}
	if p.Confirmed = accepted != nil; !p.Confirmed || accepted.saysTheSame(r) {
		return p
	}
	p.ChangedByHand = true
	committed, _ := l.repo.Committed(r.Path)
	if last, _ := readRule(l.directory.layout, r.Path, committed); last != nil && last.saysTheSame(r) {
		p.Change, _ = l.repo.LastChange(r.Path)
	} else {
		p.Uncommitted = true
	}
	return p
}
