package rules

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/rules/gitrepo"
	"github.com/yesonce/yesonce/internal/rules/hostfile"
)

// Options say where a library is.
type Options struct {
	Dir    string
	Layout string // one of config's layouts; empty for plain
	// Remote returns the URL of the repository that processes share. It is nil if there is none.
	Remote func(ctx context.Context) (string, error)
	// Actions is needed by everything but reading.
	Actions Actions
}

// Actions is where the library reads the actions of its tools.
type Actions interface {
	Action(ctx context.Context, id string) (*action.Action, error)
	List(ctx context.Context, f action.Filter) (action.Page, error)
	Outlines(ctx context.Context, tool string, state action.State, limit int) ([]action.Outline, error)
	Successes(ctx context.Context, tools ...string) (int, error)
}

// Library is a directory of rules. It is safe for concurrent use, and any number of processes may share one.
type Library struct {
	options           Options
	directory         directory
	repo              gitrepo.Repo
	requests          memory[Request] // by fingerprint, so that each is read and stemmed once
	accepted, retired memory[*Rule]   // what commits have added or removed, by the id of their action
	scanRequested     chan struct{}
	pulledOnce        chan struct{}
	// repoProblem says why the repository cannot be kept in step, if it cannot.
	repoProblem atomic.Pointer[Problem]
}

// New returns a library. It reads nothing until it is asked.
func New(options Options) *Library {
	l := &Library{
		options: options, directory: directory{dir: options.Dir, layout: plain{hostfile.OfFolder(options.Dir)}},
		repo: gitrepo.Repo{Dir: options.Dir, Remote: options.Remote}, scanRequested: make(chan struct{}, 1), pulledOnce: make(chan struct{}),
	}
	l.requests.limit, l.accepted.limit, l.retired.limit = maxCachedBytes, maxRemembered, maxRemembered
	if options.Layout == config.LayoutAristotle {
		l.directory.layout = aristotle{}
	}
	return l
}

// Get returns one rule. The error is an *action.Error with the code not_found.
func (l *Library) Get(id string) (*Rule, error) {
	if r := l.directory.find(id); r != nil {
		return r, nil
	}
	if successor := l.directory.current().replacing(id); successor != nil {
		return nil, action.Errorf(action.CodeNotFound, "The rule %.100q was replaced by %q.", id, successor.ID).Then("Read that rule instead.")
	}
	return nil, action.Errorf(action.CodeNotFound, "There is no active rule %.100q.", id).
		Then("It may have been retired or replaced. List the rules, and use one of their ids.")
}

// All returns every rule that holds in a project, or every rule for "", and what could not be read.
func (l *Library) All(project string) ([]*Rule, []Problem) {
	library := l.directory.rescan().contents
	return library.holdingIn(project), l.problemsWith(library)
}

// NoteOn says that a project's name may be mistyped, or is "".
func (l *Library) NoteOn(project string) string { return l.directory.current().noteOn(project) }

func (l *Library) problemsWith(library *contents) []Problem {
	if repoProblem := l.repoProblem.Load(); repoProblem != nil {
		return slices.Concat([]Problem{*repoProblem}, library.problems)
	}
	return library.problems
}
