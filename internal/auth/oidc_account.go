package auth

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

// A short session, because groups are read only at sign-in.
const providerSessionLifetime = 12 * time.Hour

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
		return SignIn{}, s.failed(ctx, try, notAdmitted("The identity provider does not say that %s is verified.", found.email).
			Then("Verify the address there, or ask an admin. With Microsoft Entra, the app registration must add the optional claim xms_edov."))
	}
	if found.groupsLeftOut {
		return SignIn{}, s.failed(ctx, try, notAdmitted("The identity provider did not list the groups of %s, probably because they are too many.", found.email).
			Then("Ask an admin to have it send only the groups that are assigned to this application."))
	}
	if found.role == "" {
		if err := s.withdraw(ctx, found); err != nil {
			return SignIn{}, err
		}
		return SignIn{}, s.failed(ctx, try, notAdmitted("%s is in no group that has a role here.", found.email))
	}
	return s.signIn(ctx, try, func(c *change, _ *attempt) (newSession, error) {
		who, err := c.refresh(ctx, p, found)
		if err == nil {
			err = c.ConfirmTokensOf(ctx, who.Name)
		}
		return newSession{who: who, lifetime: providerSessionLifetime, data: action.Data{"issuer": p.Issuer}}, err
	})
}

// withdraw ends the access of someone whom the provider no longer gives a role.
func (s *Service) withdraw(ctx context.Context, found account) error {
	return s.change(ctx, actorProvider, func(c *change) error {
		m, err := c.MemberByIdentity(ctx, found.identity)
		if err != nil || !c.canRevoke(m) {
			return err
		}
		return c.revoke(ctx, m)
	})
}

// refresh gives the account's name the role, groups and teams that the provider gives it now.
// An account keeps its first name when its address changes: a second name would shed a revoke, and count twice in a quorum.
func (c *change) refresh(ctx context.Context, p *Provider, found account) (action.Principal, error) {
	m, err := c.MemberByIdentity(ctx, found.identity)
	if err == nil && m == nil {
		m, err = c.nameToLink(ctx, found)
	}
	if err != nil {
		return action.Principal{}, err
	}
	now := &store.Member{Principal: action.Principal{Name: found.email, Role: found.role, Groups: found.groups}, Identity: found.identity}
	if m != nil {
		now.Teams = m.Teams // an admin sets them, unless oidc.teams does
	}
	if p.withMappedTeams(now); m == nil {
		return now.Principal, c.admit(ctx, EventNameCreated, now)
	}
	now.Name = m.Name
	switch {
	case m.RevokedBy == actorProvider:
		err = c.admit(ctx, EventNameRestored, now)
	case m.Revoked():
		err = notAdmitted("The access of %s has been revoked.", m.Name)
	case m.Identity == "" || m.Role != now.Role || !slices.Equal(m.Groups, now.Groups) || !slices.Equal(m.Teams, now.Teams):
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

// currentRole is the role that the configuration in force gives to the groups of m's last sign-in, which may be none.
// A name that the provider does not manage has its own role.
func (s *Service) currentRole(m *store.Member) action.Role {
	if p := s.Provider(); p.manages(m) {
		return p.roleOf(m.Groups)
	}
	return m.Role
}

// withCurrentRole wraps the read of a member, so that a change to oidc.roles or oidc.teams holds at once. One who has no role is nil,
// and a token that has lapsed is an error.
func (s *Service) withCurrentRole(m *store.Member, err error) (*store.Member, error) {
	if err != nil || m == nil {
		return nil, err
	}
	if m.Role = s.currentRole(m); m.Role == "" {
		return nil, nil
	}
	if err := s.lapsed(m); err != nil {
		return nil, err
	}
	s.Provider().withMappedTeams(m)
	return m, nil
}
