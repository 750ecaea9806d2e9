package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

// SessionCookie is the name of the cookie that holds a web session.
const SessionCookie = "yesonce_session"

// LinkLifetime is how long a one-time link can be used.
const LinkLifetime = 15 * time.Minute

const sessionLifetime = 7 * 24 * time.Hour

// SignIn is a web session that has just been opened.
type SignIn struct {
	Who      action.Principal
	Cookie   string
	Lifetime time.Duration
}

// Session returns the person whose web session this is.
func (s *Service) Session(ctx context.Context, cookieValue string) (action.Principal, error) {
	m, err := s.readHolder(ctx, store.KindSession, secret(cookieValue))
	if err != nil || m == nil {
		return action.Principal{}, cmp.Or[error](err, action.Errorf(action.CodeUnauthenticated, "You are not signed in.").Then("Sign in at /login."))
	}
	return m.Principal, nil
}

// LoginLink returns the path of a link that signs a person in, once.
func (s *Service) LoginLink(ctx context.Context, by action.Principal, name string) (string, error) {
	var code secret
	err := s.manage(ctx, by, "create_link", func(c *change) error {
		m, err := c.active(ctx, name)
		if err != nil {
			return err
		}
		if m.Role == action.RoleAgent {
			return invalid("%s is an agent, and only people sign in.", name).Then("Name a reviewer, an auditor or an admin.")
		}
		code, err = c.issue(ctx, store.Credential{Kind: store.KindLink, Name: name}, LinkLifetime)
		c.recordChange(EventLinkCreated, name, action.Data{"link_id": code.id()})
		return err
	})
	if err != nil {
		return "", err
	}
	return "/login?code=" + string(code), nil
}

func errUsedLink() error {
	return action.Errorf(action.CodeUnauthenticated, "This link has been used or has expired.").
		Then("Ask an admin for a new one, or make one with: yesonce login-link NAME")
}

// LinkHolder returns the person whom a link would sign in, and leaves the link unused.
func (s *Service) LinkHolder(ctx context.Context, code string) (action.Principal, error) {
	m, err := s.withCurrentRole(s.store.Holder(ctx, store.KindLink, secret(code).hash()))
	if err != nil || m == nil {
		return action.Principal{}, cmp.Or(err, errUsedLink())
	}
	return m.Principal, nil
}

// SignInWithLink uses up a link's code. A good link works even from an address that has failed too often,
// so that nobody who shares an address with a guesser is locked out.
//
// A browser drops the answer to the first click of a double click. So the same code and nonce, which only the page
// with the button holds, give the same session again.
func (s *Service) SignInWithLink(ctx context.Context, code, nonce, address string) (SignIn, error) {
	link := secret(code)
	cookie := link.derive(store.KindSession, cmp.Or(nonce, rand.Text()))
	return s.signIn(ctx, attempt{method: "link", address: address}, func(c *change, _ *attempt) (newSession, error) {
		m, err := c.Holder(ctx, store.KindSession, cookie.hash())
		if err != nil {
			return newSession{}, err
		}
		if m != nil {
			return newSession{who: m.Principal, cookie: cookie, lifetime: sessionLifetime, alreadyOpen: true}, nil
		}
		if m, err = s.withCurrentRole(c.Holder(ctx, store.KindLink, link.hash())); err != nil || m == nil {
			return newSession{}, cmp.Or(err, errUsedLink())
		}
		_, err = c.EndCredential(ctx, store.KindLink, link.id())
		return newSession{who: m.Principal, cookie: cookie, lifetime: sessionLifetime, data: action.Data{"link_id": link.id()}}, err
	})
}

