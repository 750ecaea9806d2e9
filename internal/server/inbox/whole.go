package inbox

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/highlight"
	"github.com/yesonce/yesonce/internal/text/visible"
	"github.com/yesonce/yesonce/web"
)

// wholeText reads one text of an action that its page may have had to shorten.
type wholeText func(r *Request, a *action.Action) (title string, text web.Listing, err error)

var wholeTexts = map[string]wholeText{
	"args": (*Request).wholeArgs, "preview": (*Request).wholePreview, "plan": (*Request).wholePlan,
	"output": (*Request).wholeOutput, "changes": (*Request).wholeChange,
}

func (r *Request) showWhole(name string, read wholeText) error {
	a, err := r.requestedAction()
	if err != nil {
		return err
	}
	if a.Erased {
		return action.Errorf(action.CodeNotFound, "This action's content was erased.").Then("Its page still says whether it happened.")
	}
	// Nobody should read the start of one revision and the rest of another.
	if revision := r.QueryParam("revision"); revision != "" && revision != strconv.Itoa(a.Revision.Number) {
		return r.leadTo(web.ActionPath(a.ID), web.Warn, "It changed while you were reading it. Read it again.")
	}
	view := web.WholeView{Action: a, Address: r.Request().URL}
	if view.Title, view.Listing, err = read(r, a); err != nil {
		return err
	}
	if r.QueryParam("download") == "true" {
		r.Response().Header().Set("Content-Disposition", `attachment; filename="`+name+"-"+a.ID+`.txt"`)
		return r.String(http.StatusOK, visible.Block(view.Text))
	}
	view.Part, _ = strconv.Atoi(r.QueryParam("part"))
	return r.Show(http.StatusOK, web.Clip(visible.Line(view.Title), 80), web.WholePage(view))
}

func (r *Request) wholeArgs(a *action.Action) (string, web.Listing, error) {
	if r.QueryParam("at") == "" {
		return "Arguments", web.Listing{Text: readableJSON(a.Revision.ShownArgs())}, nil
	}
	v := value{json: a.Revision.ShownArgs()}
	for step := range strings.SplitSeq(r.QueryParam("at"), ".") {
		members := exactjson.Children(v.json)
		i, err := strconv.Atoi(step)
		if err != nil || i < 0 || i >= len(members) || v.depth > maxSplitDepth {
			return "", web.Listing{}, errNoPage()
		}
		if v.namesCommand() && exactjson.Kind(v.json) == exactjson.Array && len(members) <= maxListedItems && allTexts(members) {
			return "Argument " + v.child(members, i).path, items(v, members)[i].Listing, nil
		}
		v = v.child(members, i)
	}
	return "Argument " + v.path, v.listing(), nil
}

func (r *Request) wholePreview(a *action.Action) (string, web.Listing, error) {
	return "Preview", web.PreviewListing(a.Revision.Preview), nil
}

func (r *Request) wholePlan(a *action.Action) (string, web.Listing, error) {
	return "Plan", web.PlanListing(a), nil
}

func (r *Request) wholeOutput(a *action.Action) (string, web.Listing, error) {
	output, err := r.Gate.Output(r.ctx, r.Who, a.ID)
	return "Output", web.Listing{Text: string(output)}, err
}

func (r *Request) wholeChange(a *action.Action) (string, web.Listing, error) {
	_, changes, err := r.changesOf(a)
	if err != nil {
		return "", web.Listing{}, err
	}
	i, err := strconv.Atoi(r.QueryParam("at"))
	if err != nil || i < 0 || i >= len(changes) {
		return "", web.Listing{}, errNoPage()
	}
	return "What changed: " + changes[i].Label, web.Listing{Text: changes[i].Diff, Language: highlight.Hunks}, nil
}
