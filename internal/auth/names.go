package auth

import (
	"context"
	"slices"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

// Name is a name as an admin sees it.
type Name struct {
	Name      string      `json:"name"`
	Role      action.Role `json:"role"`
	Groups    []string    `json:"groups"`
	Owner     string      `json:"owner"`
	OIDC      bool        `json:"oidc"` // the identity provider sets the role and groups
	Revoked   bool        `json:"revoked"`
	CreatedAt time.Time   `json:"created_at"`
	Tokens    []Token     `json:"tokens"`
	Sessions  int         `json:"sessions"`
}

// Token is what can still be known of a token after it has been shown.
type Token struct {
	ID        string    `json:"id"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
}

// Names lists every name, revoked ones too, with its live tokens.
func (s *Service) Names(ctx context.Context, by action.Principal) ([]Name, error) {
	if err := s.Permit(ctx, by, "list_names"); err != nil {
		return nil, err
	}
	members, err := s.store.Members(ctx)
	if err != nil {
		return nil, err
	}
	credentials, err := s.store.Credentials(ctx)
	if err != nil {
		return nil, err
	}
	tokens, sessions := map[string][]Token{}, map[string]int{}
	for _, c := range credentials {
		if c.Kind == store.KindToken {
			tokens[c.Name] = append(tokens[c.Name], Token{ID: c.ID, CreatedBy: c.CreatedBy, CreatedAt: c.CreatedAt.UTC()})
		}
		if c.Kind == store.KindSession {
			sessions[c.Name]++
		}
	}
	names := make([]Name, len(members))
	for i, m := range members {
		names[i] = Name{
			Name: m.Name, Role: m.Role, Groups: m.Groups, Owner: m.Owner, OIDC: m.Identity != "", Revoked: m.Revoked(),
			CreatedAt: m.CreatedAt.UTC(), Tokens: append([]Token{}, tokens[m.Name]...), Sessions: sessions[m.Name],
		}
	}
	return names, nil
}

// Update replaces a name's groups and owner.
func (s *Service) Update(ctx context.Context, by action.Principal, name string, groups []string, owner string) error {
	return s.manage(ctx, by, "update_name", func(c *change) error {
		m, err := c.active(ctx, name)
		if err != nil {
			return err
		}
		who, err := checked(action.Principal{Name: name, Role: m.Role, Groups: groups, Owner: owner})
		if err != nil {
			return err
		}
		return c.describe(ctx, m, who)
	})
}

// Revoke ends a name's tokens, links and web sessions, and bars its OIDC sign-in. Revoking twice changes nothing.
func (s *Service) Revoke(ctx context.Context, by action.Principal, name string) error {
	return s.manage(ctx, by, "revoke_name", func(c *change) error {
		m, err := c.known(ctx, name)
		if err != nil || m.Revoked() && m.RevokedBy != actorProvider {
			return err
		}
		if err := c.revoke(ctx, m); err != nil {
			return err
		}
		return s.keepAnAdmin(ctx, c, m)
	})
}

// Restore lets a revoked name sign in by OIDC or be given a link again. Nothing that the revoke ended comes back.
func (s *Service) Restore(ctx context.Context, by action.Principal, name string) error {
	return s.manage(ctx, by, "restore_name", func(c *change) error {
		m, err := c.known(ctx, name)
		if err != nil || !m.Revoked() {
			return err
		}
		return c.admit(ctx, EventNameRestored, &store.Member{Principal: action.Principal{Name: m.Name, Role: m.Role}})
	})
}

func (c *change) known(ctx context.Context, name string) (*store.Member, error) {
	if err := checkName("name", name); err != nil {
		return nil, err
	}
	m, err := c.MemberLike(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case m == nil:
		return nil, action.Errorf(action.CodeNotFound, "There is no name %q.", name).
			Then("See the names with: yesonce token list. Make one with: yesonce token create NAME --role ROLE")
	case m.Name != name:
		return nil, action.Errorf(action.CodeNotFound, "There is no name %q.", name).Then("Did you mean " + m.Name + "?")
	}
	return m, nil
}

func (c *change) active(ctx context.Context, name string) (*store.Member, error) {
	m, err := c.known(ctx, name)
	if err == nil && m.Revoked() {
		return nil, invalid("%s has been revoked.", name).Then("Create a token for it to give it access again.")
	}
	return m, err
}

// admit saves a member who has access from now on, and records all that it was given.
func (c *change) admit(ctx context.Context, kind action.EventType, m *store.Member) error {
	if m.Owner != "" {
		owner, err := c.MemberLike(ctx, m.Owner)
		if err != nil {
			return err
		}
		if owner != nil && owner.Role == action.RoleAgent || m.Owner == m.Name {
			return invalid("The owner %s is an agent.", m.Owner).Then("Name the person who answers for " + m.Name + ".")
		}
		if owner != nil {
			m.Owner = owner.Name // not_owner must bar "ana" even if "Ana" was typed
		}
	}
	c.record(kind, action.Data{"name": m.Name, "role": m.Role, "groups": sortedSet(m.Groups), "owner": m.Owner, "oidc": m.Identity != ""})
	return c.SaveMember(ctx, m)
}

// describe gives m the groups and owner of who.
func (c *change) describe(ctx context.Context, m *store.Member, who action.Principal) error {
	if slices.Equal(m.Groups, who.Groups) && m.Owner == who.Owner {
		return nil
	}
	if m.Identity != "" {
		return invalid("The groups of %s come from the identity provider.", m.Name).Then("Change them there; they are read at each sign-in.")
	}
	m.Groups, m.Owner = who.Groups, who.Owner
	return c.admit(ctx, EventNameChanged, m)
}

func (c *change) revoke(ctx context.Context, m *store.Member) error {
	m.RevokedBy = c.actor
	c.record(EventNameRevoked, action.Data{"name": m.Name, "role": m.Role})
	if err := c.SaveMember(ctx, m); err != nil {
		return err
	}
	return c.EndCredentialsOf(ctx, m.Name)
}

// keepAnAdmin refuses a change, already made to m, that leaves no admin able to sign in.
// The operator is exempt: whoever runs commands can make a new admin, and must be able to end a leaked token.
func (s *Service) keepAnAdmin(ctx context.Context, c *change, m *store.Member) error {
	if m.Role != action.RoleAdmin || c.actor == Operator.Name {
		return nil
	}
	found, err := c.AnyAdminCanSignIn(ctx, s.Provider() != nil)
	if err != nil || found {
		return err
	}
	return invalid("That would leave no admin who can sign in.").Then("First create another token for an admin.")
}
