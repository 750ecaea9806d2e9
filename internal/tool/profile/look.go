package profile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/tool/effect"
	"github.com/yesonce/yesonce/internal/tool/expr"
)

// outcome is what the reviewer is shown, if it is the first whose When holds. All of it is compared before the write.
type outcome struct {
	When   expression `yaml:"when"`
	Effect expression `yaml:"effect"` // it sees diff, which counts Show and Diff together
	Show   expression `yaml:"show"`
	Diff   expression `yaml:"diff"` // a list of [name, old text, new text]
	// Compare is what else must stay the same.
	Compare expression `yaml:"compare"`
	// NoPreview stands in for all the above, and says why.
	NoPreview string `yaml:"no_preview"`
}

// Looks reports whether any call of the tool has a preview.
func (w *Write) Looks() bool {
	return slices.ContainsFunc(w.cases, func(c *Case) bool { return len(c.Outcomes) > 0 })
}

// Look works out a call's preview, as an executor.Looker does. mask is for the texts of a diff.
func (w *Write) Look(ctx context.Context, server Server, call executor.Call, mask func(string) string) (*action.Preview, error) {
	c, args := w.caseOf(call.Args)
	if c == nil || len(c.Outcomes) == 0 {
		return nil, nil //nolint:nilnil // This call has nothing to show.
	}
	r := &reading{profile: w.profile, server: server, call: call, got: map[string]any{}}
	r.vars = expr.Vars{"args": args, "got": r.got}
	preview, err := r.preview(ctx, c, mask)
	// A refusal is a preview like any other: if the write becomes possible, the yes to one that would fail is void.
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		first, _, _ := strings.Cut(refusal.text, "\n")
		preview = &action.Preview{Kind: action.PreviewText, Text: refusal.text, Effect: action.WillFail + strings.TrimSuffix(first, ":"), Compared: refusal.text}
	} else if err != nil {
		return nil, err
	}
	preview.AgentMayRead = !r.withheld
	return preview, nil
}

func (r *reading) preview(ctx context.Context, c *Case, mask func(string) string) (*action.Preview, error) {
	for _, s := range c.Steps {
		if err := r.take(ctx, s); err != nil {
			return nil, err
		}
	}
	for _, o := range c.Outcomes {
		switch holds, err := o.When.holds(r.vars); {
		case err != nil:
			return nil, unknownForm(err)
		case holds && o.NoPreview != "":
			return nil, executor.NoPreview("%s", o.NoPreview)
		case holds:
			preview, err := o.preview(r.vars, mask)
			if err != nil {
				return nil, unknownForm(err)
			}
			return preview, nil
		}
	}
	return nil, unknownForm(errors.New("no outcome fits"))
}

func (o outcome) preview(vars expr.Vars, mask func(string) string) (*action.Preview, error) {
	shown, showErr := o.Show.json(vars)
	changes, diffErr := o.Diff.json(vars)
	also, compareErr := o.Compare.json(vars)
	var texts [][3]string
	if err := errors.Join(showErr, diffErr, compareErr); err != nil {
		return nil, err
	} else if err := json.Unmarshal(changes, &texts); err != nil {
		return nil, err
	}

	p := &action.Preview{Kind: action.PreviewText}
	if exactjson.Kind(shown) == exactjson.String {
		p.Text = exactjson.Text(shown)
	} else if o.Show.given() {
		p.Kind, p.Text = action.PreviewJSON, string(shown)
	}
	counts := effect.Count(p.Text)
	for _, t := range texts {
		text, more := effect.Diff(t[0], t[1], t[2], mask)
		p.Text, counts = p.Text+text, counts.Plus(more)
	}
	if counts.Files > 0 {
		p.Kind = action.PreviewDiff
	}
	vars["diff"] = counts.Variable()
	var err error
	if p.Effect, err = effect.Text(o.Effect.program, vars); err != nil {
		return nil, err
	}
	if strings.TrimSpace(p.Text) == "" {
		p.Text = p.Effect
	}
	p.Compared = action.Hash(fmt.Appendf(nil, "%q %s %s %s", p.Effect, shown, changes, also))
	return p, nil
}
