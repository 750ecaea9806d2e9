package edge

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/config"
)

func TestOnlyTrustedProxiesNameTheClientAndTheScheme(t *testing.T) {
	file, err := config.Parse("yesonce.yaml", []byte(`trusted_proxies: [10.1.2.3/8, "::1", 192.0.2.9]`))
	if err != nil {
		t.Fatal(err)
	}
	proxies := Proxies(file.TrustedProxies)
	for _, c := range []struct{ peer, forwarded, client, scheme string }{
		{"127.0.0.1:1", "198.51.100.1", "127.0.0.1", "http"},
		{"192.0.2.8:1", "198.51.100.1", "192.0.2.8", "http"},
		{"192.0.2.9:1", "198.51.100.1", "198.51.100.1", "https"},
		{"[::1]:1", "203.0.113.5, 198.51.100.1, 10.0.0.2", "198.51.100.1", "https"},
		{"[::ffff:10.0.0.1]:1", "198.51.100.1:4711", "198.51.100.1", "https"},
		{"10.0.0.1:1", "[2001:db8::1]", "2001:db8::1", "https"},
		{"10.0.0.1:1", "198.51.100.1, unknown", "10.0.0.1", "https"},
		{"10.0.0.1:1", "", "10.0.0.1", "https"},
	} {
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": {c.forwarded}, "X-Forwarded-Proto": {"https"}}}
		if client, scheme := proxies.Client(r), proxies.Scheme(r); client != c.client || scheme != c.scheme {
			t.Errorf("%+v: got %s, %s", c, client, scheme)
		}
	}
	if scheme := Proxies(nil).Scheme(&http.Request{TLS: new(tls.ConnectionState)}); scheme != "https" {
		t.Errorf("over TLS the scheme is %s", scheme)
	}
}

func TestRequestsAreTurnedAwayOnlyWhileTheDatabaseIsFarBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		admission := &Admission{
			Limits: func() (int, int) { return 10, 10 }, Log: slog.New(slog.DiscardHandler),
			Refuse: func(c echo.Context, reason string, _ error) { _ = c.String(http.StatusServiceUnavailable, reason) },
		}
		e := echo.New()
		e.Use(admission.Middleware)
		for _, route := range []string{"/v1/actions", "/healthz"} {
			e.GET(route, func(c echo.Context) error { return c.String(http.StatusOK, "served") })
		}
		expect := func(path, want string) {
			t.Helper()
			answer := httptest.NewRecorder()
			e.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
			if answer.Body.String() != want {
				t.Errorf("%s: got %q, want %q", path, answer.Body, want)
			}
		}
		caughtUp := make(chan struct{})
		go admission.Watch(t.Context(), func(context.Context) { <-caughtUp })

		time.Sleep(longestQueue - time.Second)
		expect("/v1/actions", "served")
		time.Sleep(2 * time.Second)
		expect("/v1/actions", DatabaseBehind)
		expect("/v1/actions?wait=5", DatabaseBehind)
		expect("/healthz", "served")
		close(caughtUp)
		synctest.Wait()
		expect("/v1/actions", "served")
		if requests, waits := admission.InFlight(); requests != 0 || waits != 0 {
			t.Errorf("%d requests and %d waits still hold a place", requests, waits)
		}
	})
}
