package inbox

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/web"
)

var historyParams = []string{"q", "person", "agent", "team", "tool", "target", "state", "from", "to"}

func (r *Request) showHistory() error {
	query := r.knownParams(append([]string{"cursor"}, historyParams...)...)
	var page action.Page
	filter, err := historyFilter(query)
	if err == nil {
		page, err = r.Gate.List(r.ctx, r.Who, filter)
	}
	return r.renderHistory(query, page, err)
}

// renderHistory shows a page of actions or, if listing them failed for a wrong filter, what is wrong.
func (r *Request) renderHistory(query url.Values, page action.Page, failure error) (err error) {
	view, status := web.History{Who: r.Who, Query: query, Page: page, Tools: r.toolNames()}, http.StatusOK
	if refusal, ok := errors.AsType[*action.Error](failure); ok && refusal.Code == action.CodeInvalidRequest {
		status, view.Problem = http.StatusBadRequest, refusal.Detail
	} else if failure != nil {
		return failure
	}
	if view.Reviewers, err = r.Gate.Reviewers(r.ctx, r.Who); err != nil {
		return err
	}
	return r.Show(status, "History", web.HistoryPage(view))
}

func historyFilter(query url.Values) (action.Filter, error) {
	filter := filterOf(query)
	filter.Person = strings.TrimSpace(query.Get("person"))
	if state := query.Get("state"); state != "" {
		filter.States = []action.State{action.State(state)}
	}
	var fromErr, toErr error
	filter.Since, fromErr = dayStart(query.Get("from"), 0)
	filter.Until, toErr = dayStart(query.Get("to"), 1)
	if !filter.Until.IsZero() && !filter.Since.Before(filter.Until) {
		return filter, action.Errorf(action.CodeInvalidRequest, "The first day is after the last day.")
	}
	return filter, errors.Join(fromErr, toErr)
}

// dayStart returns the start, in UTC, of the day that lies some days after date; zero if date is empty.
func dayStart(date string, days int) (time.Time, error) {
	if date == "" {
		return time.Time{}, nil
	}
	day, err := time.Parse(time.DateOnly, strings.TrimSpace(date))
	if err != nil {
		return time.Time{}, action.Errorf(action.CodeInvalidRequest, "%q is not a date. Write it as year-month-day, such as 2025-03-31.", web.Clip(date, 40))
	}
	return day.AddDate(0, 0, days), nil
}
