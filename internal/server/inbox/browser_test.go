//go:build browser

package inbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/auth"
	"github.com/yesonce/yesonce/internal/server/inbox/browsertest"
	"github.com/yesonce/yesonce/web"
)

type browserSite struct {
	*site
	browser *browsertest.Browser
}

// sharedBrowser makes the test parallel. It takes the browser first, which keeps one Chromium up for all such tests.
func sharedBrowser(t *testing.T) *browsertest.Browser {
	t.Helper()
	browser := browsertest.Start(t)
	t.Parallel()
	return browser
}

func newBrowserSite(t *testing.T) browserSite {
	t.Helper()
	browser := sharedBrowser(t)
	return browserSite{newSite(t), browser}
}

func (s browserSite) open(name string, role action.Role) *browsertest.Tab {
	s.t.Helper()
	tab := s.browser.Person()
	tab.SignIn(s.url, s.token(name, role))
	return tab
}

func rowOf(a *action.Action) string { return `.row[data-id="` + a.ID + `"]` }

func TestTwoReviewersSeeEachOthersWorkAndNoRowMoves(t *testing.T) {
	s := newBrowserSite(t)
	first, edited, pointed := s.refund("ch_1", 100), s.refund("ch_2", 200), s.refund("ch_3", 300)
	ana, sam := s.open("ana", action.RoleReviewer), s.open("sam", action.RoleReviewer)
	ana.Hover(rowOf(pointed) + " .primary")
	before := ana.Box(rowOf(pointed) + " .primary")

	sam.Click(rowOf(first) + " .primary")
	sam.WaitText(rowOf(first), "Accepted by you · succeeded")
	ana.WaitText(rowOf(first), "Accepted by sam")

	s.benEdits(edited, `{"charge":"ch_2","cents":99999}`)
	ana.WaitText(rowOf(edited), "Edited by ben")
	if text := ana.Text(rowOf(edited)); !strings.Contains(text, "Refund 200 cents") || browsertest.Eval[bool](ana, `document.querySelector(".changed .primary").checkVisibility({visibilityProperty: true})`) {
		t.Errorf("a changed row must keep its old words and lose its buttons: %s", text)
	}

	ana.WaitText(rowOf(s.refund("ch_4", 400)), "Refund 400 cents")
	above := s.uncertain(7)
	ana.WaitText("#refresh", "Show 1 new")
	ana.Wait(`document.title.startsWith("(4) Inbox")`)
	if after := ana.Box(rowOf(pointed) + " .primary"); after != before {
		t.Errorf("the button under the pointer moved from %v to %v", before, after)
	}
	ana.Press("j") // an audit resizes the window away from the pointer, so the cursor must hold the rows
	ana.Audit("inbox-live")

	ana.Click("#refresh")
	ana.WaitText(rowOf(edited), "Refund 99999 cents")
	ana.Click(rowOf(above) + " [value=yes]")
	ana.WaitText(rowOf(above), "resolved by you")
	s.await(above, action.Succeeded)
	s.stays(pointed)
}

func TestAnUnattendedInboxNeverSwapsADigestAndADoubleClickAcceptsNothing(t *testing.T) {
	s := newBrowserSite(t)
	edited := s.refund("ch_1", 100)
	ana := s.open("ana", action.RoleReviewer)
	ana.WaitText(rowOf(s.uncertain(7)), "Did this happen?")
	s.benEdits(edited, `{"charge":"ch_1","cents":99999}`)
	ana.WaitText(rowOf(edited), "Edited by ben. Show it")
	ana.WaitText(rowOf(s.refund("ch_2", 200)), "Refund 200")
	ana.WaitText(rowOf(edited), "Refund 100 cents")

	// The second half of a double click lands on the new version's Accept.
	ana.Click(rowOf(edited) + " .outcome")
	ana.WaitText(rowOf(edited), "Refund 99999 cents")
	x, y := ana.Hover(rowOf(edited) + " .primary")
	ana.Do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	ana.Click(rowOf(edited) + " [data-key=r]")
	ana.WaitText(rowOf(edited), "Rejected by you")
}

