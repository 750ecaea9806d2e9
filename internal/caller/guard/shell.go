package guard

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

// shell follows a text in the language of sh, bash or zsh.
func (w *walker) shell(text string) status {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		var zshErr error
		if file, zshErr = syntax.NewParser(syntax.Variant(syntax.LangZsh)).Parse(strings.NewReader(text), ""); zshErr != nil {
			w.ask(finding{reason: "the guard cannot read " + cmp.Or(w.script, "the line") + ": " + err.Error(), effect: unknownEffect})
			return doubtful
		}
	}
	defer swap(&w.source, text)()
	return w.nested(func() status { return w.statements(file.Stmts) })
}

func (w *walker) statements(list []*syntax.Stmt) (result status) {
	defer swap(&w.stayIn, "")()
	for _, statement := range list {
		if w.leaving != staying || w.ctx.Err() != nil {
			break
		}
		w.stayIn = ""
		result = w.statement(statement)
		if _, chained := statement.Cmd.(*syntax.BinaryCmd); w.stayIn != "" && (chained || !w.exitOnError) {
			w.dir = w.stayIn
		}
	}
	return result
}

func (w *walker) statement(s *syntax.Stmt) status {
	follow := func() status { return w.redirected(s.Redirs, func() status { return w.command(s.Cmd) }) }
	if s.Background {
		w.subshell(follow)
		return succeeds
	}
	result := follow()
	if s.Negated {
		return negated(result)
	}
	return result
}

func negated(s status) status {
	if s.certain() {
		return statusOf(s == fails)
	}
	return doubtful
}

func (w *walker) command(command syntax.Command) status {
	switch c := command.(type) {
	case *syntax.CallExpr:
		return w.simpleCommand(c)
	case *syntax.BinaryCmd:
		return w.binary(c)
	case *syntax.Block:
		return w.statements(c.Stmts)
	case *syntax.Subshell:
		return w.subshell(func() status { return w.statements(c.Stmts) })
	case *syntax.IfClause:
		return w.conditional(c)
	case *syntax.ForClause:
		w.forLoop(c)
	case *syntax.WhileClause:
		w.whileLoop(c)
	case *syntax.CaseClause:
		w.caseClause(c)
	case *syntax.FuncDecl:
		if c.Name == nil {
			return w.statement(c.Body)
		}
		w.functions[c.Name.Value] = function{c.Body, w.source}
	case *syntax.DeclClause:
		for _, assign := range c.Args {
			w.assign(assign)
		}
	case *syntax.TestClause:
		return w.testExpression(c.X)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return w.statement(c.Stmt)
		}
	case *syntax.CoprocClause:
		return w.subshell(func() status { return w.statement(c.Stmt) })
	case nil:
	default:
		w.arithmetic(c)
		return doubtful
	}
	return likely
}

// arithmetic makes the variables in a calculation unknown, and follows the commands in it.
func (w *walker) arithmetic(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		word, ok := node.(*syntax.Word)
		if ok && syntax.ValidName(w.literal(word)) && word.Lit() != "" {
			w.setVar(word.Lit(), w.unknown("$"+word.Lit()))
		}
		return !ok
	})
}

func (w *walker) binary(c *syntax.BinaryCmd) status {
	right := func() status { return w.statement(c.Y) }
	if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
		out := w.capture(func() status { return w.statement(c.X) })
		return w.subshell(func() status {
			w.stdin = out
			return right()
		})
	}
	left := w.statement(c.X)
	switch {
	case w.leaving != staying:
		return left
	case c.Op == syntax.OrStmt && w.stayIn != "":
		// After `cd missing || exit`, the rest runs only if something has made the directory.
		missing := w.dir
		w.dir, w.stayIn = w.stayIn, ""
		if right(); w.leaving != staying {
			w.dir, w.leaving = missing, staying
		}
		return likely
	case c.Op == syntax.AndStmt && left == fails || c.Op == syntax.OrStmt && left == succeeds:
		return left
	case c.Op == syntax.AndStmt && left == likely && !leaves(c.Y):
		if result := right(); result != succeeds {
			return result
		}
		return likely
	case left.certain():
		return right()
	}
	w.perhaps(right)
	return left
}

// leaves says whether a statement holds a jump, which must not be taken for granted.
func leaves(statement *syntax.Stmt) (found bool) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		if c, ok := node.(*syntax.CallExpr); ok && len(c.Args) > 0 {
			found = found || oneOf(c.Args[0].Lit(), "exit return break continue exec")
		}
		return !found
	})
	return found
}

