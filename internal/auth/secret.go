package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/yesonce/yesonce/internal/store"
)

// secret is the text of a token, a link's code or a session's cookie. It is random and long, so a fast hash keeps it.
type secret string

// The prefixes let secret scanners, and people, tell the kinds apart.
var secretPrefixes = map[store.CredentialKind]string{
	store.KindToken:   "yot_",
	store.KindLink:    "yol_",
	store.KindSession: "yos_",
}

func newSecret(kind store.CredentialKind) secret {
	var random [24]byte
	_, _ = rand.Read(random[:])
	return secret(secretPrefixes[kind] + hex.EncodeToString(random[:]))
}

func (s secret) hash() []byte {
	sum := sha256.Sum256([]byte(s))
	return sum[:]
}

// id names the credential in lists and events: the start of its hash, which its holder can work out too.
func (s secret) id() string { return hex.EncodeToString(s.hash()[:8]) }

// issue stores a new credential and returns its secret, which exists nowhere else.
func (c *change) issue(ctx context.Context, credential store.Credential, lifetime time.Duration) (secret, error) {
	s := newSecret(credential.Kind)
	credential.Hash, credential.ID, credential.CreatedBy = s.hash(), s.id(), c.actor
	return s, c.AddCredential(ctx, credential, lifetime)
}
