package inbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/a-h/templ"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/health"
	"github.com/yesonce/yesonce/web"
)

// bannersFor makes the notices of lasting conditions, for the top of every page. Open pages ask again at every change.
func (in *Inbox) bannersFor(ctx context.Context, who action.Principal, pauses []action.Pause) templ.Component {
	var banners []templ.Component
	if gap, err := in.Gate.Gap(ctx); gap != nil {
		banners = append(banners, web.GapBanner(gap, who))
	} else if err != nil {
		in.Log.WarnContext(ctx, "a banner failed", "error", err)
		banners = append(banners, web.Notice(web.Warn, "A notice could not be loaded; the gate's log says why."))
	}
	for _, pause := range pauses {
		by := web.Actor(pause.By)
		if pause.By == who.Name {
			by = "You"
		}
		banners = append(banners, web.Notice(web.Warn, fmt.Sprintf("%s paused dispatch for %s at %s. Accepted actions wait, and nothing is lost.",
			by, cmp.Or(pause.Agent, "every agent"), web.Stamp(pause.At))))
	}
	for _, problem := range in.problemsFor(who) {
		banners = append(banners, web.Notice(web.Bad, problem.Source+": "+web.Clip(problem.Text, 400)))
	}
	return templ.Join(banners...)
}

func (in *Inbox) problemsFor(who action.Principal) []health.Problem {
	if who.Role != action.RoleAdmin {
		return nil
	}
	return slices.DeleteFunc(in.Health.List(), func(p health.Problem) bool { return p.Minor })
}
