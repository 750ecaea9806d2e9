package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// Member is a name that has, or once had, access.
type Member struct {
	action.Principal
	Identity    string // the person's account at an identity provider, if any
	TeamsMapped bool   // the provider's groups decide the teams
	CreatedAt   time.Time
	RevokedBy   string // empty while the name has access
	Version     int64  // the highest of all names when this one last changed
	// Unconfirmed is, for the holder of a token or of a session opened with one, the time since that token was made or confirmed.
	Unconfirmed time.Duration
}

// Revoked reports whether the name has lost its access.
func (m *Member) Revoked() bool { return m.RevokedBy != "" }

// AccessTx is one change of access. It sees every earlier change, and no other runs beside it.
type AccessTx struct{ tx pgx.Tx }

// ChangeAccess commits a change of access together with its events.
// Such changes are rare, so they take turns: a sign-in cannot slip past a revoke, nor two admins revoke each other.
func (s *Store) ChangeAccess(ctx context.Context, change func(AccessTx) ([]action.Event, error)) error {
	var events []action.Event
	var began time.Time // after the revoked_at of every earlier change, and not after this one's
	err := s.withEvents(ctx, func(tx pgx.Tx) (_ []action.Event, err error) {
		if began, err = oneOn(ctx, tx, pgx.RowTo[time.Time], "lock_access", args{}); err == nil {
			events, err = change(AccessTx{tx})
		}
		return events, err
	})
	if err == nil {
		s.history.journal(revokeEntries(events, began))
	}
	return err
}

func scanMember(row pgx.CollectableRow) (*Member, error) {
	var m Member
	err := row.Scan(m.targets()...)
	return &m, err
}

func (m *Member) targets() []any {
	return []any{&m.Name, &m.Role, &m.Groups, &m.Teams, &m.TeamsMapped, &m.MayHaveGrants, &m.Owner, &m.Identity, &m.CreatedAt, &m.RevokedBy, &m.Version}
}

// zeroIfNotFound is for a lookup whose caller takes the zero value for no row.
func zeroIfNotFound[T any](found T, err error) (T, error) {
	if errors.Is(err, ErrNotFound) {
		return found, nil
	}
	return found, err
}

// Member returns the member with exactly this name, or nil.
func (s *Store) Member(ctx context.Context, name string) (*Member, error) {
	return zeroIfNotFound(one(ctx, s, scanMember, "find_member", args{"name": name, "folded": nil, "identity": nil}))
}

// People returns every name that is or was a person's, by name.
func (s *Store) People(ctx context.Context) ([]action.Principal, error) {
	return collect(ctx, s, pgx.RowToStructByNameLax[action.Principal], "list_people", args{})
}

// IsAgent reports whether an agent has, or had, this name.
func (s *Store) IsAgent(ctx context.Context, name string) (bool, error) {
	return one(ctx, s, pgx.RowTo[bool], "is_agent", args{"name": plainText(name)})
}

// Members returns every member, by name.
func (s *Store) Members(ctx context.Context) ([]*Member, error) {
	return collect(ctx, s, scanMember, "list_members", args{})
}

// Members returns every member, by name.
func (t AccessTx) Members(ctx context.Context) ([]*Member, error) {
	return collectOn(ctx, t.tx, scanMember, "list_members", args{})
}

// MemberLike returns the member with this name in any letter case, or nil.
func (t AccessTx) MemberLike(ctx context.Context, name string) (*Member, error) {
	return zeroIfNotFound(oneOn(ctx, t.tx, scanMember, "find_member", args{"name": nil, "folded": strings.ToLower(name), "identity": nil}))
}

// MemberByIdentity returns the member who signs in with this account, or nil.
func (t AccessTx) MemberByIdentity(ctx context.Context, identity string) (*Member, error) {
	return zeroIfNotFound(oneOn(ctx, t.tx, scanMember, "find_member", args{"name": nil, "folded": nil, "identity": identity}))
}

// SaveMember adds a member, or replaces what is known of one.
func (t AccessTx) SaveMember(ctx context.Context, m *Member) error {
	return execOn(ctx, t.tx, "save_member", args{
		"name": m.Name, "folded": strings.ToLower(m.Name), "role": m.Role, "groups": m.Groups, "teams": m.Teams, "teams_mapped": m.TeamsMapped,
		"owner": m.Owner, "identity": m.Identity, "revoked_by": m.RevokedBy,
	})
}

// AdvanceVersion gives a member a version above every other, and returns the one that it had.
func (t AccessTx) AdvanceVersion(ctx context.Context, name string) (before int64, err error) {
	return oneOn(ctx, t.tx, pgx.RowTo[int64], "advance_member_version", args{"name": name})
}

// AnyAdminCanSignIn reports whether some admin holds a token or, if OIDC is on, has an account at the provider.
func (t AccessTx) AnyAdminCanSignIn(ctx context.Context, oidcOn bool) (found bool, err error) {
	return oneOn(ctx, t.tx, pgx.RowTo[bool], "any_admin_can_sign_in", args{"oidc_on": oidcOn})
}
