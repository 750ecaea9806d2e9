package sql

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

// statement is one SQL statement, read just far enough to tell what kind it is.
type statement struct {
	text string
	// tokens holds words in lower case, quoted names after a ", strings as ', and punctuation. Comments are gone.
	tokens []string
	// places holds where in the text each token starts and ends.
	places [][2]int32
}

var (
	dollarQuote     = lazy.Regexp(`^\$(?:[A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$`)
	errUnterminated = errors.New("has a quote or a comment that is never closed")
)

// readStatement follows Postgres's own scanner with standard_conforming_strings on, which each transaction sets.
func readStatement(text string) (*statement, error) {
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("holds a NUL character")
	}
	s := &statement{text: text}
	escapes := false // an E'…' string, and those that continue it on the next line, treat \' as a quote
	for rest := text; rest != ""; {
		start := len(text) - len(rest)
		if len(rest) > 1 && (rest[0] == 'e' || rest[0] == 'E') && rest[1] == '\'' {
			rest, escapes = rest[1:], true
		}
		token, size := nextToken(rest, escapes)
		if size < 0 {
			return nil, errUnterminated
		}
		if token != "" {
			s.tokens = append(s.tokens, token)
			s.places = append(s.places, [2]int32{int32(start), int32(len(text) - len(rest) + size)})
			escapes = escapes && token == "'"
		}
		rest = rest[size:]
	}
	for len(s.tokens) > 0 && s.tokens[len(s.tokens)-1] == ";" {
		s.tokens = s.tokens[:len(s.tokens)-1]
	}
	return s, s.checkSingle()
}

// nextToken returns "" for white space and comments, and a negative size for something that is never closed.
func nextToken(text string, escapes bool) (token string, size int) {
	switch first := text[0]; {
	case first == ' ' || first >= '\t' && first <= '\r':
		return "", 1
	case strings.HasPrefix(text, "--"):
		return "", runSize(text, func(c byte) bool { return c != '\n' && c != '\r' })
	case isLetter(first):
		size = runSize(text, func(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' })
		return strings.ToLower(text[:size]), size
	case first == '$' && dollarQuote().MatchString(text):
		tag := dollarQuote().FindString(text)
		if end := strings.Index(text[len(tag):], tag); end >= 0 {
			return "'", end + 2*len(tag)
		}
		return "", -1
	case first == '$' || isDigit(first):
		size = runSize(text, isDigit)
		return text[:size], size
	case strings.HasPrefix(text, "/*"):
		return "", commentSize(text)
	case first == '\'':
		return "'", quotedSize(text, escapes)
	case first == '"':
		size = quotedSize(text, false)
		return text[:max(size-1, 0)], size
	}
	return text[:1], 1
}

func isLetter(c byte) bool { return c|' ' >= 'a' && c|' ' <= 'z' || c == '_' || c >= utf8.RuneSelf }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// runSize counts the first byte, and those after it that continue the run.
func runSize(text string, continues func(byte) bool) int {
	size := 1
	for size < len(text) && continues(text[size]) {
		size++
	}
	return size
}

func quotedSize(text string, escapes bool) int {
	for i := 1; i < len(text); i++ {
		switch {
		case escapes && text[i] == '\\', text[i] == text[0] && i+1 < len(text) && text[i+1] == text[0]:
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return -1
}

func commentSize(text string) int {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

var transactionWords = []string{"abort", "begin", "commit", "end", "prepare", "release", "rollback", "savepoint", "start"}

func (s *statement) checkSingle() error {
	switch {
	case len(s.tokens) == 0:
		return errors.New("is empty")
	case slices.Contains(s.tokens, ";"):
		return errors.New("holds more than one statement")
	case s.startsWith(transactionWords...):
		return errors.New("controls the transaction, which the gate begins and commits itself")
	}
	return nil
}

func (s *statement) startsWith(words ...string) bool { return slices.Contains(words, s.tokens[0]) }

func (s *statement) token(i int) string { return s.whole().token(i) }

// writeAt reports whether a write starts at a token. FOR UPDATE, ON CONFLICT DO UPDATE and MERGE's branches are none.
func (s *statement) writeAt(i int) bool {
	before := s.token(i - 1)
	switch s.tokens[i] {
	case "insert", "merge":
		return s.token(i+1) == "into"
	case "delete":
		return s.token(i+1) == "from"
	case "update":
		isName := slices.Contains([]string{"as", "(", ")", ",", "=", ""}, s.token(i+1))
		isLock := before == "for" || before == "key" && s.token(i-3) == "for"
		return !isName && !isLock && before != "do" && before != "then" && before != "as"
	}
	return false
}

// soleWrite returns the verb of a statement that is one write with no other inside it, and otherwise "".
// Only then does the command's own row count cover all that it names.
func (s *statement) soleWrite() string {
	if !s.startsWith("with", "insert", "update", "delete", "merge") {
		return ""
	}
	verb, depth := "", 0
	for i, token := range s.tokens {
		switch {
		case token == "(":
			depth++
		case token == ")":
			depth--
		case depth == 0 && verb == "" && (token == "select" || token == "values" || token == "table"):
			return ""
		case s.writeAt(i):
			if verb != "" || depth != 0 {
				return ""
			}
			verb = token
		}
	}
	return verb
}

// params returns the highest $n.
func (s *statement) params() (highest int) {
	for _, token := range s.tokens {
		if digits, ok := strings.CutPrefix(token, "$"); ok {
			n, _ := strconv.Atoi(digits)
			highest = max(highest, n)
		}
	}
	return highest
}

// offLimits matches the names that reach the marker, the session's settings, or SQL outside this statement.
var offLimits = lazy.Regexp(`^"?(?:` + markerTable + `|set_config|pg_settings|dblink\w*|query_to_xml\w*|ts_stat|ts_rewrite)$`)

// checkAgentWritten holds a statement that came from an argument to what a person can judge by reading it.
func (s *statement) checkAgentWritten(readOnly bool) error {
	isRead := readOnly && s.startsWith("select", "with", "values", "table")
	if verb := s.soleWrite(); !isRead && (verb == "" || verb == "merge") {
		return errors.New("must be a single INSERT, UPDATE or DELETE, with no other write inside it")
	}
	for i, token := range s.tokens {
		if len(token) > 1 && offLimits().MatchString(token) {
			return fmt.Errorf("names %s, which a submitted statement may not use", strings.TrimPrefix(token, `"`))
		}
		if token[0] == '"' && s.token(i-1) == "&" && s.token(i-2) == "u" {
			return errors.New(`spells a name with U&"…" escapes: write the name itself`)
		}
	}
	return nil
}
