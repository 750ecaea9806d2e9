package store

import (
	"context"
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
	maxWordBytes   = 128
	// maxListedActions is how many actions' decisions a term may be in, for them to be looked up by their ids.
	// Past it they are common enough that going through the actions in order soon fills a page.
	maxListedActions = 5000
	// noBound sorts after every id.
	noBound = "~"
)

func head[T ~string | ~[]byte](text T) T { return text[:min(len(text), searchedBytes)] }

func searchText(parts ...string) string {
	for i, part := range parts {
		parts[i] = head(part)
	}
	return strings.ToLower(plainText(strings.Join(parts, "\n")))
}

// separatesWords is true of ASCII white space and punctuation.
func separatesWords(r rune) bool {
	return r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// wordsOf lists each word once, and keeps each word short enough for an index.
func wordsOf(text string) string {
	words := strings.FieldsFunc(text, separatesWords)
	for i, word := range words {
		if len(word) > maxWordBytes {
			words[i] = strings.ToValidUTF8(word[:maxWordBytes], "")
		}
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}

// searchPart is what one statement looks for. Its zero value finds every action.
type searchPart struct {
	after, upTo string // bounds on the id
	ids         []string
	patterns    []string     // each must be in the revision
	words       string       // and these as whole words, which an index finds
	terms       []searchTerm // each must be in the revision or in the decisions
}

// search chooses the actions that meet f, with its person and each word of its query.
//
// No index serves "in the revision or in the decisions". So it first finds out in which decisions each term is.
// Where those are few, it looks at their actions by id. Everywhere else the term must be in the revision.
func (s *Store) search(ctx context.Context, f action.Filter) ([]choice, error) {
	terms, err := s.searchTerms(ctx, f)
	if err != nil {
		return nil, err
	}
	if len(terms) == 0 || onlyOpen(f) {
		return s.choose(ctx, f, searchPart{terms: terms})
	}
	horizon, err := one(ctx, s, pgx.RowTo[string], "find_horizon", args{"scanned": scannedActions})
	if err != nil {
		return nil, err
	}
	listed, err := s.findDecided(ctx, f, terms, horizon)
	if err != nil {
		return nil, err
	}
	var chosen []choice
	for _, part := range searchParts(terms, horizon, f.OldestFirst) {
		more, err := s.choose(ctx, f, part)
		if err != nil {
			return nil, err
		}
		if chosen = append(chosen, more...); len(chosen) > f.Limit {
			break
		}
	}
	if len(listed) == 0 {
		return chosen, nil
	}
	more, err := s.choose(ctx, f, searchPart{ids: listed, terms: terms})
	return inOrder(append(chosen, more...), f.OldestFirst), err
}

// findDecided returns the ids of the actions whose decisions hold a term, and sets unlistedUpTo on each term that is in too many.
func (s *Store) findDecided(ctx context.Context, f action.Filter, terms []searchTerm, horizon string) (listed []string, err error) {
	after, before := idBounds(f)
	for i, t := range terms {
		var ids []string
		_, err := collectReplanned(ctx, s, scanInto(&ids, &terms[i].unlistedUpTo), "find_decided", args{
			"deciders": t.Deciders, "cancellations": t.Cancellations, "note_pattern": nullIfZero(t.NotePattern), "note_words": t.noteWords,
			"horizon": horizon, "after": after, "before": before, "max_listed": maxListedActions, "no_bound": noBound,
		})
		if err != nil {
			return nil, err
		}
		if listed = append(listed, ids...); t.ID != "" {
			listed = append(listed, t.ID)
		}
	}
	return listed, nil
}

// searchParts cuts the ids into ranges, at the horizon and where a term's unlisted decisions end.
func searchParts(terms []searchTerm, horizon string, oldestFirst bool) (parts []searchPart) {
	cuts := append(each(terms, func(t searchTerm) string { return t.unlistedUpTo }), "", horizon, noBound)
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	for i, upTo := range cuts[1:] {
		if part, possible := partBetween(cuts[i], upTo, terms, upTo <= horizon); possible {
			parts = append(parts, part)
		}
	}
	if !oldestFirst {
		slices.Reverse(parts)
	}
	return parts
}

func partBetween(after, upTo string, terms []searchTerm, wholeWords bool) (part searchPart, possible bool) {
	part = searchPart{after: after, upTo: upTo}
	var texts []string
	for _, t := range terms {
		switch {
		case upTo <= t.unlistedUpTo:
			part.terms = append(part.terms, t)
		case t.Pattern == "": // an id or a person, which no revision holds
			return part, false
		default:
			part.patterns, texts = append(part.patterns, t.Pattern), append(texts, t.text)
		}
	}
	if wholeWords {
		part.words = wordsOf(strings.Join(texts, " "))
	}
	return part, true
}

// inOrder returns each choice once, by id.
func inOrder(chosen []choice, oldestFirst bool) []choice {
	slices.SortFunc(chosen, func(a, b choice) int { return strings.Compare(a.ID, b.ID) })
	if chosen = slices.Compact(chosen); !oldestFirst {
		slices.Reverse(chosen)
	}
	return chosen
}

// withheldMark stands before the part of a searched text that no agent's search may match. The text and every query
// are in lower case, so neither can hold it. list_actions names it too.
const withheldMark = "WITHHELD"

// revisionSearchText is what a search looks through.
func revisionSearchText(c *change) string {
	r := &c.Revision
	effect, withheld := r.Effect.Sentence, ""
	if r.Preview.ForReviewers() {
		effect, withheld = "", "\n"+withheldMark+"\n"+searchText(effect)
	}
	return searchText(c.Key, c.Agent, c.Tool, r.ShownTarget(), r.Summary, effect, r.AgentSummary, c.Reason, string(head(r.ShownArgs()))) + withheld
}
