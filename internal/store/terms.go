package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
)

// A term is the hash of one fact about a revision, such as "its argument path is /etc/hosts".
// Terms are stored, so the way they are made must not change.
func term(of int64, text []byte) int64 {
	var buffer [128]byte
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(buffer[:0], uint64(of)), text...))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// The kinds of term.
const (
	ofTool = iota
	ofSettings
	ofString
	ofArguments
	ofFileName
	ofPathEnd
	ofRelativePath
)

func toolTerm(name string) int64         { return term(ofTool, []byte(name)) }
func settingsTerm(settings string) int64 { return term(ofSettings, []byte(settings)) }
func stringTerm(text string) int64       { return term(ofString, exactjson.Quote(text)) }

// revisionTerms leaves out writeOnly values, or `happened` would confirm a guess at one.
func revisionTerms(tool string, r *action.Revision) []int64 {
	terms := append(argumentTerms(r.AgentArgs(), r.Target == "" || r.TargetFromProfile), toolTerm(tool), settingsTerm(r.Settings))
	if target := r.CallersTarget(); target != "" {
		terms = append(terms, stringTerm(target))
	}
	terms = append(terms, pathTerms(r)...)
	slices.Sort(terms)
	return slices.Compact(terms)
}

// argumentTerms returns a term for each value with its path, where a list counts as one value.
// withStrings adds one for each string, wherever it stands.
func argumentTerms(args []byte, withStrings bool) []int64 {
	canonical, err := exactjson.Canonical(args)
	if err != nil {
		return []int64{}
	}
	r, terms := exactjson.NewReader(canonical), []int64{}
	defer func() { _ = r.Close() }() // canonical JSON has no faults
	var walk func(path int64, inList bool)
	walk = func(path int64, inList bool) {
		start, token := r.Offset(), r.Token()
		switch kind := exactjson.Kind(token); {
		case kind == exactjson.Object:
			for r.More() {
				walk(term(path, r.Value()), inList)
			}
			return
		case kind == exactjson.Array:
			for r.More() {
				walk(path, true)
			}
		case kind == exactjson.String && withStrings:
			terms = append(terms, term(ofString, token))
		}
		if !inList {
			terms = append(terms, term(path, canonical[start:r.Offset()]))
		}
	}
	walk(ofArguments, false)
	return terms
}

// arrayLiteral spells a list for Postgres, which has no arrays of arrays that differ in length.
func arrayLiteral(terms []int64) string {
	literal := []byte{'{'}
	for i, term := range terms {
		if i > 0 {
			literal = append(literal, ',')
		}
		literal = strconv.AppendInt(literal, term, 10)
	}
	return string(append(literal, '}'))
}

// earlierRevision is one that was stored before revisions had terms.
type earlierRevision struct {
	id, tool string
	action.Revision
}

func scanEarlierRevision(row pgx.CollectableRow) (r earlierRevision, err error) {
	var details []byte
	if err := row.Scan(&r.id, &r.Number, &r.tool, &r.Target, (*[]byte)(&r.Args), &details); err != nil {
		return r, err
	}
	return r, decode(details, &r.Revision)
}

// makeEarlierTerms fills the table from which a migration gives each stored revision its terms. SQL cannot make them.
func makeEarlierTerms(ctx context.Context, tx pgx.Tx) error {
	for _, statement := range []string{"lock_actions", "create_earlier_terms"} {
		if err := execOn(ctx, tx, statement, args{}); err != nil {
			return err
		}
	}
	for last := (earlierRevision{}); ; {
		batch, err := collectOn(ctx, tx, scanEarlierRevision, "read_earlier_revisions", args{"id": last.id, "number": last.Number, "bytes": action.MaxArgsBytes})
		if err != nil || len(batch) == 0 {
			return err
		}
		rows := pgx.CopyFromSlice(len(batch), func(i int) ([]any, error) {
			r := &batch[i]
			return []any{r.id, r.Number, r.tool, r.Settings, revisionTerms(r.tool, &r.Revision)}, nil
		})
		if _, err := tx.CopyFrom(ctx, pgx.Identifier{"earlier_terms"}, []string{"action_id", "number", "tool", "settings", "terms"}, rows); err != nil {
			return fmt.Errorf("store the terms: %w", err)
		}
		last = batch[len(batch)-1]
	}
}
