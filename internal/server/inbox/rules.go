package inbox

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"

	"github.com/a-h/templ"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/rules"
	"github.com/yesonce/yesonce/web"
)

// MountRules adds the library's pages, the panel beside a proposal, and the grouping of near-duplicates.
func (in *Inbox) MountRules(library *rules.Library) {
	in.library, in.Panel, in.Duplicates = library, (*Request).rulePanel, library.Duplicates
	in.Page("/rules", (*Request).showRules)
	in.Page("/rules/:id", (*Request).showRule)
	in.Page("/rules/:id/edit", (*Request).showRuleEdit)
	in.form("/rules/:id/edit", permitted(action.OpEdit, (*Request).saveRuleEdit))
	in.form("/rules/:id/retire", permitted(action.OpAccept, (*Request).retireRule))
}

func (r *Request) showRules() error {
	query := r.knownParams("q", "tag", "project", "cursor")
	listing, err := r.library.List(rules.Query{Text: query.Get("q"), Tag: query.Get("tag"), Project: query.Get("project"), Cursor: query.Get("cursor")})
	if err != nil {
		return err
	}
	if r.Who.Role == action.RoleAdmin { // a fault of the whole library is in their banner
		listing.Problems = slices.DeleteFunc(slices.Clone(listing.Problems), func(problem rules.Problem) bool { return problem.File == "" })
	}
	return r.Show(http.StatusOK, "Rules", web.RulesPage(query, listing))
}

func (r *Request) ruleID() string {
	id := r.Param("id")
	// The router leaves a parameter escaped only if the path is not spelt the usual way.
	if plain, err := url.PathUnescape(id); err == nil && r.Request().URL.RawPath != "" {
		id = plain
	}
	return id
}

func (r *Request) showRule() error {
	rule, err := r.library.Get(r.ruleID())
	if err != nil {
		return r.showGoneRule(err)
	}
	v := web.RuleView{Rule: rule, Provenance: r.library.ProvenanceOf(rule), Who: r.Who, Editors: rule.EditedBy, Key: rand.Text()}
	if a := r.visibleAction(rule.Action); a != nil {
		if v.SeesAction = true; len(v.Editors) == 0 {
			v.Editors = rules.Editors(a) // not every file names them
		}
	}
	return r.Show(http.StatusOK, web.Clip(rule.Title, 80), web.RulePage(v))
}

// visibleAction returns an action that the person may open, or nil.
func (r *Request) visibleAction(id string) *action.Action {
	if !action.ValidID(id) {
		return nil
	}
	a, _ := r.Gate.Get(r.ctx, r.Who, id)
	return a
}

// showGoneRule says what became of a rule that is not active.
func (r *Request) showGoneRule(notFound error) error {
	fate, err := r.library.FateOf(r.ctx, r.ruleID())
	if err != nil || fate.Action == "" && fate.Successor == nil {
		return cmp.Or(err, notFound)
	}
	if r.visibleAction(fate.Action) == nil {
		fate.Action = ""
	}
	return r.Show(http.StatusGone, "No longer a rule", web.GoneRulePage(r.ruleID(), fate.Successor, fate.Action))
}

func (r *Request) rulePanel(a *action.Action) (templ.Component, error) {
	if a.Tool != rules.ProposeTool && a.Tool != rules.RetireTool || a.Erased {
		return templ.NopComponent, nil
	}
	request, err := rules.ReadRequest(a.Tool, a.Revision.Args)
	if err != nil {
		return nil, err
	}
	change := web.RuleChange{Proposed: request.Rule, Agent: a.Agent, Editors: rules.Editors(a), Added: r.library.AddedBy(a.ID)}
	if !a.State.Unsent() {
		return web.RuleChangePanel(change), nil
	}
	change.Removed, _ = r.library.Get(request.Removes) // if it has gone, the preview says so
	if change.Proposed = request.InPlaceOf(change.Removed); change.Proposed != nil {
		change.Alike, err = r.library.Alike(r.ctx, change.Proposed, a.ID, r.Who.SeesTeam)
	}
	return web.RuleChangePanel(change), err
}