// The other tests of the keys move the page's clock. This one waits as a person does.
func TestKeysDecideInRealTime(t *testing.T) {
	s := newBrowserSite(t)
	var all []*action.Action
	for i := range 4 {
		all = append(all, s.refund(fmt.Sprint("ch_", i), i+1))
	}
	ana := s.open("ana", action.RoleReviewer)
	ana.Press("/jar") // typing is not deciding
	browsertest.Eval[any](ana, "document.activeElement.blur()")
	ana.Press("?")
	ana.WaitText("dialog[open]", "Keyboard shortcuts")
	ana.Press("ja")
	ana.Press(kb.Escape)
	ana.Wait(`!document.querySelector("dialog[open]")`)
	s.stays(all...)

	ana.Press("j")
	for _, key := range "arxjxa" {
		ana.Key(string(key))
	}
	for i, want := range []action.State{action.Succeeded, action.Rejected, action.Succeeded, action.Succeeded} {
		s.await(all[i], want)
	}
}

func TestWhatTheKeysShowIsAccessible(t *testing.T) {
	tab := sharedBrowser(t).Person()
	d := newDesk(t, tab.Page, 5)
	d.Type("jxjxj", readTime)
	d.Type("cwhy", letterGap)
	tab.Audit("reasons")
	d.Type(kb.Escape, readTime)
	d.Type("a", keyGap)
	d.WaitText("#undo", "Accept: 2 actions")
	tab.Audit("waiting")
	d.Type("z", keyGap)
	tab.Audit("typing")
	d.Type(kb.Escape+"?", keyGap)
	tab.Audit("keys")
}

func TestAReviewerFiltersAsksForChangesAndCancelsADelay(t *testing.T) {
	s := newBrowserSite(t)
	vague, twin := s.refund("ch_1", 100), s.refund("ch_1", 200)
	long := s.submit("post", `{"text":"`+strings.Repeat("Please read on. ", 900)+`"}`)
	s.rule(action.Ruling{Verdict: action.Allow, Name: "small", Delay: time.Hour})
	delayed := s.refund("ch_2", 5)
	ana := s.open("ana", action.RoleReviewer)
	ana.WaitText(".group h3", "charge/ch_1")
	ana.WaitText(".group "+rowOf(twin), "Refund 200")
	ana.WaitText(rowOf(long), "This line is cut")

	ana.Click(".filters summary")
	ana.Fill(".filters [name=tool]", "refund")
	ana.Press(kb.Enter)
	ana.WaitText(".chips", "tool: refund")
	if text := ana.Text("#queue"); strings.Contains(text, "Please read on") {
		t.Errorf("the filter let another tool through: %s", text)
	}

	ana.Click(rowOf(vague) + " .caret")
	ana.Fill(rowOf(vague)+" textarea", "Name the invoice")
	ana.Click(rowOf(vague) + " [name=may_retry]")
	if ending := s.await(vague, action.Rejected).Ending; !ending.MayRetry || ending.Reason != "Name the invoice" {
		t.Errorf("it ended with %+v", ending)
	}
	ana.WaitText(rowOf(vague)+" .outcome", "")
	ana.WaitText(rowOf(delayed), "unless it is cancelled")
	ana.Click(rowOf(delayed) + " [data-decision=cancel] button")
	s.await(delayed, action.Cancelled)
	s.stays(twin, long)
}