// SignInWithToken opens a session that lasts no longer than the token does.
func (s *Service) SignInWithToken(ctx context.Context, text, address string) (SignIn, error) {
	if wait := s.failures.wait(address, time.Now()); wait > 0 {
		return SignIn{}, &LimitError{RetryAfter: wait}
	}
	token := secret(strings.TrimSpace(text))
	return s.signIn(ctx, attempt{method: "token", address: address}, func(c *change, try *attempt) (newSession, error) {
		m, err := s.withCurrentRole(c.Holder(ctx, store.KindToken, token.hash()))
		if err != nil {
			return newSession{}, err
		}
		if m == nil {
			return newSession{}, action.Errorf(action.CodeUnauthenticated, "That token is unknown or has been revoked.").
				Then("Check that all of it was pasted, or ask an admin for a sign-in link.")
		}
		if m.Role == action.RoleAgent {
			try.name = m.Name
			return newSession{}, action.Errorf(action.CodeForbidden, "That is an agent's token, and only people sign in.").
				Then("Use the token of a reviewer, an auditor or an admin.")
		}
		return newSession{who: m.Principal, lifetime: sessionLifetime, parent: token.id(), data: action.Data{"token_id": token.id()}}, nil
	})
}

// SignOut ends a web session. Ending one that is already over changes nothing.
func (s *Service) SignOut(ctx context.Context, cookieValue string) error {
	session := secret(cookieValue)
	m, err := s.store.Holder(ctx, store.KindSession, session.hash())
	if err != nil || m == nil {
		return err
	}
	return s.change(ctx, m.Name, func(c *change) error {
		name, err := c.EndCredential(ctx, store.KindSession, session.id())
		if name != "" {
			c.record(EventSignedOut, action.Data{"name": name, "session_id": session.id()})
		}
		return err
	})
}

// attempt is what the audit log keeps of a sign-in, whether it works or not.
type attempt struct {
	method  string
	address string
	name    string // whose credential it was, when that is known of a failure
}

// newSession describes the session that a credential has earned.
type newSession struct {
	who         action.Principal
	cookie      secret // empty for a random one
	lifetime    time.Duration
	parent      string
	data        action.Data
	alreadyOpen bool
}

// signIn checks a credential and opens its session in one transaction, so that no revoke comes between the two.
func (s *Service) signIn(ctx context.Context, try attempt, check func(*change, *attempt) (newSession, error)) (SignIn, error) {
	var opened SignIn
	err := s.change(ctx, actorProvider, func(c *change) error {
		o, err := check(c, &try)
		if err != nil {
			return err
		}
		cookie := cmp.Or(o.cookie, newSecret(store.KindSession))
		opened = SignIn{Who: o.who, Cookie: string(cookie), Lifetime: o.lifetime}
		if o.alreadyOpen {
			return nil
		}
		c.actor = o.who.Name
		o.data["name"], o.data["method"], o.data["address"], o.data["session_id"] = o.who.Name, try.method, try.address, cookie.id()
		c.record(EventSignedIn, o.data)
		return c.keep(ctx, cookie, store.Credential{Kind: store.KindSession, Name: o.who.Name, Parent: o.parent}, o.lifetime)
	})
	if err != nil {
		return SignIn{}, s.failed(ctx, try, err)
	}
	return opened, nil
}

// failed counts and records a refused sign-in, and returns the error to show.
func (s *Service) failed(ctx context.Context, try attempt, cause error) error {
	if action.CodeOf(cause) == "" {
		return cause
	}
	counted := s.failures.count(try.address, time.Now())
	if counted.wait > 0 {
		return &LimitError{RetryAfter: counted.wait}
	}
	if !counted.record {
		return cause
	}
	data := action.Data{"method": try.method, "address": try.address, "reason": cause.Error()}
	if try.name != "" {
		data["name"] = try.name
	}
	if counted.unrecorded > 0 {
		data["unrecorded"] = counted.unrecorded
	}
	// A client that hangs up is recorded all the same.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := s.store.Record(ctx, action.NewEvent(actorAnonymous, EventSignInFailed, data)); err != nil {
		s.log.Error("cannot record a failed sign-in", "error", err)
	}
	return cause
}
