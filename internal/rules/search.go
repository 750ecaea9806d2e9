package rules

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
)

// Limits on a listing.
const (
	DefaultLimit  = 50
	MaxLimit      = 1000
	maxQueryBytes = 4 << 10
	maxQueryWords = 64
	// shortestPrefix is how much of a word must be typed before its start is enough.
	shortestPrefix = 3
)

// Query chooses rules. Its zero value chooses the first DefaultLimit, by title.
type Query struct {
	Text    string // a rule must hold at least one of these words
	Tag     string
	Project string // this project's rules, and those that hold everywhere
	Limit   int
	Cursor  string
}

// Match is a rule and how well it fits, from 0 to 1.
type Match struct {
	*Rule
	Score float64
}

// Listing is one page of matches, best first.
type Listing struct {
	Matches   []Match
	Total     int
	Truncated bool
	Cursor    string // continues after the last match, when Truncated
	Problems  []Problem
}

// List returns the rules that q chooses. The error is an *action.Error.
func (l *Library) List(q Query) (Listing, error) {
	offset, err := strconv.Atoi(cmp.Or(q.Cursor, "0"))
	switch {
	case err != nil || offset < 0:
		return Listing{}, badQuery("cursor is not one that a listing returned.")
	case q.Limit < 0 || q.Limit > MaxLimit:
		return Listing{}, badQuery("limit is %d; it must be from 1 to %d.", q.Limit, MaxLimit)
	case len(q.Text) > maxQueryBytes:
		return Listing{}, badQuery("q has %d bytes, and the limit is %d.", len(q.Text), maxQueryBytes)
	}
	library := l.shelf.current()
	matches := rank(library.choose(q.Tag, q.Project), q.Text)
	start := min(offset, len(matches))
	end := min(start+cmp.Or(q.Limit, DefaultLimit), len(matches))
	listing := Listing{Matches: matches[start:end], Total: len(matches), Truncated: end < len(matches), Problems: l.problemsWith(library)}
	if listing.Truncated {
		listing.Cursor = strconv.Itoa(end)
	}
	return listing, nil
}

func badQuery(format string, args ...any) error {
	return action.Errorf(action.CodeInvalidRequest, format, args...).Then("Correct the request and send it again.")
}

// choose puts a project's own rules before those that hold everywhere.
func (c *contents) choose(tag, projectName string) []*Rule {
	in := projectNamed(projectName)
	var own, general []*Rule
	for _, r := range c.rules {
		switch {
		case tag != "" && !r.hasTag(tag) || !r.holdsIn(in):
		case in.name != "" && r.Project != "":
			own = append(own, r)
		default:
			general = append(general, r)
		}
	}
	return append(own, general...)
}

// rank scores each word by how rare it is and where it stands, as BM25F does. With no text, every rule fits fully.
func rank(rules []*Rule, text string) []Match {
	matches := make([]Match, len(rules))
	for i, r := range rules {
		matches[i].Rule = r
	}
	if strings.TrimSpace(text) == "" {
		for i := range matches {
			matches[i].Score = 1
		}
		return matches
	}
	var best float64
	weights := make([]float32, len(rules))
	for _, word := range queryWords(text) {
		holders := weigh(rules, word, false, weights)
		if holders == 0 && len(word) >= shortestPrefix {
			holders = weigh(rules, word, true, weights)
		}
		rarity := math.Log(2 + float64(len(rules))/float64(max(holders, 1)))
		best += rarity * saturate(titleWeight+triggerWeight+tagWeight+bodyWeight)
		for i, weight := range weights {
			matches[i].Score += rarity * saturate(weight)
		}
	}
	matches = slices.DeleteFunc(matches, func(m Match) bool { return m.Score == 0 })
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	for i := range matches {
		matches[i].Score = math.Ceil(matches[i].Score/best*1000-1e-6) / 1000
	}
	return matches
}

// saturate makes two of the words count for more than one of them in two places.
func saturate(weight float32) float64 { return float64(weight / (weight + 2)) }

// weigh fills in what word counts for in each rule, and returns how many hold it.
func weigh(rules []*Rule, word string, prefix bool, weights []float32) (holders int) {
	for i, r := range rules {
		if weights[i] = r.terms.weight(word, prefix); weights[i] > 0 {
			holders++
		}
	}
	return holders
}

// queryWords leaves out filler words, unless there are no others.
func queryWords(text string) []string {
	all := distinct(slices.Collect(words(text, false)))
	if telling := slices.DeleteFunc(slices.Clone(all), isFiller); len(telling) > 0 {
		all = telling
	}
	return all[:min(len(all), maxQueryWords)]
}
