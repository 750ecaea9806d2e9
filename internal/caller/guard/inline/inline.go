// Package inline finds the calls that delete or overwrite files, or start commands, in a short piece of Python,
// JavaScript, Ruby, Perl or PHP. It works out paths that are made of literals, and calls all others unknown.
package inline

import (
	"slices"
	"strconv"
	"strings"
)

// These stand in a value for what only the caller can spell.
const (
	Unknown   = "\x00?"
	Home      = "\x00~"
	Temporary = "\x00t" // a new temporary path
)

// Kind is what a call does.
type Kind int

// The kinds of call.
const (
	Delete Kind = iota
	DeleteTree
	Write
	Run   // a line for a shell, or a program and its arguments
	Enter // a directory
)

// Step is one call. Its values may be patterns.
type Step struct {
	Kind   Kind
	Values []string
	Source string // of the first argument
}

const (
	depthLimit  = 16
	valueLimit  = 1000
	tokensLimit = 400 // in one expression
)

type program struct {
	code   string
	tokens []token
	params []string
	bound  map[string][][]token // the expressions that each variable is given
	budget int                  // of expressions to work out
}

// Steps lists the calls in the order in which they are written.
func Steps(code string, params []string) (steps []Step) {
	p := &program{code: code, tokens: tokenize(code), params: params, bound: map[string][][]token{}}
	p.bind()
	// Code that reads a file and writes one is taken to be an edit.
	reads := slices.ContainsFunc(p.tokens, func(t token) bool {
		return t.kind == name && (strings.HasPrefix(t.text, "read") || listed(t.text, "load safe_load parse file_get_contents"))
	})
	for i, t := range p.tokens {
		if t.kind != name {
			continue
		}
		if step, ok := p.step(i); ok && (step.Kind != Write || !reads) {
			steps = append(steps, step)
		}
	}
	return steps
}

func (p *program) at(i int) token {
	if i < 0 || i >= len(p.tokens) {
		return token{text: "\n"}
	}
	return p.tokens[i]
}

func depthChange(t token) int {
	switch {
	case t.is("(") || t.is("[") || t.is("{"):
		return 1
	case t.is(")") || t.is("]") || t.is("}"):
		return -1
	}
	return 0
}

// expressionAt runs to the end of the statement or of the brackets around it.
func (p *program) expressionAt(start int) []token {
	end := start
	for depth := 0; end < min(len(p.tokens), start+tokensLimit); end++ {
		t := p.tokens[end]
		ends := t.kind != text && listed(t.text, "; \n if for or and as do") || t.is(":") && !p.at(end+1).is(":") && !p.at(end-1).is(":")
		if depth += depthChange(t); depth < 0 || depth == 0 && ends {
			break
		}
	}
	return p.tokens[min(start, end, len(p.tokens)):min(end, len(p.tokens))]
}

// receiver is the expression before the dot that precedes token i.
func (p *program) receiver(i int) []token {
	if !p.at(i - 1).is(".") {
		return nil
	}
	start := i - 1
	for depth := 0; start > max(0, i-tokensLimit); start-- {
		t, after := p.tokens[start-1], p.tokens[start]
		if depth == 0 && (t.kind == symbol && !t.is(".") && depthChange(t) >= 0 || t.kind == name && (after.kind != symbol || t.end < after.start)) {
			break
		}
		depth -= depthChange(t)
	}
	return p.tokens[start : i-1]
}

func (p *program) bind() {
	for i, t := range p.tokens {
		switch {
		case t.kind != name:
		case p.at(i+1).is("=") && !p.at(i+2).is("=") && !p.at(i+2).is(">"), p.at(i+1).is("in") || p.at(i+1).is("of"):
			p.bound[t.text] = append(p.bound[t.text], p.expressionAt(i+2))
		case listed(t.text, "forEach each map"):
			if at := slices.IndexFunc(p.tokens[i+1:min(i+5, len(p.tokens))], func(t token) bool { return t.kind == name && t.text != "do" }); at >= 0 {
				variable := p.tokens[i+1+at].text
				p.bound[variable] = append(p.bound[variable], p.receiver(i))
			}
		}
	}
}

// split divides an expression at the separators outside brackets.
func split(tokens []token, separator string) (parts [][]token) {
	start, depth := 0, 0
	for i, t := range tokens {
		if depth += depthChange(t); depth == 0 && t.is(separator) {
			parts, start = append(parts, tokens[start:i]), i+1
		}
	}
	if start < len(tokens) {
		parts = append(parts, tokens[start:])
	}
	return parts
}

func mentions(tokens []token, words string) bool {
	return slices.ContainsFunc(tokens, func(t token) bool { return listed(t.text, words) })
}

