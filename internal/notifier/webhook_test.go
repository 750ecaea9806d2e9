package notifier_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/app/apptest"
	"github.com/yesonce/yesonce/internal/gate"
)

const hookSecret = "whsec_c2VjcmV0LW9mLXRoZS10ZXN0cy1vbmx5"

type delivery struct {
	Event  api.Event
	Action *api.Action

	id, body string
	at       time.Time
	status   int
}

// receiver is an endpoint that verifies every request with the Standard Webhooks library.
type receiver struct {
	t    testing.TB
	url  string
	down atomic.Bool

	mu   sync.Mutex
	seen []delivery
}

// newReceiver starts an endpoint. answer gives the status, and may be nil.
func newReceiver(t testing.TB, answer func(w http.ResponseWriter, d delivery) int) *receiver {
	verifier, err := standardwebhooks.NewWebhook(hookSecret)
	must(t, err)
	rc := &receiver{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		d := delivery{id: r.Header.Get("webhook-id"), body: string(body), at: time.Now(), status: http.StatusNoContent}
		if err := verifier.Verify(body, r.Header); err != nil || json.Unmarshal(body, &d) != nil {
			t.Errorf("a bad request (%v): %s", err, body)
		}
		if rc.down.Load() {
			d.status = http.StatusServiceUnavailable
		} else if answer != nil {
			d.status = answer(w, d)
		}
		rc.mu.Lock()
		rc.seen = append(rc.seen, d)
		rc.mu.Unlock()
		w.WriteHeader(d.status)
	}))
	t.Cleanup(server.Close)
	rc.url = server.URL
	return rc
}

func (rc *receiver) entry(more string) string {
	return fmt.Sprintf("  - webhook: {url: %q, secret: %s, %s}\n", rc.url, hookSecret, more)
}

func (rc *receiver) config(more string) string { return tools + "notify:\n" + rc.entry(more) }

func (rc *receiver) requests() []delivery {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	return slices.Clone(rc.seen)
}

// await returns the requests that were answered with success, once there are so many.
func (rc *receiver) await(count int) (taken []delivery) {
	rc.t.Helper()
	apptest.Eventually(rc.t, fmt.Sprint(count, " webhooks are taken"), func() bool {
		taken = slices.DeleteFunc(rc.requests(), func(d delivery) bool { return d.status >= 300 })
		return len(taken) >= count
	})
	return taken
}

func types(deliveries []delivery) string {
	var all []string
	for _, d := range deliveries {
		all = append(all, d.Event.Type)
	}
	return fmt.Sprint(all)
}

func TestAWebhookGetsEveryEventOfAnActionSignedAndMasked(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, nil)
	g := apptest.Start(t, rc.config(""))
	const exact = `{"charge":"<é>",  "cents":12345678901234567890.10}`
	first := g.Submit("refund", exact)
	g.Accept(first)
	for pin, metadata := range map[string]string{"open-sesame": `{"pin":"open-sesame"}`, "9081726354": `{"pin":9081726354}`} {
		g.SubmitWith(gate.Submission{
			Tool: "refund", Args: fmt.Appendf(nil, `{"charge":"c","cents":1,"pin":%q}`, pin),
			Reason: "The PIN is " + pin, Metadata: []byte(metadata),
		})
	}

	got := rc.await(5)
	if types(got) != "[submitted accepted approved submitted submitted]" {
		t.Fatal(types(got))
	}
	if a := got[0].Action; a.ID != first.ID || string(a.Args) != exact || a.URL != g.URL+"/actions/"+first.ID || *got[0].Event.ActionID != a.ID {
		t.Error(got[0].body)
	}
	wantNoText(t, got[3].body+got[4].body, "open-sesame", "9081726354")
	wantText(t, got[3].body+got[4].body, `"metadata":{"pin":"[masked]"}`)
	if got[0].id == got[1].id {
		t.Error("two events share an id")
	}
}

func TestFiltersChooseEventsAndAnAgent(t *testing.T) {
	t.Parallel()
	byAgent, access := newReceiver(t, nil), newReceiver(t, nil)
	g := apptest.Start(t, byAgent.config("events: [cancelled], agent: bot")+access.entry("events: [token_created, config_loaded]"))
	other := action.Principal{Name: "other", Role: action.RoleAgent}
	theirs, _, err := g.App.Gate.Submit(t.Context(), other, gate.Submission{Tool: "refund", Args: []byte(refund), Key: "k"})
	must(t, err)
	_, err = g.App.Gate.Cancel(t.Context(), other, theirs.ID)
	must(t, err)
	ours := g.Submit("refund", refund)
	cancel(t, g, ours)
	token := g.Token("ana", action.RoleReviewer)

	if got := byAgent.await(1); got[0].Event.Type != "cancelled" || got[0].Action.ID != ours.ID {
		t.Error(got[0].body)
	}
	got := access.await(2)
	if types(got) != "[config_loaded token_created]" {
		t.Error(types(got))
	}
	wantText(t, got[1].body, `"action":null`)
	wantNoText(t, got[1].body, token)
}

