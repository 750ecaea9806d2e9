package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/oauth2"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/sleep"
	"github.com/yesonce/yesonce/internal/store"
)

const (
	signInLifetime = 10 * time.Minute
	requestTimeout = 15 * time.Second
	// beginTimeout bounds discovery and registration, for which an admin waits.
	beginTimeout = 30 * time.Second
	// takeTimeout is how long the browser waits for a sign of the process where its sign-in began.
	takeTimeout   = 10 * time.Second
	finishTimeout = takeTimeout + 2*requestTimeout
)

// signIn is one press of Connect. The SDK runs it from start to end in one call, so it waits in this process for the browser's
// answer, which comes through the database.
type signIn struct {
	*Manager
	admin    string
	address  *url.URL
	settings config.MCPOAuth
	earlier  store.Connection // has at least its ID and Server

	page      chan *url.URL // where the admin must go
	stateHash string        // set once that is known
	granted   grant
	scopes    []string
}

// Begin finds a server's authorization server, registers the gate there, and returns the page on which the admin signs in.
func (m *Manager) Begin(ctx context.Context, admin, server string) (*url.URL, error) {
	s, err := m.newSignIn(ctx, admin, server)
	if err != nil {
		return nil, err
	}
	lifetime, cancel := context.WithTimeout(m.ctx, signInLifetime)
	ended := make(chan error, 1)
	go func() {
		m.working.RLock()
		defer m.working.RUnlock()
		defer cancel()
		ended <- s.run(lifetime)
	}()
	select {
	case page := <-s.page:
		return page, nil
	case err = <-ended:
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(beginTimeout):
		err = errors.New("it did not answer in time")
	}
	cancel()
	return nil, action.Errorf(action.CodeUnavailable, "The sign-in to %s could not begin: %s.", server, m.quote("%v", err)).
		Then(fmt.Sprintf("Check that its url is exactly the one that its makers give. If it lets no client register itself, register one with the redirect URI %s, "+
			"and add oauth: {client_id, client_secret} to its entry in mcpServers.", m.PublicURL()+CallbackPath))
}

func (m *Manager) newSignIn(ctx context.Context, admin, server string) (*signIn, error) {
	file, secrets := m.configuration()
	entry := file.MCPServers[server]
	if !MaySignIn(entry) {
		return nil, action.Errorf(action.CodeNotFound, "There is no server %.64q that signs in.", server).Then("Reload the admin page.")
	}
	text, err := secrets.Expand(ctx, entry.URL)
	if err != nil {
		return nil, action.Errorf(action.CodeUnavailable, "The url of %s has no value: %v.", server, err)
	}
	address, err := url.Parse(text)
	if err != nil || !config.IsEncryptedOrLocal(address) {
		return nil, action.Invalid("The url of %s is not https, so anyone on the way could read its token.", server).Then("Use its https address.")
	}
	if own, err := url.Parse(m.PublicURL()); err != nil || !config.IsEncryptedOrLocal(own) {
		return nil, action.Invalid("The gate's address, %s, is not https, so no sign-in may return to it.", m.PublicURL()).
			Then("Set public_url to an https address, or to one on localhost.")
	}
	s := &signIn{Manager: m, admin: admin, address: address, settings: *cmp.Or(entry.OAuth, new(config.MCPOAuth)), page: make(chan *url.URL, 1)}
	c := m.Connection(ctx, server, text)
	m.mu.Lock()
	defer m.mu.Unlock()
	s.earlier = c.Connection
	s.earlier.ID, s.earlier.Server = c.id, server
	return s, nil
}

