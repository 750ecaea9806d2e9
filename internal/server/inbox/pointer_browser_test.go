//go:build browser

package inbox_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/server/inbox/browsertest"
	"github.com/yesonce/yesonce/web"
)

func TestAClickOnWhatHasJustSlidUnderThePointerDecidesNothing(t *testing.T) {
	d := newDesk(t, sharedBrowser(t).Person().Page, 4)
	x, y := d.Hover(rowOf(d.rows[1]) + " .primary")
	d.benEdits(d.rows[3], `{"charge":"ch_3","cents":99}`)
	d.benAccepts(d.rows[0])
	d.news()
	d.Click(rowOf(d.rows[3]) + " .outcome") // the redraw drops the first row
	d.Pass(letterGap)
	d.WaitText(rowOf(d.rows[3]), "Refund 99")
	for range 3 {
		d.ClickAt(x, y)
		d.Pass(keyGap)
	}
	d.WaitText("#toast", "nothing was done")
	d.decided("")
	d.ClickAt(x, y)
	d.decided("--a")
}

func TestABatchTakesOnlyRowsThatWereSeenAndForgetsItsReason(t *testing.T) {
	d := newDesk(t, sharedBrowser(t).Person().Page, 24)
	d.Click(rowOf(d.rows[0]) + " .pick")
	d.Fill("#batch select", "Too risky")
	d.Click("#batch [value=reject]")
	d.decided("r")
	d.Click(rowOf(d.rows[1]) + " .pick")
	d.Click("#select-all")
	d.WaitText("#toast", "have not been on the screen")
	seen := browsertest.Eval[int](d, `document.querySelectorAll(".pick :checked").length`)
	if seen < 3 || seen > 12 {
		t.Fatalf("All selected %d rows", seen)
	}
	d.Click("#batch [value=reject]")
	d.decided(strings.Repeat("r", 1+seen))
	if first, second := d.now(d.rows[0]).Ending.Reason, d.now(d.rows[1]).Ending.Reason; first != "Too risky" || second != "" {
		t.Errorf("the batches had the reasons %q and %q", first, second)
	}
}

func TestWordsThatADecisionDidNotCarryStay(t *testing.T) {
	d := newDesk(t, sharedBrowser(t).Person().Page, 2)
	d.Type("jcmy words"+kb.Escape, letterGap)
	d.Type("xr", readTime)
	d.decided("r")
	d.Type(kb.Escape, 20*time.Second)
	d.Click(rowOf(d.rows[0]) + " .caret")
	if text := browsertest.Eval[string](d, `document.querySelector(".menu[open] textarea").value`); text != "my words" {
		t.Errorf("the box holds %q", text)
	}
}

func TestChoosingOneRejectsNoAlternativeThatWasNeverOnTheScreen(t *testing.T) {
	d := newDesk(t, sharedBrowser(t).Person().Page, 0)
	for range 14 {
		d.rows = append(d.rows, d.refund("ch_1", 1))
	}
	d.show("/")
	d.Click(rowOf(d.rows[0]) + " .choose")
	d.decided("")
	for _, a := range d.rows {
		d.Hover(rowOf(a))
		d.Pass(readTime)
	}
	d.Click(rowOf(d.rows[13]) + " .choose")
	d.decided(strings.Repeat("r", 13) + "a")
}

func TestARowsCountOfAcceptsAndAVoidYesAreLive(t *testing.T) {
	s := newBrowserSite(t)
	s.rule(twoPeople)
	agreed, stale := s.refund("ch_1", 1), s.refund("ch_2", 2)
	ana := s.open("ana", action.RoleReviewer)
	ana.Press("j") // the cursor keeps the list from being redrawn
	ana.Click(rowOf(agreed) + " .primary")
	ana.WaitText(rowOf(agreed), "1 of 2 accepts (ana)")
	s.benAccepts(agreed)
	ana.WaitText(rowOf(agreed), "succeeded")
	if text := ana.Text(rowOf(agreed)); strings.Contains(text, "1 of 2") {
		t.Errorf("an old count stands beside the outcome: %s", text)
	}
	s.benAccepts(stale)
	s.shop.setBalance(1)
	ana.Click(rowOf(stale) + " .primary")
	ana.WaitText(rowOf(stale), "your accept is void")
}

func TestBannersAreLiveOnEveryPage(t *testing.T) {
	browser := sharedBrowser(t)
	s := browserSite{newSite(t), browser}
	root := s.open("root", action.RoleAdmin)
	for _, path := range []string{web.ActionPath(s.refund("ch_1", 1).ID), "/history"} {
		root.Open(s.url + path)
		s.pause(true)
		root.WaitText("#banners", "You paused dispatch")
		s.health.Set("webhook", "It does not answer.")
		root.WaitText("#banners", "It does not answer.")
		s.health.Clear("webhook")
		s.pause(false)
		root.Wait(`!document.querySelector("#banners").innerText`)
	}
}
