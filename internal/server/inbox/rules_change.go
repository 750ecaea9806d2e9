package inbox

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/rules"
	"github.com/yesonce/yesonce/internal/server/wire"
	"github.com/yesonce/yesonce/web"
)

// submitRuleChange makes an ordinary action for the person, so that policy and the log treat it like any other.
// The same form with the same arguments makes only one.
func (r *Request) submitRuleChange(tool string, args map[string]any) (*action.Action, error) {
	text, _ := json.Marshal(args)
	agent := action.Principal{Name: rules.PageAgent, Role: action.RoleAgent, Owner: r.Who.Name}
	a, _, err := r.Gate.Submit(r.ctx, agent, gate.Submission{
		Tool: tool, Args: text, Key: fmt.Sprintf("%.16x", sha256.Sum256(append(text, r.posted("key")+" "+r.Who.Name...))), Again: true,
		Reason: strings.TrimSpace(r.Who.Name + " asked for this on the rule's page. " + r.typed("reason")),
	})
	return a, err
}

// ruleIsAsShown reports whether a rule's file is as it was when the form was made.
func (r *Request) ruleIsAsShown(id string) bool {
	rule, err := r.library.Get(id)
	return err == nil && rule.Version == r.posted("version")
}

// acceptAndWait gives the person's yes to what they asked for, and returns the action once it has ended or is slow to.
// removes is the rule that they saw, or "".
func (r *Request) acceptAndWait(a *action.Action, removes string) (*action.Action, error) {
	// The rule was as shown before the preview was read. If it still is, the preview is of what the person saw.
	if a.State == action.Pending && (removes == "" || r.ruleIsAsShown(removes)) {
		if _, err := r.Gate.Accept(r.ctx, r.Who, a.ID, a.Revision.Digest, r.typed("reason")); err != nil && action.CodeOf(err) == "" {
			return nil, err // a refusal stands on the action's page
		}
	}
	a, err := r.Gate.Get(r.ctx, r.Who, a.ID)
	if err != nil || a.State == action.Pending {
		return a, err
	}
	return r.Gate.Wait(r.ctx, r.Who, a.ID, outcomePatience)
}

func (r *Request) retireRule() error {
	rule, err := r.library.Get(r.ruleID())
	if err != nil {
		return r.leadTo(web.RulePath(r.ruleID()), web.Info, "That rule is no longer in the library.")
	}
	if !r.ruleIsAsShown(rule.ID) {
		return r.leadTo(web.RulePath(rule.ID), web.Warn, "The rule changed while you were reading it, so it was not retired. This is how it stands now.")
	}
	a, err := r.submitRuleChange(rules.RetireTool, map[string]any{"id": rule.ID})
	if err == nil {
		a, err = r.acceptAndWait(a, rule.ID)
	}
	switch {
	case err != nil:
		return err
	case a.State == action.Succeeded:
		return r.leadTo("/rules", web.Good, "Retired “"+web.Clip(rule.Title, 200)+"”.")
	default:
		return r.leadTo(web.ActionPath(a.ID), web.Info, "The rule is not retired yet. This action says why.")
	}
}

func (r *Request) showRuleEdit() error {
	if refusal := r.Who.Refusal(action.OpEdit); refusal != nil {
		return refusal
	}
	rule, err := r.library.Get(r.ruleID())
	if err != nil {
		return r.showGoneRule(err)
	}
	return r.renderRuleEdit(http.StatusOK, web.RuleEdit{Rule: rule, Form: web.RuleForm{
		Title: strings.Join(strings.Fields(rule.Title), " "), Trigger: rule.Trigger, Body: rule.Body, Source: rule.Source,
		Project: rule.Project, Paths: strings.Join(rule.Paths, "\n"), Tags: strings.Join(rule.Tags, "\n"),
	}})
}

func (r *Request) renderRuleEdit(status int, v web.RuleEdit) error {
	id := r.ruleID()
	if v.Rule != nil {
		id = v.Rule.ID
	}
	v.Path, v.Key = web.RulePath(id)+"/edit", rand.Text()
	return r.Show(status, "Edit the rule", web.RuleEditPage(v))
}

// saveRuleEdit replaces a rule with what the person typed. Whatever goes wrong, the answer still holds their text.
func (r *Request) saveRuleEdit() error {
	id := r.ruleID()
	form := web.RuleForm{
		Title: r.typed("title"), Trigger: r.typed("trigger"), Body: lineFeeds(r.posted("body")), Source: r.typed("source"),
		Project: r.typed("project"), Paths: r.typed("paths"), Tags: r.typed("tags"), Reason: r.typed("reason"),
	}
	if r.posted("as") == "new" {
		id = ""
	} else if _, err := r.library.Get(id); err == nil && !r.ruleIsAsShown(id) {
		return r.editRuleAgain(form, nil)
	}
	// This comes also if the rule has gone, since the first click of two may have replaced it.
	a, err := r.submitRuleChange(rules.ProposeTool, map[string]any{
		"title": form.Title, "trigger": form.Trigger, "body": form.Body, "source": cmp.Or(form.Source, "Written by hand."),
		"project": form.Project, "paths": nonEmptyLines(form.Paths), "tags": nonEmptyLines(form.Tags), "replaces": id,
	})
	if err == nil {
		a, err = r.acceptAndWait(a, id)
	}
	if err != nil {
		return r.editRuleAgain(form, err)
	}
	switch added := r.library.AddedBy(a.ID); {
	case added != nil:
		return r.leadTo(web.RulePath(added.ID), web.Good, "Saved. Agents are now given this text.")
	case a.State == action.Failed, a.State == action.Cancelled:
		return r.editRuleAgain(form, action.Errorf(action.CodeWrongState, "%s", cmp.Or(a.Ending.Reason, cmp.Or(a.Result, &action.Result{}).Detail)))
	default:
		return r.leadTo(web.ActionPath(a.ID), web.Info, "The rule is not changed yet. This action holds your text, and says why.")
	}
}

func nonEmptyLines(text string) []string {
	return append([]string{}, strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })...)
}

// editRuleAgain shows the form with what was typed. If the rule has changed meanwhile, that is the cause that it names.
func (r *Request) editRuleAgain(form web.RuleForm, cause error) error {
	v := web.RuleEdit{Form: form}
	if r.posted("as") != "new" {
		id := r.ruleID()
		if v.Rule, _ = r.library.Get(id); v.Rule == nil {
			fate, _ := r.library.FateOf(r.ctx, id) // the text is kept even if this cannot be read
			v.Rule = fate.Successor
		}
		v.Changed = v.Rule == nil || v.Rule.Version != r.posted("version")
	}
	switch {
	case v.Changed && v.Rule == nil:
		v.Problem = "The rule was retired while you were editing it, so nothing was saved. Your text is below."
	case v.Changed || cause == nil:
		v.Problem = "The rule changed while you were editing it, so nothing was saved. Compare it with your text below, then save again."
	default:
		refusal := r.refusalOf(cause)
		v.Problem = "Nothing was saved. " + refusal.Detail
		return r.renderRuleEdit(wire.Status(refusal.Code), v)
	}
	return r.renderRuleEdit(http.StatusConflict, v)
}