func (s *signIn) run(ctx context.Context) error {
	aead, err := s.Key.ensure()
	if err != nil {
		return err
	}
	if err = s.authorize(ctx); s.stateHash == "" {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err == nil {
		id := s.earlier.ID
		err = s.Store.Connect(ctx, store.Connection{ID: id, Server: s.earlier.Server, Sealed: seal(aead, id, &s.granted), Scopes: s.scopes, ConnectedBy: s.admin})
	}
	var failure string
	if err != nil {
		failure = s.quote("%v", err)
	}
	return errors.Join(s.load(ctx), s.Store.EndConnectionAttempt(ctx, s.stateHash, failure))
}

// authorize tries each way to name the gate, until one gets as far as the browser.
func (s *signIn) authorize(ctx context.Context) error {
	clients, firstErr := s.clients(ctx, s.settings)
	if firstErr != nil {
		return firstErr
	}
	issuer, _ := url.Parse(s.settings.Issuer) // the file has been checked
	// Most servers name themselves without the options in their URL's query, and some with them.
	resources := []url.URL{*s.address, *s.address}
	resources[1].RawQuery = ""
	resources = slices.Compact(resources)
	for _, client := range clients {
		client.RedirectURL, client.Client = s.PublicURL()+CallbackPath, newClient(s.address, issuer)
		client.RequestRefreshToken, client.AcceptUnadvertisedIss = true, true
		client.ScopeFilter, client.AuthorizationCodeFetcher, client.NewTokenSource = s.chooseScopes, s.askBrowser, s.keepToken
		handler, err := auth.NewAuthorizationCodeHandler(&client)
		if err != nil {
			return cmp.Or(firstErr, err)
		}
		for _, resource := range resources {
			refusal := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": {s.earlier.Challenge}}, Body: http.NoBody}
			if err = handler.Authorize(ctx, &http.Request{URL: &resource}, refusal); s.stateHash != "" {
				return err
			}
			firstErr = cmp.Or(firstErr, err)
		}
	}
	return firstErr
}

// chooseScopes never goes beyond the scopes that the operator wrote.
func (s *signIn) chooseScopes(discovered []string) []string {
	if len(s.settings.Scopes) > 0 {
		return slices.Clone(s.settings.Scopes)
	}
	return slices.Concat(discovered, s.earlier.WantedScopes)
}

func (s *signIn) askBrowser(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err != nil || !config.IsEncryptedOrLocal(page) {
		return nil, errors.New("its sign-in page is not https")
	}
	query := page.Query()
	if slices.Contains(strings.Fields(query.Get("scope")), "offline_access") {
		query.Set("prompt", "consent") // OpenID Connect gives no refresh token without it
		page.RawQuery = query.Encode()
	}
	stateHash := action.Hash([]byte(query.Get("state")))
	if err := s.Store.BeginConnectionAttempt(ctx, stateHash, s.admin, s.earlier.Server, signInLifetime); err != nil {
		return nil, err
	}
	s.stateHash, s.granted.Resource = stateHash, query.Get("resource")
	s.page <- page

	for sleep.For(ctx, awaitEvery) {
		text, err := s.Store.TakeConnectionAnswer(ctx, stateHash)
		if err != nil {
			continue
		}
		answer, _ := url.ParseQuery(text) // Finish wrote it
		if answer.Get("code") == "" {
			return nil, fmt.Errorf("the authorization server answered %s %s", cmp.Or(answer.Get("error"), "with no code"), answer.Get("error_description"))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), Iss: answer.Get("iss"), State: query.Get("state")}, nil
	}
	return nil, errors.New("the sign-in took too long, or the gate was restarted meanwhile")
}

func (s *signIn) keepToken(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	g := s.granted.with(token)
	g.ClientID, g.ClientSecret, g.TokenURL, g.AuthStyle = client.ClientID, client.ClientSecret, client.Endpoint.TokenURL, client.Endpoint.AuthStyle
	if g.ClientSecret == "" {
		g.AuthStyle = oauth2.AuthStyleInParams
	}
	granted, _ := token.Extra("scope").(string)
	s.granted, s.scopes = *g, splitScopes(cmp.Or(granted, strings.Join(client.Scopes, " ")))
	slices.Sort(s.scopes)
	return oauth2.StaticTokenSource(token), nil
}

// Finish takes what the admin's browser brought back, to any process, and returns the server that is now connected.
// The same answer again gets the same outcome.
func (m *Manager) Finish(ctx context.Context, admin string, query url.Values) (server string, err error) {
	const again = "Press Connect on the admin page again."
	stateHash := action.Hash([]byte(query.Get("state")))
	query.Del("state")
	if err := m.Store.AnswerConnectionAttempt(ctx, stateHash, admin, query.Encode()); errors.Is(err, store.ErrNotFound) {
		return "", action.Errorf(action.CodeNotFound, "This sign-in has expired, or someone else began it. Nothing was connected.").Then(again)
	} else if err != nil {
		return "", err
	}
	for began := time.Now(); sleep.For(ctx, awaitEvery/4); {
		attempt, err := m.Store.ConnectionAttempt(ctx, stateHash)
		switch waited := time.Since(began); {
		case err != nil:
			return "", err
		case attempt.Failure != "":
			return "", action.Invalid("%s was not connected: %s.", attempt.Server, attempt.Failure).Then(again)
		case attempt.Ended:
			return attempt.Server, m.load(ctx)
		case waited > finishTimeout, waited > takeTimeout && !attempt.Taken:
			return "", action.Errorf(action.CodeUnavailable, "The process where this sign-in began has stopped.").Then(again)
		}
	}
	return "", ctx.Err()
}
