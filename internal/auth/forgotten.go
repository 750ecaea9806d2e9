package auth

import (
	"context"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

// RevokeAgain repeats a revoke of a name that the database has forgotten. by is who made it.
func (s *Service) RevokeAgain(ctx context.Context, name, by string) error {
	if by != actorProvider { // whose revoke a later sign-in may lift
		by = action.ActorGate
	}
	return s.change(ctx, by, func(c *change) error {
		m, err := c.MemberLike(ctx, name)
		if err != nil || !c.canRevoke(m) {
			return err
		}
		return c.revoke(ctx, m)
	})
}

// RevokeTokenAgain ends a token whose revoke the database has forgotten, if it has that token.
func (s *Service) RevokeTokenAgain(ctx context.Context, id string) error {
	return s.change(ctx, action.ActorGate, func(c *change) error {
		holder, err := c.EndCredential(ctx, store.KindToken, id)
		if holder != "" {
			c.recordChange(EventTokenRevoked, holder, action.Data{"token_id": id})
		}
		return err
	})
}
