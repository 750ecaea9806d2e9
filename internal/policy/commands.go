package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/yesonce/yesonce/internal/text/lazy"
	"github.com/yesonce/yesonce/internal/tool/expr"
)

// maxLineBytes also bounds how deeply the parser recurses.
const maxLineBytes = 16 << 10

// errUnknowable is the everyday failure of commands(): it is how such a line is meant to reach a person.
var errUnknowable = errors.New("the shell line")

func unknowable(why string) error { return fmt.Errorf("%w %s", errUnknowable, why) }

func commandsFunction() expr.Option {
	argvs := cel.ListType(cel.ListType(cel.StringType))
	return cel.Function("commands", cel.Overload("commands_string", []*cel.Type{cel.StringType}, argvs,
		cel.UnaryBinding(func(line ref.Val) ref.Val {
			text, ok := line.(types.String)
			if !ok {
				return types.MaybeNoSuchOverloadErr(line)
			}
			found, err := commands(string(text))
			if err != nil {
				return types.WrapErr(err)
			}
			return types.DefaultTypeAdapter.NativeToValue(found)
		})))
}

// commands returns the argv of each command in a shell line. It names the syntax that it knows to be plain,
// and fails on all the rest, so that syntax we did not think of cannot slip through.
func commands(line string) ([][]string, error) {
	switch {
	case len(line) > maxLineBytes:
		return nil, unknowable("is longer than 16 KiB")
	case strings.ContainsAny(line, "\x00\r"): // shells and the parser read these differently
		return nil, unknowable("holds a NUL or a carriage return")
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash), syntax.KeepComments(true)).Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, unknowable("cannot be parsed")
	}
	var found [][]string
	syntax.Walk(file, func(node syntax.Node) bool {
		if err == nil {
			err = plain(node)
		}
		if call, ok := node.(*syntax.CallExpr); ok && err == nil {
			var argv []string
			argv, err = argvOf(call)
			found = append(found, argv)
			return false
		}
		return err == nil
	})
	if err == nil && len(found) == 0 {
		err = unknowable("holds no command")
	}
	return found, err
}

var descriptor = lazy.Regexp(`^([0-9]|-)$`)

func plain(node syntax.Node) error {
	switch node := node.(type) {
	case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.IfClause,
		*syntax.TimeClause, *syntax.Word, *syntax.Lit:
	case *syntax.Comment:
		// The parser lets a backslash continue a comment's line, and shells do not.
		if strings.Contains(node.Text, `\`) {
			return unknowable("has a backslash in a comment")
		}
	case *syntax.CallExpr:
		if len(node.Assigns) > 0 {
			return unknowable("assigns a variable")
		}
	case *syntax.DeclClause:
		return unknowable("assigns a variable")
	case *syntax.Redirect:
		duplicates := node.Op == syntax.DplOut || node.Op == syntax.DplIn
		if !duplicates || !descriptor().MatchString(node.Word.Lit()) || node.N != nil && !descriptor().MatchString(node.N.Value) {
			return unknowable("redirects to or from a file")
		}
	default:
		return unknowable("has syntax whose commands cannot be known without running it")
	}
	return nil
}

func argvOf(call *syntax.CallExpr) ([]string, error) {
	if slices.ContainsFunc(call.Args, isExpanded) {
		return nil, unknowable("has a word that the shell would expand")
	}
	argv, err := expand.Fields(new(expand.Config), call.Args...)
	if err != nil || len(argv) == 0 {
		return nil, unknowable("cannot be parsed")
	}
	return argv, nil
}

func isExpanded(word *syntax.Word) bool {
	for i, part := range word.Parts {
		if !literal(part, i == 0) {
			return true
		}
	}
	braces := *word
	return syntax.SplitBraces(&braces) && slices.ContainsFunc(braces.Parts, is[*syntax.BraceExp])
}

func is[T syntax.WordPart](part syntax.WordPart) bool {
	_, ok := part.(T)
	return ok
}

var (
	escaped = lazy.Regexp(`(?s)\\.`)
	// expands finds a glob, or a tilde where an assignment would expand it.
	expands = lazy.Regexp(`[*?\[$]|[=:]~`)
)

func literal(part syntax.WordPart, first bool) bool {
	switch part := part.(type) {
	case *syntax.Lit:
		bare := escaped().ReplaceAllString(part.Value, "_")
		return !expands().MatchString(bare) && (!first || !strings.HasPrefix(bare, "~"))
	case *syntax.SglQuoted:
		return !part.Dollar
	case *syntax.DblQuoted:
		return !part.Dollar && !slices.ContainsFunc(part.Parts, func(inner syntax.WordPart) bool { return !is[*syntax.Lit](inner) })
	}
	return false
}
