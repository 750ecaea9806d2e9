package inbox

import (
	"bytes"
	"encoding/csv"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/memory"
	"github.com/yesonce/yesonce/internal/server"
	"github.com/yesonce/yesonce/internal/text/visible"
	"github.com/yesonce/yesonce/web"
)

// heldExportBytes is how much of an export is read before any is sent. Until then a failure can still be a page that says why.
const heldExportBytes = 4 << 20

var csvColumns = []string{
	"id", "created_at", "agent", "tool", "key", "target", "summary", "agent_reason", "state", "happened",
	"decision", "decided_at", "decision_note", "policy", "repeat_of", "digest", "url", "decisions", "effect", "team",
}

// exportHistory streams every action that the filters choose.
func (r *Request) exportHistory() error {
	query := r.knownParams(historyParams...)
	filter, err := historyFilter(query)
	if err == nil {
		err = r.writeExport(filter)
	}
	switch {
	case err == nil:
		return nil
	case !r.Response().Committed:
		return r.renderHistory(query, action.Page{}, err)
	}
	r.Log.WarnContext(r.ctx, "an export of the history broke off", "error", err)
	// Breaking the connection is the only way left to say that the file is not whole.
	panic(http.ErrAbortHandler)
}

func (r *Request) writeExport(filter action.Filter) error {
	// Without the byte-order mark, Excel does not read the file as UTF-8.
	held := bytes.NewBufferString("\uFEFF")
	out := csv.NewWriter(held)
	out.UseCRLF = true
	filter.Limit = action.MaxPageSize
	for records := [][]string{csvColumns}; ; records = nil {
		memory.ReleaseTo(r.ctx, held.Len())
		// A slow download can outlast the person's access, or their place in a team.
		who, err := server.From(r.ctx).Recheck()
		if err != nil {
			return err
		}
		page, err := r.Gate.List(r.ctx, who, filter)
		if err != nil {
			return err
		}
		for _, a := range page.Actions {
			records = append(records, csvRecord(a, r.PublicURL()))
		}
		if err := out.WriteAll(records); err != nil {
			return err
		}
		if filter.Cursor = page.Cursor; page.Truncated && !r.Response().Committed && held.Len() < heldExportBytes {
			continue
		}
		r.Response().Header().Set("Content-Type", "text/csv; charset=utf-8")
		r.Response().Header().Set("Content-Disposition", `attachment; filename="yesonce-history.csv"`)
		if _, err := held.WriteTo(r.Response()); err != nil || !page.Truncated {
			return err
		}
	}
}

func csvTime(at time.Time) string { return at.UTC().Format(time.RFC3339) }

func csvRecord(a *action.Action, publicURL string) []string {
	var deciders, decisions []string
	var lastAt, lastNote, repeatOf string
	for _, line := range web.DecisionLines(a) {
		lastAt = csvTime(line.At)
		decision := line.Text + " at " + lastAt
		if line.Note != "" {
			decision, lastNote = decision+": "+line.Note, line.Note
		}
		deciders, decisions = append(deciders, line.Text), append(decisions, decision)
	}
	r := a.Revision
	if r.Repeat != nil {
		repeatOf = r.Repeat.Of
	}
	record := []string{
		a.ID, csvTime(a.CreatedAt), a.Agent, a.Tool, a.Key, r.ShownTarget(), r.Summary, a.Reason, string(a.ShownState()), string(a.Happened()),
		strings.Join(deciders, " | "), lastAt, lastNote, r.Ruling.Name, repeatOf, r.Digest, publicURL + web.ActionPath(a.ID),
		strings.Join(decisions, " | "), r.Effect.Sentence, a.Team,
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
