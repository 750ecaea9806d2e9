// Package oidctest runs a real OpenID Connect provider for tests.
package oidctest

import (
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
)

// Provider is a local provider that signs in whoever was queued, without asking.
type Provider struct {
	*mockoidc.MockOIDC
	// Down makes it answer every request with 502.
	Down atomic.Bool
}

// Start runs a provider until the test ends.
func Start(t *testing.T) *Provider {
	t.Helper()
	server, err := mockoidc.NewServer(nil)
	if err != nil {
		t.Fatal(err)
	}
	p := &Provider{MockOIDC: server}
	var turn sync.Mutex // mockoidc's sessions are a plain map
	_ = server.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if p.Down.Load() {
				http.Error(w, "down", http.StatusBadGateway)
				return
			}
			turn.Lock()
			defer turn.Unlock()
			next.ServeHTTP(w, r)
		})
	})
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Start(listener, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Server.Close() })
	return p
}

// User is an account with a verified address.
func User(subject, email string, groups ...string) *mockoidc.MockUser {
	return &mockoidc.MockUser{Subject: subject, Email: email, EmailVerified: true, Groups: groups}
}
