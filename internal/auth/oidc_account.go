package auth

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

// A short session, because groups are read only at sign-in.
const providerSessionLifetime = 12 * time.Hour

// account is what the identity provider says of a person.
type account struct {
	identity string
	email    string
	verified bool
	groups   []string
	role     action.Role // empty if no group gives one
}

func (p *Provider) readAccount(ctx context.Context, discovered *oidc.Provider, idToken *oidc.IDToken, granted *oauth2.Token) (account, error) {
	if idToken.Subject == "" || strings.ContainsRune(idToken.Subject, 0) {
		return account{}, errors.New("the ID token has no usable subject")
	}
	var claims map[string]any
	if err := idToken.Claims(&claims); err != nil {
		return account{}, err
	}
	// Some providers keep the ID token small, and give these only at the user info endpoint.
	if (claims["email_verified"] == nil || claim(claims, p.GroupsClaim) == nil) && discovered.UserInfoEndpoint() != "" {
		info, err := discovered.UserInfo(ctx, oauth2.StaticTokenSource(granted))
		if err != nil {
			// The cause is left out: it quotes an answer that may echo the access token.
			return account{}, errors.New("the ID token lacks email_verified or the groups claim, and the user info endpoint failed")
		}
		var more map[string]any
		if info.Subject != idToken.Subject || info.Claims(&more) != nil {
			return account{}, errors.New("the user info is about another subject")
		}
		if claims["email_verified"] == nil {
			delete(claims, "email") // an address counts only beside the word that it is verified
		}
		maps.Copy(more, claims)
		claims = more
	}
	email, _ := claims["email"].(string)
	groups := groupsIn(claim(claims, p.GroupsClaim))
	return account{
		identity: p.Issuer + " " + idToken.Subject,
		email:    lowerASCII(email),
		verified: claims["email_verified"] == true || claims["email_verified"] == "true",
		groups:   groups,
		role:     p.roleOf(groups),
	}, nil
}

// claim reads a claim by its own name, which may be a URL, or else by a dotted path such as realm_access.roles.
func claim(claims map[string]any, name string) any {
	if value, ok := claims[name]; ok {
		return value
	}
	outer, inner, _ := strings.Cut(name, ".")
	if nested, ok := claims[outer].(map[string]any); ok {
		return claim(nested, inner)
	}
	return nil
}

func groupsIn(value any) []string {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	var groups []string
	for _, item := range items {
		if group, _ := item.(string); validGroup(group) {
			groups = append(groups, group)
		}
	}
	return sortedSet(groups)
}

func (p *Provider) roleOf(groups []string) action.Role {
	for _, role := range []action.Role{action.RoleAdmin, action.RoleReviewer, action.RoleAuditor} {
		if slices.ContainsFunc(p.Roles[role], func(group string) bool { return slices.Contains(groups, group) }) {
			return role
		}
	}
	return ""
}

// lowerASCII leaves other letters alone: Unicode's rules would turn the Kelvin sign into someone else's "k".
func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, s)
}

func notAdmitted(format string, args ...any) *action.Error {
	return action.Errorf(action.CodeForbidden, format, args...).Then("Ask an admin for access.")
}

// SignInWithProvider finishes what Provider.Begin began.
func (s *Service) SignInWithProvider(ctx context.Context, p *Provider, back Callback, address string) (SignIn, error) {
	try := attempt{method: "oidc", address: address}
	found, err := p.identify(ctx, back)
	if err != nil {
		return SignIn{}, s.failed(ctx, try, err)
	}
	if checkName("name", found.email) != nil || !strings.Contains(found.email, "@") {
		return SignIn{}, s.failed(ctx, try, notAdmitted("The identity provider gave no e-mail address that can serve as your name."))
	}
	try.name = found.email
	if !found.verified {
		return SignIn{}, s.failed(ctx, try, notAdmitted("The identity provider does not say that %s is verified.", found.email))
	}
	if found.role == "" {
		if err := s.withdraw(ctx, found); err != nil {
			return SignIn{}, err
		}
		return SignIn{}, s.failed(ctx, try, notAdmitted("%s is in no group that has a role here.", found.email))
	}
	return s.signIn(ctx, try, func(c *change, _ *attempt) (opening, error) {
		who, err := c.refresh(ctx, found)
		return opening{who: who, lifetime: providerSessionLifetime, data: action.Data{"issuer": p.Issuer}}, err
	})
}

// withdraw ends the access of someone whom the provider no longer gives a role.
func (s *Service) withdraw(ctx context.Context, found account) error {
	return s.change(ctx, actorProvider, func(c *change) error {
		m, err := c.MemberByIdentity(ctx, found.identity)
		if err != nil || m == nil || m.Revoked() {
			return err
		}
		return c.revoke(ctx, m)
	})
}

// refresh gives the account's name the role and groups that the provider gives it now.
// An account keeps its first name when its address changes: a second name would shed a revoke, and count twice in a quorum.
func (c *change) refresh(ctx context.Context, found account) (action.Principal, error) {
	m, err := c.MemberByIdentity(ctx, found.identity)
	if err == nil && m == nil {
		m, err = c.nameToLink(ctx, found)
	}
	if err != nil {
		return action.Principal{}, err
	}
	now := &store.Member{Principal: action.Principal{Name: found.email, Role: found.role, Groups: found.groups}, Identity: found.identity}
	if m == nil {
		return now.Principal, c.admit(ctx, EventNameCreated, now)
	}
	now.Name = m.Name
	switch {
	case m.RevokedBy == actorProvider:
		err = c.admit(ctx, EventNameRestored, now)
	case m.Revoked():
		err = notAdmitted("The access of %s has been revoked.", m.Name)
	case m.Identity == "" || m.Role != now.Role || !slices.Equal(m.Groups, now.Groups):
		err = c.admit(ctx, EventNameChanged, now)
	}
	return now.Principal, err
}

// nameToLink returns the existing name that a new account may use as its own, or nil if its address is free.
func (c *change) nameToLink(ctx context.Context, found account) (*store.Member, error) {
	m, err := c.MemberLike(ctx, found.email)
	switch {
	case err != nil || m == nil:
		return nil, err
	case m.Role == action.RoleAgent:
		return nil, notAdmitted("%s is an agent's name.", m.Name)
	case m.Identity != "" || lowerASCII(m.Name) != found.email:
		return nil, notAdmitted("The name %s belongs to another account.", m.Name)
	case m.Role != found.role && !m.Revoked():
		return nil, notAdmitted("%s has the role %s here, but the identity provider's groups give %s.", m.Name, m.Role, found.role)
	}
	return m, nil
}
