package inbox

import (
	"encoding/csv"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/visible"
	"github.com/yesonce/yesonce/web"
)

var historyParams = []string{"q", "person", "agent", "tool", "target", "state", "from", "to"}

func init() {
	register(func(in *Inbox) {
		in.SignedIn(http.MethodGet, "/history", in.showHistory)
		in.SignedIn(http.MethodGet, "/history.csv", in.exportHistory)
		in.AddNav(Nav{Label: "History", Path: "/history", Order: 20})
	})
}

func (in *Inbox) showHistory(c echo.Context) error {
	view := web.History{Query: knownParams(c, append([]string{"cursor"}, historyParams...)...), Tools: in.toolNames(Who(c))}
	filter, err := historyFilter(view.Query)
	if err == nil {
		view.Page, err = in.Gate.List(c.Request().Context(), Who(c), filter)
	}
	status := http.StatusOK
	if refusal, ok := errors.AsType[*action.Error](err); ok && refusal.Code == action.CodeInvalidRequest {
		status, view.Problem = http.StatusBadRequest, refusal.Detail
	} else if err != nil {
		return err
	}
	return in.Render(c, status, "History", web.HistoryPage(view))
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

var csvColumns = []string{
	"id", "created_at", "agent", "tool", "key", "target", "summary", "agent_reason", "state", "happened",
	"decision", "decided_at", "decision_note", "policy", "repeat_of", "digest", "url",
}

// exportHistory streams every action that the filters choose.
func (in *Inbox) exportHistory(c echo.Context) error {
	filter, err := historyFilter(knownParams(c, historyParams...))
	if err != nil {
		return err
	}
	filter.Limit = action.MaxPageSize
	page, err := in.Gate.List(c.Request().Context(), Who(c), filter)
	if err != nil {
		return err
	}
	c.Response().Header().Set("Content-Type", "text/csv; charset=utf-8")
	c.Response().Header().Set("Content-Disposition", `attachment; filename="yesonce-history.csv"`)
	// Without the byte-order mark, Excel does not read the file as UTF-8.
	if _, err := c.Response().Write([]byte("\uFEFF")); err != nil {
		return err
	}
	out := csv.NewWriter(c.Response())
	out.UseCRLF = true
	for records := [][]string{csvColumns}; ; records = nil {
		for _, a := range page.Actions {
			records = append(records, csvRecord(a, in.PublicURL()))
		}
		if err := out.WriteAll(records); err != nil || !page.Truncated {
			return err
		}
		filter.Cursor = page.Cursor
		if page, err = in.Gate.List(c.Request().Context(), Who(c), filter); err != nil {
			in.Log.WarnContext(c.Request().Context(), "an export of the history broke off", "error", err)
			// Breaking the connection is the only way left to say that the file is not whole.
			panic(http.ErrAbortHandler)
		}
	}
}

func csvRecord(a *action.Action, publicURL string) []string {
	var decidedAt, repeatOf string
	if at := web.DecidedAt(a); !at.IsZero() {
		decidedAt = at.UTC().Format(time.RFC3339)
	}
	r := a.Revision
	if r.Repeat != nil {
		repeatOf = r.Repeat.Of
	}
	note := a.Ending.Reason
	if note == "" && len(a.Decisions) > 0 {
		note = a.Decisions[len(a.Decisions)-1].Note
	}
	record := []string{
		a.ID, a.CreatedAt.UTC().Format(time.RFC3339), a.Agent, a.Tool, a.Key, r.Target, r.Summary, a.Reason, string(a.State), string(a.Happened()),
		web.Decider(a, ""), decidedAt, note, r.Ruling.Name, repeatOf, r.Digest, publicURL + web.ActionPath(a.ID),
	}
	for i, text := range record {
		record[i] = textCell(text)
	}
	return record
}

// formulaStart also looks after a semicolon, where spreadsheets in much of the world start a new cell.
var formulaStart = regexp.MustCompile(`(^|;)([\pZ"]*[=+\-@＝＋－＠])`)

// textCell keeps a spreadsheet from reading text as a formula. Tabs and line breaks become escapes.
func textCell(text string) string { return formulaStart.ReplaceAllString(visible.Line(text), "$1'$2") }
