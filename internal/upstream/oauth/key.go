package oauth

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/yesonce/yesonce/internal/disk"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/text/bom"
)

const (
	// KeyVariable holds the key, for processes that share no data directory.
	KeyVariable  = "YESONCE_OAUTH_KEY"
	keyFile      = "oauth.key"
	minKeyLength = 32
)

// Key finds the key that encrypts tokens: in the variable if it is set, and else in the data directory.
// The file is read at each use, since another process may make it.
type Key struct{ variable, path string }

// NewKey reads the variable through getenv. It does not touch dir yet.
func NewKey(dir string, getenv func(string) string) (Key, error) {
	k := Key{variable: getenv(KeyVariable), path: filepath.Join(dir, keyFile)}
	if k.variable == "" {
		return k, nil
	}
	_, err := k.cipher()
	return k, err
}

func (k Key) source() string {
	if k.variable != "" {
		return KeyVariable
	}
	return k.path
}

// ensure makes the key if there is none.
func (k Key) ensure() (cipher.AEAD, error) {
	if aead, err := k.cipher(); !errors.Is(err, fs.ErrNotExist) {
		return aead, err
	}
	if err := disk.CreateKeyFile(k.path, rand.Text()+rand.Text()+"\n"); err != nil {
		return nil, fmt.Errorf("cannot keep a key in the data directory (%w); make it writable, or set %s", err, KeyVariable)
	}
	return k.cipher()
}

func (k Key) cipher() (_ cipher.AEAD, err error) {
	text := []byte(k.variable)
	if k.variable == "" {
		if text, err = os.ReadFile(k.path); err != nil {
			return nil, err
		}
	}
	trimmed := strings.TrimSpace(string(bom.Decode(text)))
	if len(trimmed) < minKeyLength {
		return nil, fmt.Errorf("%s must hold at least %d random characters; `openssl rand -base64 32` prints some", k.source(), minKeyLength)
	}
	key, err := hkdf.Key(sha256.New, []byte(trimmed), nil, "yesonce oauth tokens", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// seal binds a grant to its connection, so that a row which was copied to another server does not open.
func seal(aead cipher.AEAD, id string, g *grant) []byte {
	plain, _ := json.Marshal(g) // strings and times
	return aead.Seal(nil, nil, plain, []byte(id))
}

// stored is a connection's row, as far as this process can read it. The zero value stands for no row.
type stored struct {
	store.Connection
	grant *grant      // nil if there are no tokens, or they do not open
	aead  cipher.AEAD // that which opened them
	// unreadable says why they do not.
	unreadable string
}

func (k Key) read(record store.Connection) stored {
	s := stored{Connection: record}
	if record.Sealed == nil {
		return s
	}
	aead, err := k.cipher()
	if errors.Is(err, fs.ErrNotExist) {
		s.unreadable = "there is no key in " + k.path
	} else if err != nil {
		s.unreadable = err.Error()
	} else if plain, err := aead.Open(nil, nil, record.Sealed, []byte(record.ID)); err != nil {
		s.unreadable = k.source() + " holds another key"
	} else if err := json.Unmarshal(plain, &s.grant); err != nil {
		s.grant, s.unreadable = nil, "they are in an unknown form"
	}
	s.aead = aead
	return s
}

// problem says, for an admin, why there are no tokens. It is empty if there are, or the server has never asked for any.
func (s stored) problem() string {
	switch {
	case s.ID == "" || s.grant != nil:
		return ""
	case s.unreadable != "":
		return fmt.Sprintf("Its tokens cannot be decrypted here: %s. Give every process the same %s, or press Connect if the key is lost.", s.unreadable, KeyVariable)
	case s.Lapse != "":
		return fmt.Sprintf("Its connection has lapsed: %s. Its writes wait until someone presses Connect on the admin page.", s.Lapse)
	}
	return "It asks for a sign-in. Its tools cannot be used until someone presses Connect on the admin page."
}
