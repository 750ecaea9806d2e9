package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

const (
	// searchedBytes is how much of the reason, and of the arguments, a search looks through.
	searchedBytes = 2 << 10
	// scannedActions is how many of the newest actions a search reads one by one, and so finds any part of a word in.
	// Older ones are found by whole words, through an index, which keeps a search quick at any size of history.
	scannedActions = 20_000
	longestWord    = 128
)

func head[T ~string | ~[]byte](text T) T { return text[:min(len(text), searchedBytes)] }

func searchText(parts ...string) string {
	for i, part := range parts {
		parts[i] = head(part)
	}
	return strings.ToLower(plainText(strings.Join(parts, "\n")))
}

// wordsOf splits at white space and ASCII punctuation, and keeps each word short enough for an index.
func wordsOf(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		if len(word) > longestWord {
			words[i] = strings.ToValidUTF8(word[:longestWord], "")
		}
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func (st *statement) addQuery(query string) {
	for word := range strings.FieldsSeq(searchText(query)) {
		if action.ValidID(word) {
			st.add(` AND a.id = ?`, word)
		} else {
			st.add(` AND r.search LIKE ?`, "%"+likeEscaper.Replace(word)+"%")
		}
	}
}

// search chooses among the newest actions first, and turns to the index only if they do not fill the page.
func (s *Store) search(ctx context.Context, f action.Filter) ([]choice, error) {
	horizon, err := one(ctx, s, pgx.RowTo[string], `SELECT id FROM actions ORDER BY id DESC OFFSET $1 LIMIT 1`, scannedActions)
	if errors.Is(err, ErrNotFound) {
		return s.choose(ctx, filtered(f), listOrder(f), f.Limit+1)
	} else if err != nil {
		return nil, err
	}
	newer, older := filtered(f), filtered(f)
	newer.add(` AND a.id > ? AND r.action_id > ?`, horizon, horizon)
	older.add(` AND a.id <= ? AND r.action_id <= ?`, horizon, horizon)
	if !slices.ContainsFunc(strings.Fields(f.Query), action.ValidID) {
		older.add(` AND string_to_array(r.words, ' ') @> string_to_array(?, ' ')`, wordsOf(searchText(f.Query)))
	}
	parts := []*statement{newer, older}
	if f.OldestFirst {
		slices.Reverse(parts)
	}
	chosen, err := s.choose(ctx, parts[0], listOrder(f), f.Limit+1)
	if err != nil || len(chosen) > f.Limit {
		return chosen, err
	}
	rest, err := s.choose(ctx, parts[1], listOrder(f), f.Limit+1-len(chosen))
	return append(chosen, rest...), err
}