func (w *walker) conditional(c *syntax.IfClause) status {
	if c == nil {
		return succeeds
	}
	then, otherwise := func() status { return w.statements(c.Then) }, func() status { return w.conditional(c.Else) }
	switch w.statements(c.Cond) {
	case succeeds:
		return then()
	case fails:
		return otherwise()
	}
	w.perhaps(then)
	w.perhaps(otherwise)
	return likely
}

// loopBody follows one round, and says whether the loop goes on.
func (w *walker) loopBody(body []*syntax.Stmt) bool {
	w.statements(body)
	departure := w.leaving
	if departure <= breaking {
		w.leaving = staying
	}
	return departure <= continuing && w.ctx.Err() == nil
}

func (w *walker) forLoop(c *syntax.ForClause) {
	loop, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		w.arithmetic(c.Loop)
		w.loopBody(c.Do)
		return
	}
	items := w.params
	if loop.InPos.IsValid() {
		items = w.operandsFor(true, loop.Items)
	}
	for _, item := range items {
		if w.setVar(loop.Name.Value, item); !w.loopBody(c.Do) {
			return
		}
	}
}

// whileLoop follows each round that is sure to run, up to a point, and then one that stands for all the rest.
func (w *walker) whileLoop(c *syntax.WhileClause) {
	const blindRounds = 20 // that read no input
	for rounds := 0; ; {
		before := len(w.read(w.stdin))
		result := w.statements(c.Cond)
		if c.Until {
			result = negated(result)
		}
		if len(w.read(w.stdin)) == before {
			rounds++
		}
		switch {
		case result == fails:
			return
		case result != succeeds || rounds == blindRounds:
			for range 2 { // the second round sees as unknown what the first one changed
				w.perhaps(func() status { return statusOf(w.loopBody(c.Do)) })
			}
			return
		case !w.loopBody(c.Do):
			return
		}
	}
}

func (w *walker) caseClause(c *syntax.CaseClause) {
	word := w.literal(c.Word)
	sure := !isUnknown(word)
	for _, item := range c.Items {
		follow := func() status { return w.statements(item.Stmts) }
		matches := slices.ContainsFunc(item.Patterns, func(pattern *syntax.Word) bool {
			text := w.expandWith(expand.Pattern, pattern)
			sure = sure && !isUnknown(text)
			return wildcard(text, word)
		})
		if !sure {
			w.perhaps(follow)
		} else if matches {
			if follow(); item.Op == syntax.Break {
				return
			}
			sure = false
		}
	}
}

func (w *walker) assign(a *syntax.Assign) {
	switch {
	case a.Name == nil: // an option of declare, or `export $(…)`
		w.assignAll(w.fields(a.Value))
	case a.Naked:
	case a.Array != nil:
		var list []string
		if a.Append {
			list = slices.Clone(w.vars[a.Name.Value].List)
		}
		for _, element := range a.Array.Elems {
			if element.Value != nil {
				list = append(list, w.operandsFor(true, []*syntax.Word{element.Value})...)
			}
		}
		w.vars[a.Name.Value] = expand.Variable{Set: true, Kind: expand.Indexed, List: list}
	case a.Index != nil:
		w.literal(a.Value)
		w.setVar(a.Name.Value, w.unknown("$"+a.Name.Value))
	case a.Append:
		w.setVar(a.Name.Value, w.getenv(a.Name.Value)+w.literal(a.Value))
	default:
		defer swap(&w.needsOperands, true)()
		w.setVar(a.Name.Value, w.literal(a.Value))
	}
}

// assignAll sets the NAME=value words at the start of args, and gives the rest.
func (w *walker) assignAll(args []string) []string {
	for i, arg := range args {
		name, value, ok := strings.Cut(arg, "=")
		if !ok || !syntax.ValidName(name) {
			return args[i:]
		}
		w.setVar(name, value)
	}
	return nil
}

// operandsFor expands words. Only if they are needed may a listing in them look at the disk.
func (w *walker) operandsFor(needed bool, words []*syntax.Word) []string {
	defer swap(&w.needsOperands, needed)()
	return w.fields(words...)
}

