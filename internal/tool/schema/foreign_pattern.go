package schema

import (
	"regexp"
	"strings"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

var (
	// readOtherwise finds what Go compiles to another meaning than JavaScript's, Python's or Java's.
	readOtherwise = lazy.Regexp(`\[\^?\]|\[\[|&&|\{,|\\[<>]|^/.*/[a-z]*$`)
	// usesClasses finds what means ASCII alone in some languages, and all of Unicode in others.
	usesClasses = lazy.Regexp(`\\[wWdDsSbBpP]|\[:|\(\?[a-z]*i`)
)

// pattern is a target's regular expression, in a dialect that we do not know. It matches unless every dialect says no.
type pattern struct {
	source   string
	compiled *regexp.Regexp // nil if Go cannot read it, as with a look-ahead
	classes  bool
}

func readPattern(source string) *pattern {
	p := &pattern{source: source, classes: usesClasses().MatchString(source)}
	if !readOtherwise().MatchString(source) {
		p.compiled, _ = regexp.Compile(source)
	}
	return p
}

// exact reports whether a match, too, is one in every dialect.
func (p *pattern) exact() bool { return p.compiled != nil && !p.classes }

func (p *pattern) String() string { return p.source }

func (p *pattern) MatchString(text string) bool {
	disputed := func(r rune) bool { return r > '~' || r < ' ' && r != '\t' && r != '\n' && r != '\r' }
	return p.compiled == nil || p.classes && strings.ContainsFunc(text, disputed) || p.compiled.MatchString(text)
}