func TestADiffIsColouredInLightAndInDark(t *testing.T) {
	s := newBrowserSite(t)
	a := s.benEdits(s.refund("ch_1", 4200), `{"charge":"ch_1","cents":2100}`)
	ana := s.open("ana", action.RoleReviewer)
	ana.Open(s.url + web.ActionPath(a.ID))
	ana.WaitText(".diff", "2100")
	colours := map[string]bool{}
	for _, scheme := range []string{"light", "dark"} {
		ana.Scheme(scheme)
		for _, colour := range browsertest.Eval[[]string](ana, `[...document.querySelectorAll("body, .diff > div")].map((e) => getComputedStyle(e).color)`) {
			colours[colour] = true
		}
	}
	if len(colours) != 6 {
		t.Errorf("the page, a removed line and an added line must differ, and again in the dark: %v", colours)
	}
}

func TestAPhonesFirstScreenHoldsTheFirstItemAndItsButtons(t *testing.T) {
	s := newBrowserSite(t)
	a := s.refund("ch_1", 4200)
	s.refund("ch_2", 1)
	ana := s.open("ana", action.RoleReviewer)
	ana.Phone()
	inSight := func(selectors ...string) {
		t.Helper()
		for _, selector := range selectors {
			if box := ana.Box(selector); box.X < 0 || box.X+box.Width > 390 || box.Y < 0 || box.Y+box.Height > 664 {
				t.Errorf("%s is at %v, off the first screen", selector, box)
			}
		}
	}
	inSight(".row-summary", "[data-key=a]", "[data-key=r]")
	if box := ana.Box("[data-key=a]"); box.Height < 40 {
		t.Errorf("Accept is too small for a finger: %v", box)
	}
	ana.Open(s.url + web.ActionPath(a.ID))
	inSight("h1", "[data-key=a]", "[data-key=r]", ".args .value")
}

func TestAnActionsPageFollowsItButNeverSwapsItsDigest(t *testing.T) {
	s := newBrowserSite(t)
	a := s.submit("refund", awkwardArgs)
	ana, sam := s.open("ana", action.RoleReviewer), s.open("sam", action.RoleReviewer)
	ana.Open(s.url + web.ActionPath(a.ID))
	sam.Open(s.url + web.ActionPath(a.ID) + "/edit")
	sam.Fill(`[name="arg.cents"]`, "2100")
	sam.Press(kb.Enter)
	sam.WaitText("#changes", "2100")

	ana.WaitText(".outcome", "Edited by sam")
	ana.Press("a")
	ana.WaitText("h1", "Refund 4200")
	ana.Click(".outcome")
	ana.WaitText("h1", "Refund 2100")
	sam.Click("[data-key=a]")
	ana.WaitText(".standing", "It happened.")
	ana.WaitText(".standing", "Accepted by sam")
	if got, want := s.shop.written(), strings.Replace(awkwardArgs, "4200", "2100", 1); len(got) != 1 || got[0] != want {
		t.Errorf("the target got\n%s\nwant\n%s", got, want)
	}
}

func TestManyTabsShareOneStreamUntilTheSessionIsRevoked(t *testing.T) {
	s := newBrowserSite(t)
	tabs := []*browsertest.Tab{s.open("ana", action.RoleReviewer)}
	for range 7 {
		tab := tabs[0].Another()
		tab.Open(s.url)
		tabs = append(tabs, tab)
	}
	tabs[7].Close() // it held the stream
	s.refund("ch_1", 1)
	for _, tab := range tabs[:7] {
		tab.Wait(`document.title.startsWith("(1) Inbox")`)
	}
	if err := s.auth.Revoke(t.Context(), auth.Operator, "ana"); err != nil {
		t.Fatal(err)
	}
	tabs[0].Wait(`location.pathname === "/login"`)
}

