package inbox

import (
	"cmp"
	"net/http"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/policy"
	"github.com/yesonce/yesonce/web"
)

const insightDays = 30

func (r *Request) showInsights() error {
	outcomes, err := r.Gate.Outcomes(r.ctx, r.Who, insightDays*24*time.Hour)
	if err != nil {
		return err
	}
	written, _ := r.Gate.Settings().Policy.(*policy.Set)
	insights := policy.Insights(outcomes, policy.InForce{
		Policies: cmp.Or(written, &policy.Set{}),
		MayAllow: func(name string) bool {
			t, configured := r.Gate.Tool(r.Who, name)
			// An unconfigured tool, such as a shell, can be anything: that it was accepted before says little.
			return configured && !t.NeedsPerson
		},
		Question: func(id string) (action.Question, bool) {
			a, err := r.Gate.Get(r.ctx, r.Who, id)
			if err != nil {
				return action.Question{}, false
			}
			return a.Question(&a.Revision), true
		},
	})
	page := web.Insights{Tools: insights, Days: insightDays, Most: gate.MaxOutcomes, Waiting: map[string]*action.Action{}}
	for _, insight := range insights {
		if insight.Suggestion == "" {
			continue
		}
		pending, err := r.Gate.List(r.ctx, r.Who, action.Filter{States: []action.State{action.Pending}, Tool: insight.Tool, Brief: true})
		if err != nil {
			return err
		}
		for _, a := range pending.Actions {
			if web.OffersGrant(a, r.Who) {
				page.Waiting[insight.Tool] = a // the oldest, in the end
			}
		}
	}
	return r.Show(http.StatusOK, "Insights", web.InsightsPage(page))
}
