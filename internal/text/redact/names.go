package redact

import (
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

// certainty is how sure a name makes it that its value is a credential.
type certainty int

const (
	ordinary    certainty = iota
	ifRandom              // STRIPE_KEY, but also S3_KEY
	unlessAName           // "secret" may hold the name of one
	unlessShort           // "token" may be a currency or a count
	certain
)

// nameEndings are compared without case, - and _. The first that fits decides.
var nameEndings = []struct {
	certainty certainty
	endings   []string
}{
	{ordinary, strings.Fields(`pagetoken nexttoken continuationtoken paginationtoken cursortoken synctoken idempotencytoken
		requesttoken clienttoken fromtoken totoken selltoken buytoken inputtoken outputtoken stoptoken maxtoken pertoken`)},
	{certain, strings.Fields(`password passwd passphrase sshpass authorization apikey secretkey accesskey privatekey signingkey
		encryptionkey masterkey accountkey authkey subscriptionkey secretkeybase clientsecret appsecret apisecret webhooksecret
		signingsecret jwtsecret`)},
	{unlessShort, strings.Fields("token cookie")},
	{unlessAName, strings.Fields("secret credential credentials")},
}

// IsCredentialName reports whether a variable, flag, header or argument of this name usually holds a credential.
func IsCredentialName(name string) bool { return certaintyOf(name) > ifRandom }

func certaintyOf(name string) certainty {
	// Most words are told apart by their last letter, which keeps a long output quick.
	if len(name) < len("pwd") || strings.IndexByte("dehlnsty", name[len(name)-1]|0x20) < 0 {
		return ordinary
	}
	var buffer [24]byte
	folded := buffer[:0]
	for _, c := range []byte(name[max(0, len(name)-len(buffer)):]) {
		if isAlphanumeric(c) {
			folded = append(folded, c|0x20)
		}
	}
	for _, group := range nameEndings {
		for _, ending := range group.endings {
			if at := len(folded) - len(ending); at >= 0 && folded[at] == ending[0] && string(folded[at:]) == ending {
				if group.certainty == unlessAName && isUpperCase(name) {
					return unlessShort
				}
				return group.certainty
			}
		}
	}
	return certaintyOfLastWord(name)
}

// certaintyOfLastWord is for endings that are also the end of other words, as in "bypass".
func certaintyOfLastWord(name string) certainty {
	cut := strings.LastIndexAny(name, "-_.")
	last := name[cut+1:]
	switch {
	case name == "PWD", name == "PASS": // the directory, and a test's verdict
		return ordinary
	case strings.EqualFold(last, "pwd"), cut > 0 && last == "PASS":
		return certain
	case strings.EqualFold(last, "pass"), cut > 0 && (last == "AUTH" || last == "PAT"):
		return unlessShort
	case cut > 0 && last == "KEY" && !slices.Contains([]string{"IDEMPOTENCY", "PUBLIC", "CACHE"}, name[strings.LastIndexByte(name[:cut], '_')+1:cut]):
		return ifRandom
	}
	return ordinary
}

const shortestToken = 6

var (
	lowerCaseWords = lazy.Regexp(`^[a-z]+([-_/:][a-z]+\d{0,4}|[-_/:]\d{1,4})+$`)
	variableName   = lazy.Regexp(`^[A-Z]+(_[A-Z]+)+$`)
	settings       = []string{"true", "false", "yes", "no", "on", "off", "null", "nil", "none", "undefined"}
)

// holds reports whether a value under a name of this certainty is a credential, and safe to mask.
func (c certainty) holds(value string) bool {
	switch {
	case c == ordinary, c == ifRandom && !looksRandom(value):
		return false
	case c < certain && (len(value) < shortestToken || strings.HasPrefix(value, "0x")), c == unlessAName && lowerCaseWords().MatchString(value):
		return false
	case isSetting(value), variableName().MatchString(value):
		return false
	}
	return opaque(value)
}

func isSetting(value string) bool {
	return slices.ContainsFunc(settings, func(word string) bool { return strings.EqualFold(word, value) })
}

func isUpperCase(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return 'a' <= r && r <= 'z' })
}