func TestNotificationsComeOnlyOnceTurnedOn(t *testing.T) {
	s := newBrowserSite(t)
	ana := s.open("ana", action.RoleReviewer)
	// A headless browser has no desktop to notify, and nobody to give permission or to look away.
	browsertest.Eval[any](ana, `window.shown = []; document.hasFocus = () => false;
		window.Notification = class { static permission = "granted"; static async requestPermission() { return "granted" }
			constructor(title, options) { shown.push(title + ": " + options.body) } }; null`)
	ana.WaitText(rowOf(s.refund("ch_1", 1)), "ch_1")
	// The row can be drawn before the stream tells of it. Only the stream sets the title.
	ana.Wait(`document.title.startsWith("(1) Inbox")`)
	ana.Click(".account summary")
	ana.Click("#notify")
	ana.WaitText("#notify", "Turn off")
	s.refund("ch_2", 2)
	ana.Wait("shown.length")
	if shown := browsertest.Eval[[]string](ana, "shown"); len(shown) != 1 || shown[0] != "2 actions need you: Refund 2 cents on ch_2" {
		t.Errorf("the notifications were %q", shown)
	}
}

func TestABatchWorksInABrowserWithoutJavaScript(t *testing.T) {
	s := newBrowserSite(t)
	ticked, other := s.refund("ch_1", 1), s.refund("ch_2", 2)
	ana := s.browser.Person()
	ana.WithoutScript()
	ana.SignIn(s.url, s.token("ana", action.RoleReviewer))
	ana.Click(rowOf(ticked) + " .pick input")
	ana.Press(kb.Enter) // must not press Accept
	ana.Click("#batch [value=reject]")
	ana.WaitText("main", "Rejected 1 action")
	s.await(ticked, action.Rejected)
	s.stays(other)
}

func TestEveryPageIsAccessible(t *testing.T) {
	browser := sharedBrowser(t)
	s := browserSite{newSite(t), browser}
	root := s.open("root", action.RoleAdmin)
	root.Click(".connect summary")
	root.Audit("empty")

	done, rejected, uncertain := s.refund("ch_881", 4200), s.refund("ch_12", 90000), s.uncertain(1042)
	s.benAccepts(done)
	s.await(done, action.Succeeded)
	s.must(s.gate.Reject(t.Context(), s.ben, rejected.ID, "Refund only the second charge.", true))
	s.refund("ch_881", 4200)
	s.submit("post", `{"channel":"#general","text":"`+strings.Repeat("Please read on. ", 900)+`"}`)
	edited := s.benEdits(s.submit("refund", awkwardArgs), strings.Replace(awkwardArgs, "4200", "2100", 1))
	s.rule(action.Ruling{Verdict: action.Review, Name: "large", Why: "Large refunds need two people.", Quorums: []action.Quorum{{Policy: "large", Approvals: 2, By: []string{"finance"}}}})
	s.refund("ch_77", 120000)
	s.refund("ch_77", 120000)
	s.rule(action.Ruling{Verdict: action.Allow, Name: "small", Delay: 10 * time.Minute})
	s.refund("ch_5", 500)
	s.health.Set("webhook", "The endpoint has not answered for 5 minutes.")

	for name, path := range map[string]string{
		"inbox": "/", "filtered": "/?agent=nobody", "history": "/history?agent=billing-bot", "missing": "/nowhere",
		"done": web.ActionPath(done.ID), "uncertain": web.ActionPath(uncertain.ID), "edited": web.ActionPath(edited.ID),
		"edit": web.ActionPath(edited.ID) + "/edit", "edit-raw": web.ActionPath(edited.ID) + "/edit?raw=true", "admin": "/admin",
	} {
		root.Open(s.url + path)
		root.Audit(name)
	}
	root.Do(chromedp.EmulateViewport(320, 568))
	root.Open(s.url + "/nowhere")
	if cut := browsertest.Eval[int](root, `((nav) => nav.scrollWidth - nav.clientWidth)(document.querySelector(".top nav"))`); cut > 0 {
		t.Errorf("the navigation is cut by %d px on the smallest phone", cut)
	}
	root.Click(".account summary")
	root.Click(`.account a[href="/insights"]`)
	root.WaitText("h1", "Insights")
	root.Click(".account summary")
	root.Click(`[action="/logout"] button`)
	root.WaitText("main", "signed out")
	root.Audit("login")
}
