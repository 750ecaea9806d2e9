package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
)

// A tool is routine if people have decided on it this often, always with an accept, and nearly always this fast.
const (
	routineDecisions = 5
	routineWithin    = 30 * time.Second
)

// Insight is how one tool's actions were decided.
type Insight struct {
	Tool                                string
	Volume                              int
	Allowed, Denied                     int // by policy
	Accepted, Rejected, Edited, Expired int
	// Half of the decisions took at most MedianWait, and nine in ten at most SlowWait.
	MedianWait, SlowWait time.Duration
	// Suggestion is a policy that could replace the clicks, for a tool that is routine.
	Suggestion string
	// Repeats and Reviews would go to people in spite of it: accepted repeats, and the review policies that matched.
	Repeats int
	Reviews []string
}

// Decided is the number of actions that a person accepted or rejected.
func (i Insight) Decided() int { return i.Accepted + i.Rejected }

func (i Insight) routine() bool {
	return i.Accepted >= routineDecisions && i.Rejected+i.Edited == 0 && i.SlowWait <= routineWithin
}

// takenOver reports whether policy has been allowing the tool since people last had to decide on it.
func takenOver(outcomes []action.Outcome) bool {
	var lastDecided time.Time
	for _, o := range outcomes {
		if len(o.Decisions) > 0 && o.At.After(lastDecided) {
			lastDecided = o.At
		}
	}
	allowedSince := 0
	for _, o := range outcomes {
		if o.Approved && o.At.After(lastDecided) {
			allowedSince++
		}
	}
	return allowedSince >= routineDecisions
}

// Insights sums up outcomes for each tool, the busiest first. mayAllow says whether a policy could allow the tool at all.
func Insights(outcomes []action.Outcome, mayAllow func(tool string) bool) []Insight {
	byTool := map[string][]action.Outcome{}
	for _, o := range outcomes {
		byTool[o.Tool] = append(byTool[o.Tool], o)
	}
	var insights []Insight
	for tool, outcomes := range byTool {
		insight := sumUp(tool, outcomes)
		if insight.routine() && mayAllow(tool) && !takenOver(outcomes) {
			insight.Suggestion = suggest(tool, outcomes)
		}
		insights = append(insights, insight)
	}
	slices.SortFunc(insights, func(a, b Insight) int { return cmp.Or(cmp.Compare(b.Volume, a.Volume), cmp.Compare(a.Tool, b.Tool)) })
	return insights
}

func sumUp(tool string, outcomes []action.Outcome) Insight {
	insight := Insight{Tool: tool, Volume: len(outcomes)}
	var waits []time.Duration
	for _, o := range outcomes {
		if o.Edited {
			insight.Edited++
		}
		first := slices.IndexFunc(o.Decisions, func(d action.Decision) bool { return d.Decision == action.Accept || d.Decision == action.Reject })
		if first >= 0 {
			waits = append(waits, o.Decisions[first].Waited)
		}
		switch {
		case slices.ContainsFunc(o.Decisions, func(d action.Decision) bool { return d.Decision == action.Reject }):
			insight.Rejected++
		case first >= 0:
			insight.Accepted++
			if o.Repeat {
				insight.Repeats++
			}
			insight.Reviews = append(insight.Reviews, o.Reviews...)
		case o.Approved:
			insight.Allowed++
		case o.State == action.Rejected:
			insight.Denied++
		case o.State == action.Expired:
			insight.Expired++
		}
	}
	slices.Sort(insight.Reviews)
	insight.Reviews = slices.Compact(insight.Reviews)
	if slices.Sort(waits); len(waits) > 0 {
		insight.MedianWait, insight.SlowWait = waits[len(waits)/2], waits[len(waits)*9/10]
	}
	return insight
}

// suggest writes a policy no wider than what people have accepted: the same agents, at twice the busiest hour.
func suggest(tool string, outcomes []action.Outcome) string {
	agents, perHour := map[string]bool{}, map[time.Time]int{}
	for _, o := range outcomes {
		if len(o.Decisions) > 0 {
			agents[strconv.Quote(o.Agent)] = true
			perHour[o.At.Truncate(time.Hour)]++
		}
	}
	when := fmt.Sprintf("tool == %q && agent in [%s]", tool, strings.Join(slices.Sorted(maps.Keys(agents)), ", "))
	return fmt.Sprintf("policies:\n  - name: %q\n    when: '%s'\n    then: allow\n    limit: %d/1h\n",
		"routine-"+tool[:min(len(tool), 90)], strings.ReplaceAll(when, "'", "''"), 2*slices.Max(slices.Collect(maps.Values(perHour))))
}