func TestAFailedWebhookIsRetriedUnderTheSameIDAcrossARestart(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, nil)
	rc.down.Store(true)
	g := apptest.Start(t, rc.config("events: [submitted]"))
	g.Submit("refund", refund)
	awaitProblem(t, g, "notify[0] (webhook): A notification did not get through: the endpoint answered 503")
	g.Stop()

	without := apptest.StartWith(t, apptest.Options{Config: tools, DatabaseURL: g.DatabaseURL, DataDir: g.DataDir})
	meanwhile := without.Submit("refund", refund)
	without.Stop()

	rc.down.Store(false)
	g = apptest.StartWith(t, apptest.Options{Config: rc.config("events: [submitted]"), DatabaseURL: g.DatabaseURL, DataDir: g.DataDir})
	if got := rc.await(2); got[0].id != rc.requests()[0].id || got[1].Action.ID != meanwhile.ID {
		t.Errorf("got %+v", got)
	}
	awaitNoProblem(t, g)
}

func TestWithNoChannelTheOutboxIsNeverTouched(t *testing.T) {
	t.Parallel()
	g := apptest.Start(t, tools)
	conn := connect(t, g)
	// Whoever reads or writes one of these tables from now on is stuck, and shows up in pg_locks.
	_, err := conn.Exec(t.Context(), `BEGIN; LOCK notify_channels, notify_outbox, notify_posts`)
	must(t, err)
	waiting := func() (count int) {
		must(t, conn.QueryRow(t.Context(), `SELECT count(*) FROM pg_locks
			WHERE NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`).Scan(&count))
		return count
	}
	must(t, g.Reload(tools))
	changed := g.App.Gate.Changes()
	cancel(t, g, g.Await(g.Accept(g.Submit("refund", refund)), action.Approved))
	<-changed
	if waiting() > 0 {
		t.Error("something waits for the outbox")
	}
}

func TestANewChannelStartsAtThePresent(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, nil)
	g := apptest.Start(t, tools)
	g.Submit("refund", refund)
	must(t, g.Reload(rc.config("")))
	after := g.Submit("refund", refund)
	if got := rc.await(1); got[0].Action.ID != after.ID {
		t.Error("history was sent:", got[0].body)
	}
}

func TestANamedChannelKeepsItsQueueWhenItsAddressIsCorrected(t *testing.T) {
	t.Parallel()
	wrong, right := newReceiver(t, nil), newReceiver(t, nil)
	wrong.down.Store(true)
	g := apptest.Start(t, wrong.config("name: ledger"))
	a := g.Submit("refund", refund)
	awaitProblem(t, g, `notify "ledger" (webhook)`)
	must(t, g.Reload(right.config("name: ledger")))
	if got := right.await(1); got[0].Action.ID != a.ID {
		t.Error(got[0].body)
	}
	awaitNoProblem(t, g)
}

func TestAHungChannelHoldsUpNeitherAnotherNorADecision(t *testing.T) {
	t.Parallel()
	entered, release := make(chan struct{}, 100), make(chan struct{})
	defer close(release)
	hung := newReceiver(t, func(http.ResponseWriter, delivery) int {
		entered <- struct{}{}
		<-release
		return http.StatusOK
	})
	well := newReceiver(t, nil)
	g := apptest.Start(t, hung.config("")+well.entry(""))
	a := g.Submit("refund", refund)
	<-entered
	g.Await(g.Accept(a), action.Approved)
	well.await(3)
	if len(hung.requests()) > 0 {
		t.Error("the endpoint did not hang")
	}
}

func TestAnEventThatIsAlwaysRefusedLetsOthersPass(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, func(_ http.ResponseWriter, d delivery) int {
		if d.Event.Type == "submitted" {
			return http.StatusBadRequest
		}
		return http.StatusOK
	})
	g := apptest.Start(t, rc.config(""))
	g.Accept(g.Submit("refund", refund))
	rc.await(2)
	awaitProblem(t, g, "answered 400")
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	var asked atomic.Bool
	rc := newReceiver(t, func(w http.ResponseWriter, _ delivery) int {
		if asked.Swap(true) {
			return http.StatusOK
		}
		w.Header().Set("Retry-After", "2")
		return http.StatusTooManyRequests
	})
	g := apptest.Start(t, "notify:\n"+rc.entry(""))
	g.Accept(g.SubmitWith(gate.Submission{Tool: "shell", Args: []byte(`{}`), Run: "caller"}))
	if gap := rc.await(1)[0].at.Sub(rc.requests()[0].at); gap < 2*time.Second {
		t.Error("the next request came after", gap)
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	elsewhere := newReceiver(t, nil)
	rc := newReceiver(t, func(w http.ResponseWriter, _ delivery) int {
		w.Header().Set("Location", elsewhere.url)
		return http.StatusTemporaryRedirect
	})
	g := apptest.Start(t, rc.config(""))
	g.Submit("refund", refund)
	awaitProblem(t, g, "redirects are not followed")
	if len(elsewhere.requests()) > 0 {
		t.Error("it was followed")
	}
}

