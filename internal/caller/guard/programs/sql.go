package programs

import (
	"slices"
	"strings"
)

// maxNested bounds how many included files, blocks and generated statements one command may lead to.
const maxNested = 200

// sqlReader finds the statements of a session that destroy data.
type sqlReader struct {
	// dialect is "postgres", "file" or "mysql", whose transactions can be rolled back, or "other".
	dialect string
	include func(file string) Arg

	losses     []loss
	shellLines []string
	// kept is how many losses were there when the open transaction began.
	kept          int
	inTransaction bool
	// made holds the tables that the session itself has created.
	made   map[string]bool
	nested int
}

// statement is the tokens between two semicolons.
type statement []token

// word gives the keyword at a place, in lower case, or "".
func (s statement) word(at int) string {
	if at < 0 || at >= len(s) || s[at].kind != wordToken {
		return ""
	}
	return strings.ToLower(s[at].text)
}

func (s statement) index(word string) int {
	return slices.IndexFunc(s, func(t token) bool { return t.kind == wordToken && strings.EqualFold(t.text, word) })
}

func (s statement) has(word string) bool { return s.index(word) >= 0 }

// names reads the list of dotted names that starts at a place.
func (s statement) names(at int) string {
	for inSet("@sql-fillers", s.word(at)) {
		at++
	}
	var names strings.Builder
	for wantsName := true; at < len(s); at++ {
		switch t := s[at]; {
		case t.kind == markToken && strings.Contains("[]{}", t.text):
		case t.kind == markToken && strings.Contains(".,-", t.text):
			names.WriteString(strings.Replace(t.text, ",", ", ", 1))
			wantsName = true
		case t.kind != markToken && wantsName:
			names.WriteString(t.text)
			wantsName = false
		default:
			return names.String()
		}
	}
	return names.String()
}

// readInput counts input that the shell could not work out as unreadable, unless it plainly starts as a statement.
func (r *sqlReader) readInput(input Arg) {
	before := len(r.losses)
	r.read(input.Text)
	if input.Unknown && len(r.losses) == before {
		tokens := statement(tokenize(input.Text, r.dialect))
		if !inSet("@sql-starts", tokens.word(0)) && (len(tokens) == 0 || tokens[0].kind != clientToken) {
			r.lose(unreadable, "")
		}
	}
}

func (r *sqlReader) readNested(input Arg) {
	if r.nested++; r.nested > maxNested {
		input = Arg{Unknown: true}
	}
	r.readInput(input)
}

func (r *sqlReader) read(text string) {
	var current statement
	for _, t := range tokenize(text, r.dialect) {
		switch {
		case t.kind == clientToken:
			r.judge(current)
			r.clientCommand(t.text, current)
			current = nil
		case t == token{markToken, ";"}, t.kind == wordToken && t.text == "GO":
			r.judge(current)
			current = nil
		default:
			current = append(current, t)
		}
	}
	r.judge(current)
}

func (r *sqlReader) clientCommand(line string, before statement) {
	command, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	switch command {
	case `\i`, `\ir`, `\include`, `\.`, ".read":
		r.readFile(strings.Trim(rest, `'"; `))
	case `\!`, ".shell", ".system":
		r.shellLines = append(r.shellLines, rest)
	case `\gexec`:
		r.readStrings(before)
	case ".restore":
		r.lose("Replaces the whole database with "+rest, "")
	default:
		// Given as one argument, a client's command may be followed by statements.
		if _, statements, found := strings.Cut(rest, ";"); found {
			r.readNested(Arg{Text: statements})
		}
	}
}

func (r *sqlReader) readFile(name string) {
	if r.include != nil {
		r.readNested(r.include(name))
	}
}

// readStrings reads the strings of a statement that runs them.
func (r *sqlReader) readStrings(s statement) {
	for _, t := range s {
		if t.kind == stringToken {
			r.readNested(Arg{Text: strings.ReplaceAll(t.text, "''", "'")})
		}
	}
}

// lose notes a loss, whose sentence ends with the thing.
func (r *sqlReader) lose(start, thing string) {
	if !r.made[strings.ToLower(thing)] {
		r.losses = append(r.losses, loss{strings.TrimSpace(start + " " + thing), thing})
	}
}

