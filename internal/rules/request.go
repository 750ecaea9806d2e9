package rules

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
)

const (
	// maxProposalBytes keeps the diff of a rule and the one it replaces within what a preview shows.
	maxProposalBytes = 256 << 10
	maxCachedBytes   = 32 << 20
)

// Request is what one call of a tool asks for: a new rule, the end of an old one, or both.
type Request struct {
	Rule    *Rule  // as it was sent; nil for a retirement
	Removes string // an id, or ""

	// A replacement keeps what it leaves out.
	keepsProject, keepsTags, keepsPaths bool
}

// ReadRequest reads arguments that have passed their tool's schema.
func ReadRequest(tool string, args []byte) (Request, error) {
	var given struct {
		ID, Title, Trigger, Body, Source, Replaces string
		Project                                    *string
		Tags, Paths                                []string
	}
	if err := json.Unmarshal(args, &given); err != nil {
		return Request{}, action.Errorf(action.CodeInvalidArgs, "The arguments are not those of %s: %v.", tool, err)
	}
	if tool == RetireTool {
		return Request{Removes: given.ID}, nil
	}
	if len(args) > maxProposalBytes {
		return Request{}, action.Errorf(action.CodeTooLarge, "The proposal has %d bytes, and the limit is %d.", len(args), maxProposalBytes).
			Then("Agents read a rule whole: say it in fewer words.")
	}
	r := &Rule{
		Title: given.Title, Trigger: given.Trigger, Body: tidyBody(given.Body), Source: given.Source,
		Tags: distinct(given.Tags), Paths: distinct(given.Paths), Replaces: given.Replaces,
	}
	if given.Project != nil {
		r.Project = strings.TrimSpace(*given.Project)
	}
	r.terms = termsOf(r)
	return Request{
		Rule: r, Removes: given.Replaces,
		keepsProject: given.Project == nil, keepsTags: given.Tags == nil, keepsPaths: given.Paths == nil,
	}, nil
}

// check refuses what the schema cannot. The error is an *action.Error.
func (q Request) check() error {
	r := q.Rule
	if r == nil {
		return nil
	}
	for _, part := range [][2]string{{"title", r.Title}, {"trigger", r.Trigger}, {"body", r.Body}, {"source", r.Source}} {
		if strings.TrimSpace(fold(part[1])) == "" {
			return action.Errorf(action.CodeInvalidArgs, "%s holds nothing but white space.", part[0])
		}
	}
	for _, glob := range r.Paths {
		if err := checkGlob(glob); err != nil {
			return action.Errorf(action.CodeInvalidArgs, "%v.", err)
		}
	}
	return nil
}

// InPlaceOf returns the rule that the request would add, with what it keeps of the old one, which may be nil.
func (q Request) InPlaceOf(old *Rule) *Rule {
	if old == nil || q.Rule == nil {
		return q.Rule
	}
	r := *q.Rule
	if q.keepsProject {
		r.Project = old.Project
	}
	if q.keepsTags {
		r.Tags = old.Tags
	}
	if q.keepsPaths {
		r.Paths = old.Paths
	}
	r.OnRequest = old.OnRequest && len(r.Paths) == 0
	return &r
}

func (c *contents) proposed(q Request) *Rule { return q.InPlaceOf(c.byID[q.Removes]) }

// requestOf returns what an action asks for. It is zero if the arguments are gone.
func (l *Library) requestOf(ctx context.Context, id, fingerprint string) (Request, error) {
	if request, known := l.requests.get(fingerprint); known {
		return request, nil
	}
	a, err := l.options.Actions.Action(ctx, id)
	if err != nil || a.Erased {
		return Request{}, err
	}
	request, err := ReadRequest(a.Tool, a.Revision.Args)
	if err != nil {
		return Request{}, nil //nolint:nilerr // A caller's tool once had this name.
	}
	l.requests.put(a.Revision.Fingerprint, request, len(a.Revision.Args))
	return request, nil
}
