package inbox_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/gate"
)

func TestTheHistorySaysWhoDecidedAndFiltersByEachField(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	done, rejected, open := s.refund("ch_1", 1), s.refund("ch_2", 2), s.submit("post", `{"text":"needle"}`)
	s.benAccepts(done)
	done = s.await(done, action.Succeeded)
	s.must(s.gate.Reject(t.Context(), s.root, rejected.ID, "No", false))
	auditor := s.signIn("aud", action.RoleAuditor)
	auditor.get("/history").says("Accepted by ben"+done.Decisions[0].At.UTC().Format(time.DateTime), "Rejected by root", "Not decided")

	day := func(at time.Time, days int) string { return at.UTC().AddDate(0, 0, days).Format(time.DateOnly) }
	all := []*action.Action{done, rejected, open}
	for query, want := range map[string][]*action.Action{
		"person=ben": {done}, "person=root+": {rejected}, "state=rejected": {rejected}, "tool=post": {open}, "q=NEEDLE": {open},
		"agent=billing-bot&tool=refund": {done, rejected}, "agent=other": nil,
		"from=" + day(done.CreatedAt, 0) + "&to=" + day(open.CreatedAt, 0): all,
		"from=" + day(open.CreatedAt, 1):                                   nil,
		"to=" + day(done.CreatedAt, -1):                                    nil,
	} {
		page := auditor.get("/history?" + query).is(http.StatusOK)
		export := page.follow("Export CSV")
		for _, a := range all {
			if wanted := slices.Contains(want, a); strings.Contains(page.source, a.ID) != wanted || strings.Contains(export.source, a.ID) != wanted {
				t.Errorf("%s: %s should be listed: %v", query, a.Revision.Summary, wanted)
			}
		}
	}
	for query, problem := range map[string]string{"from=yesterday": "is not a date", "from=2025-02-02&to=2025-02-01": "after the last day", "state=done": "must be one of"} {
		auditor.get("/history?" + query).is(http.StatusBadRequest).says(problem)
		auditor.get("/history.csv?" + query).is(http.StatusBadRequest).says(problem)
	}
}

func TestTheExportIsWholeAndNoCellIsAFormula(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	cells := map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "  =1": "'  =1", "＝1": "'＝1", "a;=1": "a;'=1",
		"\t=1": `\t=1`, "\r=1": `\r=1`, "a\n=1": `a\n=1`, `"=1`: `'"=1`, `a,"b" - é`: `a,"b" - é`,
	}
	want := map[string]string{}
	for reason, cell := range cells {
		want[s.submitAs(gate.Submission{Tool: "post", Reason: reason, Draft: true}).ID] = cell
	}
	for len(want) <= action.MaxPageSize {
		want[s.submitAs(gate.Submission{Tool: "post", Args: fmt.Appendf(nil, `{"n":%d}`, len(want)), Draft: true}).ID] = ""
	}
	ana := s.signIn("ana", action.RoleReviewer)
	ana.get("/history").follow("Older").says("Newest")
	records, err := csv.NewReader(strings.NewReader(ana.get("/history.csv").is(http.StatusOK).source)).ReadAll()
	if err != nil || len(records) != len(want)+1 {
		t.Fatalf("%d records, want %d and a heading: %v", len(records), len(want), err)
	}
	column := slices.Index(records[0], "agent_reason")
	for _, record := range records[1:] {
		if cell, known := want[record[0]]; !known || record[column] != cell {
			t.Errorf("%s has the cell %q, want %q", record[0], record[column], cell)
		}
		delete(want, record[0])
	}
}
