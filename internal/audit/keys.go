package audit

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/yesonce/yesonce/internal/disk"
	"github.com/yesonce/yesonce/internal/text/bom"
)

// Where private keys come from.
const (
	KeyVariable     = "YESONCE_AUDIT_KEY"
	NextKeyVariable = "YESONCE_AUDIT_NEXT_KEY"
	keyFile         = "audit.key"
)

// Key is a signing key.
type Key struct {
	Public string
	Source string // a variable's name, or a file's path
	signer note.Signer
}

// GenerateKey returns a new private key. With no name it makes one up, which then names the log.
func GenerateKey(name string) (string, error) {
	private, _, err := note.GenerateKey(rand.Reader, cmp.Or(name, "yesonce/"+strings.ToLower(rand.Text()[:12])))
	return private, err
}

func parseKey(private, source string) (*Key, error) {
	private = strings.TrimSpace(string(bom.Decode([]byte(private))))
	signer, err := note.NewSigner(private)
	if err != nil {
		return nil, fmt.Errorf("%s does not hold a private key, which starts with PRIVATE+KEY+; `yesonce audit key --generate` makes one", source)
	}
	// The note package has checked this form, but does not give out the public half.
	seed, _ := base64.StdEncoding.DecodeString(strings.SplitN(private, "+", 5)[4])
	public, err := note.NewEd25519VerifierKey(signer.Name(), ed25519.NewKeyFromSeed(seed[1:]).Public().(ed25519.PublicKey))
	return &Key{Public: public, Source: source, signer: signer}, err
}

// Keyring finds private keys: in the variables if one is set, and else in the data directory.
type Keyring struct {
	dir           string
	current, next *Key
}

// NewKeyring reads the variables through getenv. It does not touch dir yet.
func NewKeyring(dir string, getenv func(string) string) (Keyring, error) {
	k := Keyring{dir: dir}
	var currentErr, nextErr error
	if private := getenv(KeyVariable); private != "" {
		k.current, currentErr = parseKey(private, KeyVariable)
	}
	if private := getenv(NextKeyVariable); private != "" {
		k.next, nextErr = parseKey(private, NextKeyVariable)
	}
	return k, errors.Join(currentErr, nextErr)
}

// Current returns the key in force, or nil if there is none yet.
func (k Keyring) Current() (*Key, error) {
	if k.current != nil {
		return k.current, nil
	}
	return readKey(filepath.Join(k.dir, keyFile))
}

// Ensure returns the key in force, and makes it if there is none. Processes that race all get the same one.
func (k Keyring) Ensure() (*Key, error) {
	if key, err := k.Current(); key != nil || err != nil {
		return key, err
	}
	private, err := GenerateKey("")
	if err != nil {
		return nil, err
	}
	return k.create(filepath.Join(k.dir, keyFile), private)
}

// Find returns the private half of public, or ErrWrongKey.
func (k Keyring) Find(public string) (*Key, error) {
	// A rotation moves its key from the first place to the second, so look in that order.
	pending, _ := readKey(k.pendingPath(public))
	current, err := k.Current()
	for _, key := range []*Key{current, k.next, pending} {
		if key != nil && key.Public == public {
			return key, nil
		}
	}
	holds := "there is no key in " + k.dir
	if err != nil {
		holds = err.Error()
	} else if current != nil {
		holds = current.Source + " holds " + current.Public
	}
	return nil, fmt.Errorf("%w: the log is signed by %s, but %s; set %s to the right key, or share the data directory that has it "+
		"(if it is lost, run `yesonce audit rotate --lost`)", ErrWrongKey, public, holds, KeyVariable)
}

// successor returns the key to rotate to. A new one is on disk before the log names it, so a crash cannot lose it.
func (k Keyring) successor(name string) (*Key, error) {
	if k.next != nil {
		return k.next, nil
	}
	if k.current != nil {
		return nil, fmt.Errorf("the key comes from %s, so put the new one in %s; `yesonce audit key --generate` makes one", KeyVariable, NextKeyVariable)
	}
	private, err := GenerateKey(name)
	if err != nil {
		return nil, err
	}
	key, err := parseKey(private, "")
	if err != nil {
		return nil, err
	}
	return k.create(k.pendingPath(key.Public), private)
}

// promote puts a successor on disk in the place of the old key.
func (k Keyring) promote(key *Key) error {
	if key == k.next {
		return nil
	}
	return os.Rename(key.Source, filepath.Join(k.dir, keyFile))
}

func (k Keyring) pendingPath(public string) string {
	var id uint32
	if verifier, err := note.NewVerifier(public); err == nil {
		id = verifier.KeyHash()
	}
	return filepath.Join(k.dir, fmt.Sprintf("%s.%08x", keyFile, id))
}

func readKey(path string) (*Key, error) {
	private, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the audit key: %w", err)
	}
	return parseKey(string(private), path)
}

// create stores private at path unless a key is there, and returns the one that is there afterwards.
func (k Keyring) create(path, private string) (*Key, error) {
	if err := disk.CreateKeyFile(path, private+"\n"); err != nil {
		return nil, fmt.Errorf("cannot keep an audit key in the data directory (%w); make it writable, or set %s", err, KeyVariable)
	}
	key, err := readKey(path)
	if key == nil && err == nil {
		err = fmt.Errorf("cannot read the audit key: %s leads nowhere", path)
	}
	return key, err
}
