package apptest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Request is one that a Target received.
type Request struct {
	Method, Path, Key, Body string
}

// Target is a local server that keeps every request.
type Target struct {
	URL string

	mu       sync.Mutex
	requests []Request
}

// NewTarget starts a target. answer is told how many requests to that path came before; nil answers 200.
func NewTarget(t testing.TB, answer func(w http.ResponseWriter, r *http.Request, earlier int)) *Target {
	t.Helper()
	target := new(Target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		target.mu.Lock()
		earlier := len(target.to(r.URL.Path))
		target.requests = append(target.requests, Request{r.Method, r.URL.Path, r.Header.Get("Idempotency-Key"), string(body)})
		target.mu.Unlock()
		if answer != nil {
			answer(w, r, earlier)
		}
	}))
	t.Cleanup(server.Close)
	target.URL = server.URL
	return target
}

// Requests returns those that came to a path.
func (target *Target) Requests(path string) []Request {
	target.mu.Lock()
	defer target.mu.Unlock()
	return target.to(path)
}

func (target *Target) to(path string) []Request {
	return slices.DeleteFunc(slices.Clone(target.requests), func(r Request) bool { return r.Path != path })
}
