package web

import (
	"net/url"

	"github.com/yesonce/yesonce/internal/action"
)

// Queue is the inbox: what needs a person, and what has its yes and still waits.
type Queue struct {
	Who       action.Principal
	Query     url.Values // the filters in force
	Counts    map[action.State]int
	Tools     []string
	Sections  []Section
	PublicURL string
}

// Section lists the actions of one state.
type Section struct {
	State  action.State
	Groups []Group
	More   string // the address of the rest, if there are more
}

// Group is a run of rows. One without a heading is just the rows that belong to no group.
type Group struct {
	Heading      string
	Href         string
	Alternatives bool
	Actions      []*action.Action
}

// QueueStates are the states that the inbox lists, in the order that it lists them.
var QueueStates = []action.State{action.Uncertain, action.Pending, action.Approved}

var sectionTitles = map[action.State]string{
	action.Uncertain: "Outcome unknown",
	action.Pending:   "Waiting for a decision",
	action.Approved:  "Approved, not started",
}

func (q Queue) empty() bool {
	for _, section := range q.Sections {
		if len(section.Groups) > 0 || section.More != "" {
			return false
		}
	}
	return true
}

func (q Queue) filtered() bool { return anySet(q.Query, "q", "tool", "agent", "target") }

type tab struct {
	Label string
	State action.State // empty for all
}

var tabs = []tab{{"All", ""}, {"Pending", action.Pending}, {"Uncertain", action.Uncertain}, {"Held", action.Approved}}

func anySet(query url.Values, names ...string) bool {
	for _, name := range names {
		if query.Get(name) != "" {
			return true
		}
	}
	return false
}

// Address is path with the filters of query, on their first page, after changes: pairs of a name and its value.
func Address(path string, query url.Values, changes ...string) string {
	kept := url.Values{}
	for name := range query {
		kept.Set(name, query.Get(name))
	}
	kept.Del("cursor")
	for i := 0; i+1 < len(changes); i += 2 {
		kept.Set(changes[i], changes[i+1])
	}
	for name := range kept {
		if kept.Get(name) == "" {
			kept.Del(name)
		}
	}
	if len(kept) == 0 {
		return path
	}
	return path + "?" + kept.Encode()
}

// itemValue names one revision of an action in a form that decides several.
func itemValue(a *action.Action) string { return a.ID + " " + a.Revision.Digest }