func (p *program) step(i int) (Step, bool) {
	const modules = "os fs fsp fse fs-extra node:fs fs/promises node:fs/promises promises shutil FileUtils File Dir Deno Bun subprocess child_process node:child_process cp"
	function, receiver, next := p.tokens[i].text, p.receiver(i), p.at(i+1)
	var arguments []token
	switch {
	case listed(p.at(i-1).text, "def function sub import"):
		return Step{}, false
	case next.is("("), next.is(",") && listed(function, "remove unlink rmtree") && p.at(i-len(receiver)-3).is("map"): // map(os.remove, paths)
		arguments = p.expressionAt(i + 2)
	case next.kind == text || next.is("glob") || strings.HasPrefix(next.text, "$") || next.is("<") || next.is("@"): // Perl and Ruby need no brackets
		arguments = p.expressionAt(i + 1)
	default:
		return Step{}, false
	}
	args, ofModule := split(arguments, ","), mentions(receiver, modules)
	step, operands := Step{}, args[:min(1, len(args))]
	switch {
	case listed(function, "rmtree remove_tree rm_rf rm_r remove_dir remove_entry remove_entry_secure rimraf rimrafSync removeSync emptyDirSync"),
		function == "sync" && mentions(receiver, "rimraf"):
		step.Kind = DeleteTree
	case listed(function, "rmSync rmdirSync") || listed(function, "rm rm_f rmdir remove delete") && (ofModule || function == "rm" && len(receiver) == 0):
		if mentions(arguments, "recursive") {
			step.Kind = DeleteTree
		}
	case listed(function, "unlink unlinkSync"):
		if len(receiver) > 0 && (len(args) == 0 || mentions(arguments, "missing_ok")) {
			operands = [][]token{receiver}
		} else if len(receiver) == 0 && function == "unlink" {
			operands = slices.DeleteFunc(args, func(arg []token) bool { return mentions(arg, "> function") })
		}
	case listed(function, "write_text write_bytes"):
		step.Kind, operands = Write, [][]token{receiver}
	case listed(function, "writeFileSync writeFile writeTextFileSync writeTextFile truncateSync file_put_contents") || listed(function, "write truncate") && ofModule && len(receiver) == 1,
		function == "open" && len(args) > 1 && mentions(args[1], "w wb w+ wt"):
		step.Kind = Write
	case function == "chdir":
		step.Kind = Enter
	case listed(function, "system execSync shell_exec popen") || listed(function, "run call check_call check_output Popen exec") && ofModule:
		step.Kind = Run
	case listed(function, "spawnSync execFileSync"):
		step.Kind, operands = Run, args[:min(2, len(args))]
	default:
		return Step{}, false
	}
	for _, operand := range operands {
		if p.budget = valueLimit; len(operand) > 0 {
			step.Source = p.code[operand[0].start:operand[len(operand)-1].end]
			step.Values = append(step.Values, p.values(operand, 0)...)
		}
	}
	return step, len(step.Values) > 0
}

// values lists what an expression may be. Those of a list are its elements.
func (p *program) values(tokens []token, depth int) []string {
	if p.budget--; len(tokens) == 0 || depth == depthLimit || p.budget < 0 {
		return []string{Unknown}
	}
	for _, operator := range []struct{ symbol, between string }{{"+", ""}, {"/", "/"}} {
		if parts := split(tokens, operator.symbol); len(parts) > 1 && !tokens[0].is("<") {
			return p.joined(parts, operator.between, depth)
		}
	}
	first, end := tokens[0], tokens[len(tokens)-1]
	var all []string
	switch {
	case len(tokens) == 1 && first.kind == text:
		return []string{first.text}
	case first.is("<") && end.is(">"): // Perl's glob
		return []string{p.code[first.end:end.start]}
	case first.is("glob") && len(tokens) == 2:
		return p.values(tokens[1:], depth+1)
	case first.is("__dirname"):
		return []string{"."}
	case len(tokens) == 1:
		for _, expression := range p.bound[first.text] {
			all = append(all, p.values(expression, depth+1)...)
		}
	case depthChange(end) < 0:
		all = p.bracketed(tokens, depth)
	}
	if len(all) == 0 || len(all) > valueLimit {
		return []string{Unknown}
	}
	return all
}

// bracketed works out a list, a call or an index.
func (p *program) bracketed(tokens []token, depth int) (all []string) {
	open := len(tokens) - 1
	for level := -1; level < 0 && open > 0; level += depthChange(tokens[open]) {
		open--
	}
	args := split(tokens[open+1:max(open+1, len(tokens)-1)], ",")
	if open == 0 {
		for _, arg := range args {
			all = append(all, p.values(arg, depth+1)...)
		}
		return all
	}
	function, receiver := tokens[open-1].text, tokens[:max(0, open-2)]
	switch {
	case listed(function, "mkdtemp mkdtempSync mkstemp mktmpdir gettempdir tmpdir TemporaryDirectory"):
		return []string{Temporary}
	case listed(function, "home homedir"):
		return []string{Home}
	case listed(function, "getcwd cwd") || function == "Path" && len(args) == 0:
		return []string{"."}
	case function == "argv" && len(args) == 1 && len(args[0]) == 1:
		if n, err := strconv.Atoi(args[0][0].text); err == nil && n >= 1 && n <= len(p.params) {
			return p.params[n-1 : n]
		}
	case function == "iterdir":
		return p.joined([][]token{receiver, {{kind: text, text: "{*,.[!.]*}"}}}, "/", depth)
	case len(args) == 0:
	case function == "expanduser":
		for _, value := range p.values(args[0], depth+1) {
			all = append(all, strings.Replace(value, "~", Home, 1))
		}
	case function == "rglob":
		return p.joined([][]token{receiver, {{kind: text, text: "**"}}, args[0]}, "/", depth)
	case function == "glob" && len(receiver) > 0 && !mentions(receiver, "glob Dir"):
		return p.joined([][]token{receiver, args[0]}, "/", depth)
	case listed(function, "glob iglob globSync Dir str abspath realpath"):
		return p.values(args[0], depth+1)
	case listed(function, "join resolve Path"):
		return p.joined(args, "/", depth)
	}
	return all
}

func (p *program) joined(parts [][]token, between string, depth int) []string {
	all := p.values(parts[0], depth+1)
	for _, part := range parts[1:] {
		var longer []string
		for _, value := range p.values(part, depth+1) {
			for _, start := range all {
				if longer = append(longer, start+between+value); len(longer) > valueLimit || len(start) > 1<<16 {
					return []string{Unknown}
				}
			}
		}
		all = longer
	}
	return all
}
