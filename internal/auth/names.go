package auth

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

// Name is a name as an admin sees it.
type Name struct {
	Name      string      `json:"name"`
	Role      action.Role `json:"role"`
	Groups    []string    `json:"groups"`
	Teams     []string    `json:"teams"`
	Owner     string      `json:"owner"`
	OIDC      bool        `json:"oidc"` // the identity provider sets the role and groups
	Revoked   bool        `json:"revoked"`
	CreatedAt time.Time   `json:"created_at"`
	Tokens    []Token     `json:"tokens"`
	Sessions  int         `json:"sessions"`
	// TeamsMapped says that the identity provider's groups set the teams.
	TeamsMapped bool `json:"-"`
	// OwnerUnknown says that no person with access has the owner's name, so that not_owner bars nobody.
	OwnerUnknown bool `json:"owner_unknown"`
	// Version grows with each change of the name, to above that of every other name. See AsShown.
	Version int64 `json:"-"`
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
	people := map[string]bool{}
	for _, name := range activePeople(members) {
		people[strings.ToLower(name)] = true
	}
	names := make([]Name, len(members))
	for i, m := range members {
		names[i] = Name{
			Name: m.Name, Role: cmp.Or(s.currentRole(m), m.Role), Groups: m.Groups, Owner: m.Owner, OIDC: m.Identity != "", Revoked: m.Revoked(),
			CreatedAt: m.CreatedAt.UTC(), Tokens: append([]Token{}, tokens[m.Name]...), Sessions: sessions[m.Name],
			OwnerUnknown: m.Owner != "" && !people[strings.ToLower(m.Owner)], Version: m.Version, Teams: m.Teams, TeamsMapped: m.TeamsMapped,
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
		if who.Owner, err = c.ownerOf(ctx, who); err != nil {
			return err
		}
		return c.describe(ctx, m, who)
	})
}

// Revoke ends a name's tokens, links and web sessions, and bars its OIDC sign-in. Revoking twice changes nothing.
func (s *Service) Revoke(ctx context.Context, by action.Principal, name string) error {
	return s.manage(ctx, by, "revoke_name", func(c *change) error {
		m, err := c.known(ctx, name)
		if err != nil || !c.canRevoke(m) {
			return err
		}
		if err := c.revoke(ctx, m); err != nil {
			return err
		}
		return s.keepAnAdmin(ctx, c, m)
	})
}

// Restore lets a revoked name be given tokens and links, or sign in by OIDC, again. Nothing that the revoke ended comes back.
// An empty role keeps the one that it had. It keeps its teams: without them an auditor would see all, and an agent be seen by all.
func (s *Service) Restore(ctx context.Context, by action.Principal, name string, role action.Role) error {
	return s.manage(ctx, by, "restore_name", func(c *change) error {
		m, err := c.known(ctx, name)
		if err != nil {
			return err
		}
		who, err := checked(action.Principal{Name: name, Role: cmp.Or(role, m.Role)})
		who.Teams = m.Teams
		switch {
		case err != nil:
			return err
		case (m.Role == action.RoleAgent) != (who.Role == action.RoleAgent):
			return errOtherKind(m, who.Role)
		case m.Revoked():
			return c.admit(ctx, EventNameRestored, &store.Member{Principal: who})
		case m.Role != who.Role:
			return invalid("%s is not revoked, and has the role %s.", name, m.Role).Then("To change its role, revoke it first.")
		}
		return nil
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
		return nil, errRevoked(name)
	}
	return m, err
}

// admit saves a member who has access from now on, and records all that it was given.
func (c *change) admit(ctx context.Context, kind action.EventType, m *store.Member) error {
	c.recordChange(kind, m.Name, action.Data{"role": m.Role, "groups": sortedSet(m.Groups), "teams": sortedSet(m.Teams), "owner": m.Owner, "oidc": m.Identity != ""})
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

// canRevoke reports whether a revoke would change m, which may be nil. A later sign-in lifts the provider's revoke,
// so anyone else's takes its place.
func (c *change) canRevoke(m *store.Member) bool {
	return m != nil && (!m.Revoked() || m.RevokedBy == actorProvider && c.actor != actorProvider)
}

func (c *change) revoke(ctx context.Context, m *store.Member) error {
	m.RevokedBy = c.actor
	c.recordChange(EventNameRevoked, m.Name, action.Data{"role": m.Role})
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
