package inbox

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/web"
)

const (
	// sideRows is how many uncertain or held actions stand beside the pending ones. Their own tabs list the rest.
	sideRows         = 5
	maxPreviewErrors = 10
)

func (r *Request) showQueue() error {
	query := r.knownParams("state", "q", "tool", "agent", "team", "target", "order", "cursor")
	states := web.QueueStates
	if state := action.State(query.Get("state")); slices.Contains(states, state) {
		states = []action.State{state}
	} else if state != "" {
		return r.Redirect(http.StatusSeeOther, web.Address("/history", query, "order", ""))
	} else {
		query.Del("cursor")
	}
	pulse, err := r.readPulse()
	if err != nil {
		return err
	}
	queue := web.Queue{Who: r.Who, Query: query, Pulse: pulse, Tools: r.toolNames(), PublicURL: r.PublicURL()}
	for _, state := range states {
		section, err := r.section(state, query)
		if err != nil {
			return err
		}
		queue.Sections = append(queue.Sections, section)
	}
	return r.Show(http.StatusOK, "Inbox", web.QueuePage(queue))
}

// knownParams returns those of the named query parameters that have a value.
func (r *Request) knownParams(names ...string) url.Values {
	query := url.Values{}
	for _, name := range names {
		if value := r.QueryParam(name); strings.TrimSpace(value) != "" {
			query.Set(name, value)
		}
	}
	return query
}

// filterOf reads the filters that the inbox and the history share. A name never holds a space; a target may.
func filterOf(query url.Values) action.Filter {
	return action.Filter{
		Query:  query.Get("q"),
		Tool:   strings.TrimSpace(query.Get("tool")),
		Agent:  strings.TrimSpace(query.Get("agent")),
		Teams:  action.OnlyTeam(strings.TrimSpace(query.Get("team"))),
		Target: query.Get("target"),
		Cursor: query.Get("cursor"),
		Limit:  action.DefaultPageSize,
		Brief:  true,
	}
}

func (r *Request) toolNames() []string {
	var names []string
	for _, tool := range r.Gate.Tools(r.Who, "") {
		names = append(names, tool.Name)
	}
	return names
}

func (r *Request) section(state action.State, query url.Values) (web.Section, error) {
	filter := filterOf(query)
	filter.States, filter.OldestFirst = []action.State{state}, query.Get("order") != "newest"
	filter.Brief = state != action.Uncertain // its row shows what was sent
	if state == action.Approved {
		filter.States = append(filter.States, action.Running) // one may be paused between two sends
	}
	beside := state != action.Pending && query.Get("state") == ""
	if beside {
		filter.Limit = sideRows
	}
	page, err := r.Gate.ListLines(r.ctx, r.Who, filter)
	if err != nil {
		return web.Section{}, err
	}
	section := web.Section{State: state}
	if page.Truncated {
		section.More = web.Address("/", query, "state", string(state), "cursor", page.Cursor)
	}
	// One that nothing holds is running or about to, and would only flicker through the list.
	page.Actions = slices.DeleteFunc(page.Actions, func(a *action.Action) bool {
		return (a.State == action.Running || beside && a.State == action.Approved) && web.Obstacle(a) == ""
	})
	var duplicates [][]string
	if state == action.Pending {
		r.readPreviewErrors(page.Actions)
		duplicates = r.findDuplicates(page.Actions)
	}
	section.Groups = arrange(page.Actions, duplicates)
	return section, nil
}

// readPreviewErrors fills in why a preview failed, which a brief list leaves out. Each costs a full read, so it stops early.
func (r *Request) readPreviewErrors(pending []*action.Action) {
	failed := slices.DeleteFunc(slices.Clone(pending), func(a *action.Action) bool { return !a.Revision.Preview.Failed() || a.Whole != nil })
	for _, a := range failed[:min(len(failed), maxPreviewErrors)] {
		if full, err := r.Gate.Get(r.ctx, r.Who, a.ID); err == nil && full.Revision.Digest == a.Revision.Digest {
			a.Revision.Preview = full.Revision.Preview
		}
	}
}

// findDuplicates goes on after a failure: grouping is a convenience, and the inbox must still open.
func (r *Request) findDuplicates(pending []*action.Action) [][]string {
	if r.Duplicates == nil {
		return nil
	}
	duplicates, err := r.Duplicates(r.ctx, pending)
	if err != nil {
		r.Log.WarnContext(r.ctx, "pending actions could not be grouped", "error", err)
	}
	return duplicates
}

// arrange puts each group where its first action stands. Actions that are no duplicates are grouped by target, or with their twins.
func arrange(actions []*action.Action, duplicates [][]string) []web.Group {
	type bond struct {
		duplicates int // which set, from 1
		target     string
	}
	bondOf := func(a *action.Action) bond {
		if i := slices.IndexFunc(duplicates, func(ids []string) bool { return slices.Contains(ids, a.ID) }); i >= 0 {
			return bond{duplicates: i + 1}
		}
		return bond{target: cmp.Or(a.Revision.ShownTarget(), a.Revision.Fingerprint)}
	}
	var inOrder []bond
	related := map[bond][]*action.Action{}
	for _, a := range actions {
		b := bondOf(a)
		if related[b] == nil {
			inOrder = append(inOrder, b)
		}
		related[b] = append(related[b], a)
	}
	var arranged []web.Group
	for _, b := range inOrder {
		switch members, last := related[b], len(arranged)-1; {
		case b.duplicates > 0:
			arranged = append(arranged, web.Group{Heading: "Proposals for much the same rule", Alternatives: true, Actions: members})
		case len(members) > 1:
			arranged = append(arranged, relatedGroup(members))
		case last >= 0 && arranged[last].Heading == "":
			arranged[last].Actions = append(arranged[last].Actions, members...)
		default:
			arranged = append(arranged, web.Group{Actions: members})
		}
	}
	return arranged
}

func relatedGroup(members []*action.Action) web.Group {
	first := members[0]
	twins := !slices.ContainsFunc(members, func(a *action.Action) bool { return a.Revision.Fingerprint != first.Revision.Fingerprint })
	group := web.Group{Heading: "The same request", Alternatives: twins && first.State == action.Pending, Actions: members}
	if target := first.Revision.ShownTarget(); target != "" {
		group.Heading, group.Href = "Target "+web.Clip(target, 200), web.Address("/", nil, "target", target)
	}
	return group
}