func (w *walker) simpleCommand(c *syntax.CallExpr) status {
	var args []string
	if len(c.Args) > 0 {
		first := c.Args[0].Lit()
		_, isFunction := w.functions[first]
		args = w.operandsFor(first == "" || isFunction || handlerFor(programName(first)) != nil, c.Args)
	}
	restore := w.saveVars(c.Assigns)
	for _, assign := range c.Assigns {
		w.assign(assign)
	}
	if len(args) == 0 {
		return likely
	}
	defer restore()
	if f, ok := w.functions[args[0]]; ok {
		return w.callFunction(f, args[1:])
	}
	return w.start(call{args: args, spelledOut: spelledOut(c.Args)})
}

// saveVars gives a function that sets these variables back to what they are now.
func (w *walker) saveVars(assigns []*syntax.Assign) (restore func()) {
	saved := map[string]*expand.Variable{}
	for _, assign := range assigns {
		if assign.Name == nil {
			continue
		}
		saved[assign.Name.Value] = nil
		if v, ok := w.vars[assign.Name.Value]; ok {
			saved[assign.Name.Value] = &v
		}
	}
	return func() {
		for name, v := range saved {
			if delete(w.vars, name); v != nil {
				w.vars[name] = *v
			}
		}
	}
}

func (w *walker) callFunction(f function, params []string) status {
	var locals []*syntax.Assign
	syntax.Walk(f.body, func(node syntax.Node) bool {
		if c, ok := node.(*syntax.DeclClause); ok && oneOf(c.Variant.Value, "local declare typeset") {
			locals = append(locals, c.Args...)
		}
		return true
	})
	defer w.saveVars(locals)()
	defer swap(&w.params, params)()
	defer swap(&w.source, f.source)()
	result := w.nested(func() status { return w.statement(f.body) })
	if w.leaving == returning {
		w.leaving = staying
	}
	if result.certain() {
		return doubtful // an earlier return may have been taken
	}
	return result
}

// redirected follows a command with its input and output, and empties the files that its output goes to.
func (w *walker) redirected(redirects []*syntax.Redirect, follow func() status) status {
	if len(redirects) == 0 {
		return follow()
	}
	stdin, stdout, mentioned := w.stdin, w.stdout, w.mentioned
	defer func() { w.stdin, w.stdout, w.mentioned = stdin, stdout, mentioned }()
	w.mentioned = &[]string{}
	var output string
	for _, r := range redirects {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			w.stdin = textStream(w.hereDocument(r))
		case syntax.WordHdoc:
			w.stdin = textStream(w.literal(r.Word) + "\n")
		case syntax.RdrIn:
			name := last(w.fields(r.Word))
			w.mention(name)
			w.stdin = w.contents(name)
			if path, ok := w.locate(name, true); ok && w.world.At(path) == nil && !w.programRan {
				w.stdin = nil
			}
		case syntax.DplIn, syntax.RdrInOut:
		default:
			name, out := last(w.fields(r.Word)), &stream{}
			if r.Op == syntax.DplOut && strings.Trim(name, "0123456789-") == "" {
				if r.N == nil {
					w.stdout = out
				}
				continue
			}
			path := w.writeTo(name, out, strings.Contains(r.Op.String(), ">>"))
			if r.N == nil || r.N.Value == "1" {
				w.stdout, output = out, path
			}
		}
	}
	result := follow()
	w.finishWrite(output, w.stdout)
	return result
}

// finishWrite notes what a new file was made from, once the command that writes it has been followed.
func (w *walker) finishWrite(path string, out *stream) {
	if path == "" {
		return
	}
	switch w.archives[path] = out.members; {
	case len(out.files) == 1 && len(out.parts) == 1:
		w.world.Copy(out.files[0], path, false)
	case len(out.files) > 0:
		w.world.Archive(path, out.files)
	case w.world.At(path).Is(world.File) && w.mentioned != nil:
		w.world.At(path).Sources = *w.mentioned
	}
}

func (w *walker) mention(operands ...string) {
	if w.mentioned == nil {
		return
	}
	for _, operand := range operands {
		if path, ok := w.locate(operand, true); ok {
			*w.mentioned = append(*w.mentioned, path)
		}
	}
}

func (w *walker) hereDocument(r *syntax.Redirect) string {
	if r.Hdoc != nil && strings.ContainsAny(w.sourceOf(r.Word), `'"\`) {
		return r.Hdoc.Lit()
	}
	return w.expandWith(expand.Document, r.Hdoc)
}
