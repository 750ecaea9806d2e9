package redact

import (
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

// Credentials masks the literal values in text that are plainly credentials, by the name before them or by their format.
// Each is masked only where it stands, so nothing else can be hidden by being equal to one. Time is linear.
func Credentials(text string) string { return cover(text, spansOf(credentialsIn(text))) }

// CredentialValues returns what Credentials would mask.
func CredentialValues(text string) []string { return valuesOf(credentialsIn(text)) }

func credentialsIn(text string) []finding {
	var f finder
	f.scan(text)
	return f.credentials()
}

// Variable returns a variable's value as it may be shown. Nobody wrote it for a reviewer, so more is masked than in text:
// under a credential's name, anything but a host, a path or a setting such as "true". Of a URL, only the password is.
func Variable(name, value string) string {
	c := certaintyOf(name)
	oneWord := !strings.ContainsFunc(value, endsAWord)
	if c.holds(value) || c > ifRandom && !isSetting(value) && !(oneWord && isPlace(value)) {
		return Mask
	}
	if at := passwordInURL().FindStringSubmatchIndex(value); at != nil && strings.Contains(value[:at[2]], "://") && !hidesAHost().MatchString(value[at[2]:at[3]]) {
		value = value[:at[2]] + Mask + value[at[3]:]
	}
	return Credentials(value)
}

// hidesAHost matches what only seems to be a URL's password: a port and a path, or a host before another @.
var hidesAHost = lazy.Regexp(`^\d*[/?#]|@.*[./,?#]`)

// Distinctive reports whether a credential is too random to be a word that a reviewer must see.
func Distinctive(value string) bool { return looksRandom(value) || tokenAt(value) > 0 }

// InIdentifier reports whether a key or another identifier holds a credential.
// There a colon only parts words, as in reset-password:user42.
func InIdentifier(text string) bool {
	return slices.ContainsFunc(credentialsIn(text), func(found finding) bool {
		return !strings.HasSuffix(text[:found.start], ":") || found.name == "" || tokenAt(found.value()) > 0
	})
}

// finding is a credential in one of the texts that a finder has read.
type finding struct {
	source
	span
	name string // of the variable that it may be assigned to
}

func (f finding) value() string { return f.text[f.start:f.end] }

func valuesOf(findings []finding) (values []string) {
	for _, found := range findings {
		values = append(values, found.value())
	}
	return values
}

func spansOf(findings []finding) (spans []span) {
	for _, found := range findings {
		spans = append(spans, found.span)
	}
	return spans
}

// source is a text, and its place if it is a value in a JSON document.
type source struct {
	text  string
	token span
}

// finder reads texts that belong together, such as the arguments of one call.
type finder struct {
	source
	found []finding
	// exposed holds the variables that are used where a command, a host or a path may stand.
	exposed map[string]bool
	command command
	// harmless is the offset of a value that is in a credential's place, and may be a reference to one.
	harmless int
	// refusedUntil and refusals keep a long run of names from being read again for each of them.
	refusedUntil, refusals int
}

func (f *finder) add(start, end int, name string) int {
	f.found = append(f.found, finding{f.source, span{start, end}, name})
	return end
}

// credentials leaves out what the text goes on to use as something else, as in TOKEN=reboot; $TOKEN.
func (f *finder) credentials() []finding {
	return slices.DeleteFunc(f.found, func(found finding) bool { return f.exposed[found.name] && !Distinctive(found.value()) })
}

func (f *finder) scan(text string) {
	f.text, f.harmless, f.refusedUntil = text, -1, 0
	for at := 0; at < len(text); {
		switch c := text[at]; {
		case isWordByte(c):
			at = f.word(at, skip(text, at, isWordByte))
		case c == '\\' && at+1 < len(text) && strings.IndexByte("nrt\n", text[at+1]) >= 0:
			at += 2
		case c == ';', c == '&', c == '|', c == '\n':
			f.command = command{}
			at++
		default:
			at++
		}
	}
}

// word looks at one word and what it introduces, and returns where to go on.
func (f *finder) word(start, end int) int {
	word, rest := f.text[start:end], f.text[end:]
	if f.noteReference(start, end) {
		if strings.HasPrefix(rest, ":-") || strings.HasPrefix(rest, ":=") { // ${PASSWORD:-default}
			return max(end, f.value(end+len(":-"), label{certainty: certaintyOf(word), name: word}))
		}
		return end
	}
	if next := f.knownFormat(start, end); next > 0 {
		return next
	}
	if strings.HasPrefix(rest, "://") {
		return f.urlPassword(end + len("://"))
	}
	if f.command.note(word, f.text[:start]); f.command.attachedPassword && len(word) > len("-p") && strings.HasPrefix(word, "-p") {
		return max(end, f.value(start+len("-p"), label{certainty: certain}))
	}
	if l, at := f.labelOf(start, end); l.certainty != ordinary {
		return max(end, f.value(at, l))
	}
	return end
}

var followingLabel = lazy.Regexp(`^\.[A-Za-z]`)

func (f *finder) knownFormat(start, end int) int {
	text := f.text[start:]
	switch word := f.text[start:end]; {
	case word == "-----BEGIN":
		if first := keyStart().FindString(text); first != "" {
			return f.privateKey(start + len(first))
		}
	case word == "hooks", word == "discord":
		if at := webhookPath().FindStringSubmatchIndex(text); at != nil {
			return f.add(start+at[2], start+at[3], "")
		}
	case strings.HasPrefix(word, "eyJ"):
		if size := len(webToken().FindString(text)); size > 0 {
			return f.token(start, start+size)
		}
	}
	const shortestWithoutADot = 16
	if end-start < shortestWithoutADot && !strings.HasPrefix(f.text[end:], ".") {
		return 0
	}
	for at := start; at < end; at = skip(f.text, at, isAlphanumeric) + 1 {
		if size := tokenAt(f.text[at:]); size > 0 {
			return f.token(at, at+size)
		}
	}
	return 0
}

// token masks a value of a known format, unless it is a host's name or a part of one.
func (f *finder) token(start, end int) int {
	before, after := f.text[:start], f.text[end:]
	isUser := strings.HasPrefix(after, "@") || strings.HasPrefix(after, ":")
	if strings.HasSuffix(before, "@") || strings.HasSuffix(before, "://") && !isUser || followingLabel().MatchString(after) || isPlace(f.text[start:end]) {
		return end
	}
	return f.add(start, end, "")
}

// urlPassword masks the password of the URL whose authority starts here.
func (f *finder) urlPassword(start int) int {
	authority := f.text[start:skip(f.text, start, func(c byte) bool { return c > ' ' && strings.IndexByte("/?#\"'`\\", c) < 0 })]
	at := strings.LastIndexByte(authority, '@')
	colon := strings.IndexByte(authority[:max(at, 0)], ':')
	if colon < 0 {
		return start
	}
	if user := tokenAt(authority[:colon]); user > 0 {
		f.add(start, start+user, "")
	}
	if f.harmless = start + colon + 1; !opaque(authority[colon+1 : at]) {
		return f.harmless
	}
	return f.add(f.harmless, start+at, "")
}

var printedOnward = lazy.Regexp("^[^;&\n]*[|>)`]")

// noteReference reports whether a word is a variable that is being read, and notes a use that is not as a credential.
func (f *finder) noteReference(start, end int) bool {
	before := f.text[:start]
	sign := len(before)
	for _, lead := range []string{"$", "${", "${!", "$env:", "printenv "} {
		if strings.HasSuffix(before, lead) {
			sign -= len(lead)
			break
		}
	}
	if sign == len(before) {
		return false
	}
	name, _, _ := strings.Cut(f.text[start:end], "-")
	if sign == f.harmless || certaintyOf(name) == ordinary || f.command.attachedPassword {
		return true
	}
	const lookahead = 200
	if rest := f.text[end:min(end+lookahead, len(f.text))]; f.command.prints && (!printedOnward().MatchString(rest) || strings.Contains(rest, "--password-stdin")) {
		return true
	}
	if f.exposed == nil {
		f.exposed = map[string]bool{}
	}
	f.exposed[name] = true
	return true
}
