package executor

import (
	"context"
	"fmt"
)

// Every string in a spec is a template, exactly as the configuration has it.

// Resolver gives the value of ${NAME} when a send needs it.
type Resolver func(ctx context.Context, name string) (string, error)

// HTTPSpec describes a request.
type HTTPSpec struct {
	URL     string
	Method  string // POST if empty; GET if ReadOnly
	Headers map[string]string
	// Body and Form are JSON whose strings are templates. With neither, the body is the arguments.
	Body, Form []byte
	// ReadOnly marks a preview or a check, which carries no Idempotency-Key.
	ReadOnly bool
	// Inherit is the write whose headers a read also sends, if both turn out to have one origin.
	Inherit *HTTP
	// Deduplicates says that the target honours Idempotency-Key.
	Deduplicates bool
	Resolve      Resolver
}

// CommandSpec describes a process.
type CommandSpec struct {
	Argv  []string
	Dir   string
	Env   map[string]string
	Stdin string
	// BaseDir is where relative paths start, and the directory to run in if Dir is empty. It is not a template.
	BaseDir string
	// ReadOnly marks a preview or a check. It runs before any yes, so no argument may choose its program.
	ReadOnly bool
	Resolve  Resolver
}

// SQLSpec describes a statement for Postgres.
type SQLSpec struct {
	DatabaseURL string
	Statement   string
	Params      []byte // a JSON array whose strings are templates
	MaxRows     string // a number or a lone placeholder; empty for no limit
	// ReadOnly marks a preview or a check: it runs in a read-only transaction, and its output is a JSON array of rows.
	ReadOnly bool
	Resolve  Resolver
}

// SpecError is a constructor's error. Field is the setting at fault as the configuration names it, such as "url",
// and Key is the header, variable or index within it, if any.
type SpecError struct {
	Field, Key string
	Err        error
}

func (e *SpecError) Error() string {
	if e.Key != "" {
		return fmt.Sprintf("%s.%s: %v", e.Field, e.Key, e.Err)
	}
	return fmt.Sprintf("%s: %v", e.Field, e.Err)
}

func (e *SpecError) Unwrap() error { return e.Err }
