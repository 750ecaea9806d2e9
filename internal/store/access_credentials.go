package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// CredentialKind says what a secret is good for. One kind never passes for another.
type CredentialKind string

// The kinds.
const (
	KindToken   CredentialKind = "token"
	KindLink    CredentialKind = "link"
	KindSession CredentialKind = "session"
)

// Credential is a token, a one-time link or a web session, known only by the hash of its secret.
type Credential struct {
	Hash      []byte
	ID        string
	Kind      CredentialKind
	Name      string
	Parent    string // for a session: the token whose end is its end too
	CreatedBy string
	CreatedAt time.Time
}

const holderQuery = `SELECT ` + memberColumns + ` FROM credentials c JOIN members m USING (name)
	WHERE c.hash = $1 AND c.kind = $2 AND (c.expires_at IS NULL OR c.expires_at > now()) AND m.revoked_by = ''`

// Holder returns the member whose live credential this is, or nil.
func (s *Store) Holder(ctx context.Context, kind CredentialKind, hash []byte) (*Member, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	return scanMember(s.pool.QueryRow(ctx, holderQuery, hash, kind))
}

// Holder returns the member whose live credential this is, or nil.
func (t AccessTx) Holder(ctx context.Context, kind CredentialKind, hash []byte) (*Member, error) {
	return scanMember(t.tx.QueryRow(ctx, holderQuery, hash, kind))
}

// Credentials returns every live credential, oldest first, without its hash.
func (s *Store) Credentials(ctx context.Context) ([]Credential, error) {
	scan := func(row pgx.CollectableRow) (c Credential, err error) {
		err = row.Scan(&c.ID, &c.Kind, &c.Name, &c.CreatedBy, &c.CreatedAt)
		return c, err
	}
	return collect(ctx, s, scan, `SELECT id, kind, name, created_by, created_at FROM credentials
		WHERE expires_at IS NULL OR expires_at > now() ORDER BY created_at, id`)
}

// AddCredential stores a credential, and clears away expired ones. A token has no lifetime.
func (t AccessTx) AddCredential(ctx context.Context, c Credential, lifetime time.Duration) error {
	_, err := t.tx.Exec(ctx, `
		WITH cleared AS (DELETE FROM credentials WHERE expires_at <= now())
		INSERT INTO credentials (hash, id, kind, name, parent, created_by, expires_at)
		VALUES ($1, $2, $3, $4, nullif($5, ''), $6, now() + nullif($7::float8, 0) * interval '1 second')`,
		c.Hash, c.ID, c.Kind, c.Name, c.Parent, c.CreatedBy, lifetime.Seconds())
	return err
}

// EndCredential deletes a credential and the sessions opened with it. It returns whose it was, or "" if there is none.
func (t AccessTx) EndCredential(ctx context.Context, kind CredentialKind, id string) (name string, err error) {
	err = t.tx.QueryRow(ctx, `DELETE FROM credentials WHERE id = $1 AND kind = $2 RETURNING name`, id, kind).Scan(&name)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", nil
	}
	return name, err
}

// EndCredentialsOf deletes every token, link and session of a name.
func (t AccessTx) EndCredentialsOf(ctx context.Context, name string) error {
	_, err := t.tx.Exec(ctx, `DELETE FROM credentials WHERE name = $1`, name)
	return err
}
