package inbox

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/policy"
	"github.com/yesonce/yesonce/web"
)

const insightDays = 30

func init() {
	register(func(in *Inbox) {
		in.AddNav(Nav{Label: "Insights", Path: "/insights", Order: 40})
		in.SignedIn(http.MethodGet, "/insights", in.showInsights)
	})
}

func (in *Inbox) showInsights(c echo.Context) error {
	outcomes, err := in.Gate.Outcomes(c.Request().Context(), Who(c), insightDays*24*time.Hour)
	if err != nil {
		return err
	}
	insights := policy.Insights(outcomes, func(name string) bool {
		t, configured := in.Gate.Tool(name)
		// An unconfigured tool, such as a shell, can be anything: that it was accepted before says little.
		return configured && !t.NeedsPerson
	})
	return in.Render(c, http.StatusOK, "Insights", web.InsightsPage(web.Insights{Tools: insights, Days: insightDays, Most: gate.MaxOutcomes}))
}
