package action

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Quorum is one policy's demand for accepts.
type Quorum struct {
	Policy    string   `json:"policy"`
	Approvals int      `json:"approvals"`
	By        []string `json:"by,omitempty"` // groups; empty means any reviewer
	NotOwner  bool     `json:"not_owner,omitempty"`
}

// Tally is how far an action's accepts go towards its yes. Have equals Need once it has the yes.
type Tally struct {
	Have, Need int
	Missing    []Demand
}

// Demand is a number of people who must still accept.
type Demand struct {
	Count  int
	Groups []string // any one of these; none means any reviewer
}

// Tally counts the accepts of the current revision against its ruling. Need is 0 if policy decided.
func (a *Action) Tally() Tally {
	ruling := a.Revision.Ruling
	need := ruling.Approvals()
	if need == 0 || a.State != Pending && a.Dispatch.ApprovedSince(a.Revision.At) {
		return Tally{Have: need, Need: need}
	}
	quorums := ruling.quorums()
	people, short := quorums.stillNeeded(a.Accepts())
	return Tally{Have: need - people, Need: need, Missing: quorums.demands(short, people)}
}

// Approvals is the fewest people who can approve the action.
func (r Ruling) Approvals() int {
	if r.Verdict != Review {
		return 0
	}
	people, _ := r.quorums().stillNeeded(nil)
	return people
}

// Met reports whether accepts, each from another person, satisfy every quorum.
func (r Ruling) Met(accepts []Decision) bool {
	people, _ := r.quorums().stillNeeded(accepts)
	return people == 0
}

type quorums []Quorum

func (r Ruling) quorums() quorums {
	if len(r.Quorums) == 0 {
		return quorums{{Approvals: 1}}
	}
	return r.Quorums
}

// shortfall holds one rune for each quorum: the accepts that it lacks. It is a string so that it can be a map's key.
type shortfall string

// stillNeeded returns the fewest further people who would meet every quorum, and what each quorum lacks.
// A person stands for one group only, so demands for different groups need different people.
func (qs quorums) stillNeeded(accepts []Decision) (people int, short shortfall) {
	lacking := make([]rune, len(qs))
	var named []string
	for i, q := range qs {
		lacking[i], named = rune(max(1, q.Approvals)), append(named, q.By...)
	}
	// possible maps each shortfall that can be reached to the one that the given accepts left.
	possible := map[shortfall]shortfall{shortfall(lacking): ""}
	for _, accept := range accepts {
		possible = qs.withPerson(possible, accept.Groups)
	}
	for short := range possible {
		possible[short] = short
	}
	none := shortfall(make([]rune, len(qs)))
	for ; possible[none] == ""; people++ {
		possible = qs.withPerson(possible, named)
	}
	return people, possible[none]
}

// withPerson returns the shortfalls that can remain once a member of these groups has accepted.
func (qs quorums) withPerson(before map[shortfall]shortfall, groups []string) map[shortfall]shortfall {
	if len(groups) == 0 {
		groups = []string{""}
	}
	after := map[shortfall]shortfall{}
	for _, short := range slices.Sorted(maps.Keys(before)) {
		for _, group := range groups {
			lacking := []rune(short)
			for i, q := range qs {
				if lacking[i] > 0 && q.counts([]string{group}) {
					lacking[i]--
				}
			}
			if _, known := after[shortfall(lacking)]; !known {
				after[shortfall(lacking)] = before[short]
			}
		}
	}
	return after
}

// demands says which people a shortfall calls for. Those that no group accounts for may be any reviewers.
func (qs quorums) demands(short shortfall, people int) []Demand {
	var missing []Demand
	for i, lacking := range []rune(short) {
		groups := slices.Sorted(slices.Values(qs[i].By))
		if lacking == 0 || len(groups) == 0 {
			continue
		}
		same := slices.IndexFunc(missing, func(d Demand) bool { return slices.Equal(d.Groups, groups) })
		if same < 0 {
			same, missing = len(missing), append(missing, Demand{Groups: groups})
		}
		more := max(0, int(lacking)-missing[same].Count)
		missing[same].Count, people = missing[same].Count+more, people-more
	}
	if people > 0 {
		missing = append(missing, Demand{Count: people})
	}
	return missing
}

func (q Quorum) counts(groups []string) bool {
	return len(q.By) == 0 || slices.ContainsFunc(q.By, func(g string) bool { return slices.Contains(groups, g) })
}

// barredByPolicy returns why the review policies keep this person from op, or nil if they do not.
func (a *Action) barredByPolicy(who Principal, op Op) *Error {
	var wanted []string
	counts := false
	for _, q := range a.Revision.Ruling.quorums() {
		if q.NotOwner && strings.EqualFold(a.Owner, who.Name) {
			return Errorf(CodeForbidden, "Policy %q bars the agent's owner, and you own %s.", q.Policy, a.Agent).
				Then("Ask another reviewer to " + string(op) + " it.")
		}
		// A demand that anyone meets lets anyone accept. It must not let an outsider undo another policy's demand.
		counts = counts || q.counts(who.Groups) && (op == OpAccept || len(q.By) > 0)
		wanted = append(wanted, q.By...)
	}
	if counts || len(wanted) == 0 {
		return nil
	}
	slices.Sort(wanted)
	return Errorf(CodeForbidden, "Only members of %s may %s this action.", strings.Join(slices.Compact(wanted), " or "), op).
		Then("Ask a member of one of those groups to " + string(op) + " it.")
}

// Decider is a person who decided on an action, as they are now.
type Decider struct {
	Principal
	RevokedAt time.Time // the last time, if ever
}

// Recount holds a pending action's accepts against the people who gave them. A yes that is complete stands.
func (a *Action) Recount(people []Decider) {
	for _, person := range people {
		for i := range a.Decisions {
			if d := &a.Decisions[i]; a.State == Pending && d.By == person.Name && d.counts(a) {
				d.Lapsed = !person.Reviews() || !person.Sees(a) || !d.At.After(person.RevokedAt)
				d.Groups = slices.DeleteFunc(slices.Clone(d.Groups), func(g string) bool { return !slices.Contains(person.Groups, g) })
			}
		}
	}
}
