// Package expr owns the CEL expressions of the configuration: compiling them at start, and evaluating them within a
// budget and without ever rounding a number.
package expr

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
)

const (
	// maxCost is enough to search the largest output, and stops nested loops over large arguments.
	maxCost = 10_000_000
	// maxTime backs up the cost limit, which only estimates the work.
	maxTime        = 5 * time.Second
	interruptEvery = 256
)

// Env is a set of variables and functions. It is safe for concurrent use.
type Env struct{ cel *cel.Env }

// Option declares a variable or a function. Any option of cel-go is one, such as cel.Function.
type Option = cel.EnvOption

// Object declares a variable that holds a JSON object, or a map with string keys.
func Object(name string) Option { return cel.Variable(name, cel.MapType(cel.StringType, cel.DynType)) }

// String declares a variable that holds a string.
func String(name string) Option { return cel.Variable(name, cel.StringType) }

// NewEnv returns standard CEL, with its string extensions and optional values, plus the given declarations.
// Those are the program's own, so a fault in them is a panic.
func NewEnv(options ...Option) *Env {
	env, err := cel.NewEnv(slices.Concat([]Option{
		ext.Strings(), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true),
		cel.Macros(cel.GlobalMacro(operators.Has, 1, expandHas)),
	}, exactDouble(), options)...)
	if err != nil {
		panic(fmt.Sprintf("declare expression variables: %v", err))
	}
	return &Env{cel: env}
}

// expandHas turns has(a.b) into "b" in a. The standard macro fetches the value, which would count as reading it.
func expandHas(factory cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
	if args[0].Kind() != ast.SelectKind {
		return nil, factory.NewError(args[0].ID(), "has() takes a field, as in has(args.note)")
	}
	field := args[0].AsSelect()
	return factory.NewCall(operators.In, factory.NewLiteral(types.String(field.FieldName())), field.Operand()), nil
}

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	source  string
	program cel.Program
	loops   bool // only a loop can be interrupted, or needs its cost counted
	wide    wideNumbers
}

// Condition compiles an expression that must be true or false.
func (e *Env) Condition(source string) (*Program, error) { return e.compile(source, true) }

// Value compiles an expression of any type.
func (e *Env) Value(source string) (*Program, error) { return e.compile(source, false) }

func (e *Env) compile(source string, condition bool) (*Program, error) {
	tree, issues := e.cel.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		message := strings.TrimSuffix(first.Message, " (in container '')")
		return nil, fmt.Errorf("bad expression `%s`: %s (column %d)", source, message, max(first.Location.Column(), 0)+1)
	}
	if kind := tree.OutputType().Kind(); condition && kind != types.BoolKind && kind != types.DynKind {
		return nil, fmt.Errorf("bad expression `%s`: it gives a %s, but must be true or false", source, tree.OutputType())
	}
	options := []cel.ProgramOption{cel.EvalOptions(cel.OptOptimize)} // which also finds a bad regular expression now
	loops := len(ast.MatchDescendants(ast.NavigateAST(tree.NativeRep()), ast.KindMatcher(ast.ComprehensionKind))) > 0
	if loops {
		options = append(options, cel.CostLimit(maxCost), cel.InterruptCheckFrequency(interruptEvery))
	}
	program, err := e.cel.Program(tree, options...)
	if err != nil {
		return nil, fmt.Errorf("bad expression `%s`: %w", source, err)
	}
	return &Program{source: source, program: program, loops: loops, wide: wideLiterals(tree)}, nil
}

// Vars holds the variables' values: what JSON returns, plain Go values, and map[string]any or []any of those.
type Vars map[string]any

// String returns the expression as it was written.
func (p *Program) String() string { return p.source }

// Bool evaluates a condition. With an error it is always false.
func (p *Program) Bool(vars Vars) (bool, error) {
	value, err := p.eval(&reader{vars: vars, wide: p.wide})
	if err != nil {
		return false, err
	}
	answer, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("the expression gave a %s, but must be true or false", value.Type().TypeName())
	}
	return bool(answer), nil
}

// JSON evaluates an expression and returns its value as JSON, with sorted keys: equal values give equal bytes.
func (p *Program) JSON(vars Vars) ([]byte, error) {
	reader := &reader{vars: vars, wide: p.wide}
	value, err := p.eval(reader)
	if err != nil {
		return nil, err
	}
	out, err := toJSON(value)
	if reader.err != nil {
		return nil, reader.err
	}
	return out, err
}

func (p *Program) eval(reader *reader) (value ref.Val, err error) {
	if p.loops {
		ctx, cancel := context.WithTimeout(context.Background(), maxTime)
		defer cancel()
		value, _, err = p.program.ContextEval(ctx, reader)
	} else {
		value, _, err = p.program.Eval(reader)
	}
	if reader.err != nil {
		return nil, reader.err
	}
	return value, err
}
