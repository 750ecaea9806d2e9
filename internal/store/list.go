package store

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// maxPageBytes ends a page early, since 200 actions of the largest size would not fit in memory.
const maxPageBytes = 8 << 20

// List returns one page of the actions that f chooses. f.Limit must be set.
func (s *Store) List(ctx context.Context, f action.Filter) (action.Page, error) {
	var where statement
	where.addFilter(f)
	order := `r.action_id DESC`
	if f.OldestFirst {
		order = `r.action_id`
	}
	return s.page(ctx, &where, order, f.Limit, f.Brief)
}

func (st *statement) addFilter(f action.Filter) {
	st.add(`true`)
	st.addStates(f.States)
	for _, equal := range [][2]string{{"r.tool", f.Tool}, {"r.agent", f.Agent}, {"r.target", f.Target}} {
		if column, value := equal[0], equal[1]; value != "" {
			st.add(` AND `+column+` = ?`, plainText(value))
		}
	}
	if f.Person != "" {
		st.add(` AND ? = ANY (a.deciders)`, plainText(f.Person))
	}
	if !f.Since.IsZero() {
		st.add(` AND a.created_at >= ?`, f.Since)
	}
	if !f.Until.IsZero() {
		st.add(` AND a.created_at < ?`, f.Until)
	}
	for word := range strings.FieldsSeq(strings.ToLower(plainText(f.Query))) {
		if action.ValidID(word) {
			st.add(` AND a.id = ?`, word)
		} else {
			st.add(` AND r.search LIKE ?`, "%"+likeEscaper.Replace(word)+"%")
		}
	}
	if f.Cursor != "" {
		past := `<`
		if f.OldestFirst {
			past = `>`
		}
		st.add(` AND a.id `+past+` ? AND r.action_id `+past+` ?`, f.Cursor, f.Cursor)
	}
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func (st *statement) addStates(states []action.State) {
	if len(states) == 0 {
		return
	}
	st.add(` AND a.state IN (NULL`)
	for _, state := range states {
		st.add(`, ?`, string(state))
	}
	st.add(`)`)
}

// page chooses ids first and reads the rows after, so that it never fetches more bytes than it returns.
// The choice is planned afresh each time: the best index depends on how rare the wanted values are.
func (s *Store) page(ctx context.Context, where *statement, order string, limit int, brief bool) (action.Page, error) {
	type choice struct {
		ID    string
		Bytes int
	}
	where.add(` ORDER BY `+order+` LIMIT ?`, limit+1)
	chosen, err := collect(ctx, s, pgx.RowToStructByPos[choice],
		`SELECT a.id, length(r.args) + length(r.plan) + length(r.preview_text)`+currentActions+`WHERE `+where.text.String(),
		append([]any{pgx.QueryExecModeCacheDescribe}, where.args...)...)
	if err != nil || len(chosen) == 0 {
		return action.Page{}, err
	}
	var ids []string
	for size := 0; len(ids) < min(limit, len(chosen)) && (brief || size < maxPageBytes); {
		next := chosen[len(ids)]
		ids, size = append(ids, next.ID), size+next.Bytes
	}
	columns := revisionColumns
	if brief {
		columns = briefRevisionColumns
	}
	page := action.Page{Truncated: len(ids) < len(chosen)}
	if page.Truncated {
		page.Cursor = ids[len(ids)-1]
	}
	page.Actions, err = collect(ctx, s, s.scanAction,
		`SELECT `+actionColumns+columns+currentActions+withRepeat+`WHERE a.id = ANY ($1) ORDER BY array_position($1, a.id)`, ids)
	return page, err
}

// Count returns how many actions wait or are under way, by state. agent may be empty, for all.
func (s *Store) Count(ctx context.Context, agent string) (map[action.State]int, error) {
	type count struct {
		State string
		N     int
	}
	var st statement
	st.add(`SELECT state, count(*) FROM actions WHERE state IN ('pending', 'approved', 'running', 'uncertain')`)
	if agent != "" {
		st.add(` AND agent = ?`, agent)
	}
	rows, err := collect(ctx, s, pgx.RowToStructByPos[count], st.text.String()+` GROUP BY state`, st.args...)
	counts := map[action.State]int{}
	for _, row := range rows {
		counts[action.State(row.State)] = row.N
	}
	return counts, err
}