func TestOneOfSeveralProcessesSendsAndAnotherTakesOver(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, nil)
	options := apptest.Options{Config: "notify:\n" + rc.entry("")} // the default lease, which a busy machine does not lose
	first := apptest.StartWith(t, options)
	submit := func(g *apptest.Gate) { g.SubmitWith(gate.Submission{Tool: "shell", Args: []byte(`{}`), Run: "caller"}) }
	submit(first)
	rc.await(1)
	options.DatabaseURL, options.DataDir = first.DatabaseURL, first.DataDir
	second := apptest.StartWith(t, options)
	for range 15 {
		submit(first)
		submit(second)
	}
	events := map[string]bool{}
	for _, d := range rc.await(31) {
		events[d.Event.ID] = true
	}
	if len(events) != 31 {
		t.Errorf("31 requests held %d events", len(events))
	}

	rc.down.Store(true)
	submit(second)
	awaitProblem(t, second, "answered 503") // though it is not the one that sends
	first.Stop()
	rc.down.Store(false)
	rc.await(32)
}

func TestTheOutboxHoldsNoContentAndErasureReachesIt(t *testing.T) {
	t.Parallel()
	rc := newReceiver(t, nil)
	rc.down.Store(true)
	g := apptest.Start(t, rc.config("events: [submitted]"))
	a, _, err := g.App.Gate.Submit(t.Context(), apptest.Agent, gate.Submission{
		Tool: "refund", Args: []byte(`{"charge": "private-matter", "cents": 1, "pin": "hidden-pin-1"}`), Key: "to be erased", Reason: "The pin is hidden-pin-1.",
	})
	must(t, err)
	awaitProblem(t, g, "503")
	conn := connect(t, g)
	var stored string
	must(t, conn.QueryRow(t.Context(), `SELECT o::text || c::text FROM notify_outbox o, notify_channels c`).Scan(&stored))
	wantNoText(t, stored, "private-matter", hookSecret, rc.url)

	cancel(t, g, a)
	_, err = g.App.Gate.Erase(t.Context(), apptest.Admin, a.ID)
	must(t, err)
	failed := len(rc.requests())
	apptest.Eventually(t, "a try that began before the erasure is over", func() bool { return len(rc.requests()) > failed })
	rc.down.Store(false)
	wantNoText(t, rc.await(1)[0].body, "private-matter", "hidden-pin-1")
}

func TestAProbeSendsNothingAndNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	rc, path := newReceiver(t, nil), filepath.Join(t.TempDir(), "secret")
	write := func(secret string) { must(t, os.WriteFile(path, []byte(secret+"\n"), 0o600)) }
	text := fmt.Sprintf("secrets: {S: {file: %q}}\nnotify: [{webhook: {url: %q, secret: '${S}'}}]", path, rc.url)
	write(hookSecret)
	g := apptest.Start(t, text)
	must(t, probe(t, g))
	if len(rc.requests()) > 0 {
		t.Error("the probe made a request")
	}

	write("hunter2-hunter2")
	must(t, g.Reload(text))
	problem := fmt.Sprint(probe(t, g))
	wantText(t, problem, "secret: it is not whsec_")
	wantNoText(t, problem, "hunter2")

	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	must(t, g.Reload("notify: [{webhook: {url: '"+untrusted.URL+"/hunter2', secret: "+hookSecret+"}}]"))
	if err := fmt.Sprint(probe(t, g)); err != "the server's certificate is from an unknown authority" {
		t.Error(err)
	}
}

// BenchmarkWebhookBacklog measures how fast a channel drains events that wait for it.
func BenchmarkWebhookBacklog(b *testing.B) {
	rc := newReceiver(b, nil)
	g := apptest.Start(b, rc.config(""))
	must(b, g.Reload(tools))
	for i := range (b.N + 1) / 2 {
		cancel(b, g, g.Submit("refund", fmt.Sprintf(`{"charge": "c", "cents": %d}`, i)))
	}
	b.ResetTimer()
	must(b, g.Reload(rc.config("")))
	rc.await(b.N)
}
