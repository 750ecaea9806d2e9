package api_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/yesonce/yesonce/api"
)

const pendingAction = `{"id": "act_1", "state": "pending"}`

// scripted starts a server whose handler is told the number of each request, from 1.
func scripted(t *testing.T, handle func(n int64, w http.ResponseWriter, r *http.Request)) (string, *atomic.Int64) {
	t.Helper()
	requests := new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(requests.Add(1), w, r) }))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestEncodeLeavesArgumentsAndMetadataAsTheyAre(t *testing.T) {
	const args = "{ \"\":0,\n\t\"html\": \"<&>\u2028\", \"n\": 1.0e0, \"big\": 9007199254740993 }"
	const metadata = `{"" :1}`
	a := api.Action{ID: "act_1", Key: `{"":1}`, Reason: `\{"":0}`, Args: json.RawMessage(args), Metadata: json.RawMessage(metadata)}
	batch := api.BatchResults{Results: []api.BatchResult{{Action: &a}, {Error: &api.Problem{Action: &a}}}}

	for _, value := range []any{a, &a, api.ActionPage{Actions: []api.Action{a, a}}, api.Answer{Actions: []api.Action{a}}, batch} {
		encoded, err := api.Marshal(value)
		text := string(encoded)
		actions := strings.Count(text, `"id":"act_1"`)
		if err != nil || !json.Valid(encoded) || strings.Count(text, `"args":`+args) != actions || strings.Count(text, `"metadata":`+metadata) != actions {
			t.Errorf("%T: %v\n%s", value, err, text)
		}
	}
	if string(a.Args) != args {
		t.Errorf("encoding changed the action: %s", a.Args)
	}
}

func TestArgumentsCannotAddFieldsToARequest(t *testing.T) {
	url, requests := scripted(t, func(int64, http.ResponseWriter, *http.Request) {})
	_, err := api.New(url, "t").Submit(t.Context(), api.Submission{Tool: "x", Key: "k", Args: json.RawMessage(`{}, "again": true`)})
	if api.CodeOf(err) != api.CodeInvalidJSON || requests.Load() != 0 {
		t.Fatalf("error %v after %d requests", err, requests.Load())
	}
}

func TestRedirectsAreNeverFollowed(t *testing.T) {
	elsewhere, followed := scripted(t, func(int64, http.ResponseWriter, *http.Request) {})
	url, requests := scripted(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
	})
	_, err := api.New(url, "t", api.WithHTTPClient(&http.Client{})).Submit(t.Context(), api.Submission{Tool: "x", Key: "k"})
	if err == nil || !strings.Contains(err.Error(), elsewhere) || followed.Load() != 0 || requests.Load() != 1 {
		t.Fatalf("error %v, %d requests, %d followed", err, requests.Load(), followed.Load())
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	url, _ := scripted(t, func(n int64, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			w.Header().Set("Retry-After", "1")
			http.Error(w, `{"status": 503, "code": "unavailable"}`, http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, pendingAction)
	})
	start := time.Now()
	if _, err := api.New(url, "t").Get(t.Context(), "act_1"); err != nil || time.Since(start) < time.Second {
		t.Fatalf("error %v after %s", err, time.Since(start))
	}
}

func TestARefusalIsReturnedWithoutARetry(t *testing.T) {
	for code, status := range map[string]int{"key_reused": 422, "too_many_open": 429} {
		url, requests := scripted(t, func(_ int64, w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600") // longer than the client keeps trying
			w.WriteHeader(status)
			_ = api.Encode(w, api.Problem{Status: status, Code: api.Code(code)})
		})
		_, err := api.New(url, "t").Submit(t.Context(), api.Submission{Tool: "x", Key: "k"})
		problem, ok := errors.AsType[*api.Problem](err)
		if !ok || problem.Code != api.Code(code) || problem.RetryAfter != time.Hour || requests.Load() != 1 {
			t.Errorf("%s: error %v after %d requests", code, err, requests.Load())
		}
	}
}

func TestAJoinWithoutAKeyIsNotSentAgainAfterALostAnswer(t *testing.T) {
	url, requests := scripted(t, func(int64, http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	_, err := api.New(url, "t").Submit(t.Context(), api.Submission{Tool: "x", Join: true})
	if _, ok := errors.AsType[*api.UnreachableError](err); !ok || requests.Load() != 1 {
		t.Fatalf("error %v after %d requests", err, requests.Load())
	}
}

func TestALongWaitGoesInStepsAndOutlastsAnOutage(t *testing.T) {
	url, requests := scripted(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		if wait := r.URL.Query().Get("wait"); wait != "300.000" {
			t.Errorf("request %d waits %q", n, wait)
		}
		switch n {
		case 1:
			_, _ = io.WriteString(w, `{"id": "act_1", "state": "approved", "run": "caller", "held_because": "paused"}`)
		case 2, 3:
			w.WriteHeader(http.StatusBadGateway)
		default:
			_, _ = io.WriteString(w, `{"id": "act_1", "state": "approved", "run": "caller"}`)
		}
	})
	a, err := api.New(url, "t", api.WithRetryFor(time.Nanosecond)).Wait(t.Context(), "act_1", time.Hour)
	if err != nil || !a.NeedsAgent() || requests.Load() != 4 {
		t.Fatalf("action %+v, error %v, %d requests", a, err, requests.Load())
	}
}

func TestCancellingTheContextEndsRetries(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url, _ := scripted(t, func(_ int64, w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadGateway)
		cancel()
	})
	if _, err := api.New(url, "t").Wait(ctx, "act_1", time.Hour); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestAnotherServersAnswerIsNotTakenForTheGates(t *testing.T) {
	for _, body := range []string{"<html>Sign in</html>", "{}"} {
		url, _ := scripted(t, func(_ int64, w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
		client := api.New(url, "t")
		_, submitErr := client.Submit(t.Context(), api.Submission{Tool: "x", Key: "k"})
		_, happenedErr := client.HappenedByKey(t.Context(), "k")
		for _, err := range []error{submitErr, happenedErr} {
			if err == nil || !strings.Contains(err.Error(), "check the URL") {
				t.Errorf("%s: %v", body, err)
			}
		}
	}
}

func TestAURLWithoutASchemeIsExplained(t *testing.T) {
	if _, err := api.New("localhost:1", "t").Get(t.Context(), "act_1"); err == nil || !strings.Contains(err.Error(), "http://") {
		t.Fatal(err)
	}
}
