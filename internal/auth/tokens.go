package auth

import (
	"cmp"
	"context"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/text/lazy"
)

// CreateToken returns a new token for who, and makes the name if it is new. A revoked name must be restored first.
// For a name in use, groups, teams or an owner that are given replace the earlier ones, and those left out stay.
func (s *Service) CreateToken(ctx context.Context, by, who action.Principal) (string, error) {
	var token secret
	err := s.manage(ctx, by, "create_token", func(c *change) error {
		who, err := checked(who)
		if err != nil {
			return err
		}
		if who.Owner, err = c.ownerOf(ctx, who); err != nil {
			return err
		}
		if err := c.createOrUpdateName(ctx, who); err != nil {
			return err
		}
		token, err = c.issue(ctx, store.Credential{Kind: store.KindToken, Name: who.Name}, 0)
		c.recordChange(EventTokenCreated, who.Name, action.Data{"role": who.Role, "token_id": token.id()})
		return err
	})
	if err != nil {
		return "", err
	}
	return string(token), nil
}

func (c *change) createOrUpdateName(ctx context.Context, who action.Principal) error {
	m, err := c.MemberLike(ctx, who.Name)
	switch {
	case err != nil:
		return err
	case m == nil:
		return c.admit(ctx, EventNameCreated, &store.Member{Principal: who})
	case m.Name != who.Name:
		return invalid("%s differs only in letter case from the name %s.", who.Name, m.Name).Then("Use " + m.Name + ", or another name.")
	case (m.Role == action.RoleAgent) != (who.Role == action.RoleAgent):
		return errOtherKind(m, who.Role)
	case m.Revoked():
		return errRevoked(m.Name)
	case m.Role != who.Role:
		return invalid("%s has the role %s, and a name has one role.", m.Name, m.Role).
			Then("To make it " + string(who.Role) + ", revoke the name, and restore it with that role. That ends the tokens it has now.")
	}
	if len(who.Groups) == 0 {
		who.Groups = m.Groups
	}
	who.Owner = cmp.Or(who.Owner, m.Owner)
	if len(who.Teams) > 0 {
		if err := c.setTeams(ctx, m, who.Teams); err != nil {
			return err
		}
	}
	return c.describe(ctx, m, who)
}

var tokenIDPattern = lazy.Regexp(`^[0-9a-f]{16}$`)

// RevokeToken ends one of a name's tokens, and the web sessions that were opened with it.
func (s *Service) RevokeToken(ctx context.Context, by action.Principal, name, id string) error {
	return s.manage(ctx, by, "revoke_token", func(c *change) error {
		m, err := c.known(ctx, name)
		if err != nil {
			return err
		}
		// The id is not quoted back: it may be a token, pasted by mistake.
		missing := action.Errorf(action.CodeNotFound, "%s has no token with that id.", name).Then("See the ids with: yesonce token list")
		if !tokenIDPattern().MatchString(id) {
			return missing
		}
		holder, err := c.EndCredential(ctx, store.KindToken, id)
		if err != nil || holder != name {
			return cmp.Or[error](err, missing)
		}
		c.recordChange(EventTokenRevoked, name, action.Data{"token_id": id})
		return s.keepAnAdmin(ctx, c, m)
	})
}