func (r *sqlReader) judge(s statement) {
	first := s.word(0)
	if r.dialect == "mysql" && slices.Contains([]string{"create", "drop", "truncate", "alter", "rename", "lock"}, first) {
		r.inTransaction = false // MySQL commits at these.
	}
	switch first {
	case "begin", "start":
		r.inTransaction, r.kept = r.dialect != "other" && r.nested == 0, len(r.losses)
	case "commit", "end":
		r.inTransaction = false
	case "rollback", "abort":
		if r.made = nil; r.inTransaction && !s.has("to") {
			r.losses, r.inTransaction = r.losses[:r.kept], false
		}
	case "explain":
		if !s.has("analyze") && !s.has("analyse") {
			return
		}
	case "grant", "revoke", "show", "comment", "describe":
		return
	case "source":
		var name strings.Builder
		for _, t := range s[1:] {
			name.WriteString(t.text)
		}
		r.readFile(name.String())
		return
	case "create":
		r.create(s)
		return
	case "alter":
		r.alter(s)
		return
	}
	if first == "do" || first == "prepare" || s.has("execute") || s.has("exec") {
		r.readStrings(s)
	}
	r.changes(s)
}

func (r *sqlReader) create(s statement) {
	table := s[:min(len(s), 5)].index("table")
	switch {
	case table < 0:
	case s.word(2) == "replace":
		r.lose("Replaces table", s.names(table+1))
	case s.word(table+1) != "if" && (s.word(table-1) == "temp" || s.word(table-1) == "temporary"):
		if r.made == nil {
			r.made = map[string]bool{}
		}
		r.made[strings.ToLower(s.names(table+1))] = true
	}
}

func (r *sqlReader) alter(s statement) {
	table := s.names(2)
	for at := 3; at < len(s); at++ {
		switch word, next := s.word(at), s.word(at+1); {
		case word == "drop" && next == "partition", word == "truncate":
			r.lose("Drops a partition of", table)
		case word == "drop" && s.word(1) == "table" && !inSet("@sql-holds-no-data", next):
			column, _, _ := strings.Cut(s.names(at+1), ",")
			r.lose("Drops column "+column+" of", table)
		case (word == "delete" || word == "update") && s.word(at-1) != "on": // ClickHouse's mutations.
			r.lose("Deletes or overwrites rows of", table)
		}
	}
}

// changes finds destructive verbs anywhere in a statement, since WITH, IF and loops can stand before them.
func (r *sqlReader) changes(s statement) {
	rows := "every row"
	if s.has("where") {
		rows = "rows"
	}
	sets, merges := s.has("set"), s.word(0) == "merge"
	for at := range s {
		isCall := at+1 < len(s) && s[at+1] == token{markToken, "("}
		starts := at == 0 || s[at-1].kind == markToken && strings.Contains("()", s[at-1].text) || inSet("@sql-leads", s.word(at-1))
		if !starts || isCall {
			continue
		}
		switch word, next := s.word(at), s.word(at+1); {
		case merges && (word == "delete" || word == "update"):
			r.lose("Deletes or overwrites rows of", s.names(1))
		case word == "drop" && next != "" && !inSet("@sql-holds-no-data", next):
			if next == "materialized" || next == "foreign" {
				next += " " + s.word(at+2)
			}
			r.lose("Drops "+next, s.names(at+1+len(strings.Fields(next))))
		case word == "truncate":
			r.lose("Empties table", s.names(at+1))
		case word == "delete":
			table := s.names(at + max(s[at:min(len(s), at+8)].index("from"), 0) + 1)
			r.lose("Deletes "+rows+" of", table)
		case word == "update" && sets:
			r.lose("Overwrites values in "+rows+" of", s.names(at+1))
		case word == "insert" && next == "overwrite":
			r.lose("Replaces the rows of", s.names(at+2))
		case word == "restore" && next == "database", word == "remove" && inSet("@data", next):
			r.lose("Replaces or removes "+next, s.names(at+2))
		}
	}
}
