// Package rules owns the rule library: Markdown files in git that agents search and read, and the two tools
// by which they propose changes to it.
//
// The files as they lie in the directory are the library, so a change by hand counts at once.
package rules

import (
	"slices"
	"strings"
	"time"
)

// Rule is one active rule. It is shared between readers, and never changed.
type Rule struct {
	ID      string
	Title   string
	Trigger string // when the rule applies
	Body    string
	Tags    []string
	Project string   // empty for a rule that holds in every project
	Paths   []string // globs; none for a rule that holds for every file
	// OnRequest is Cursor's or Copilot's rule that is attached to no file, and is read only when someone asks for it.
	OnRequest bool

	// Where it came from. A rule that was written by hand may have none of these.
	Source     string // the reflection that led to it
	Replaces   string
	ProposedBy string
	EditedBy   []string // the people who changed its words before it was accepted
	AcceptedBy []string
	AcceptedAt time.Time
	Action     string

	Path    string // of its file, from the library's directory, with slashes
	Version string // changes whenever its file does

	projectHash string // Aristotle's name for the project
	// pathID is the id that its path gives it, if its file names none. It is used when another rule has its file's name.
	pathID string
	// untitled says that its file has neither a title nor front matter above a heading.
	untitled bool
	terms    terms
}

// Problem is something that keeps part of the library from being read or shared.
type Problem struct {
	File   string // empty if it concerns the whole library
	Reason string
}

func (p Problem) String() string {
	if p.File == "" {
		return p.Reason
	}
	return p.File + ": " + p.Reason
}

func (r *Rule) hasTag(tag string) bool {
	return slices.ContainsFunc(r.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
}

func (r *Rule) sameScope(other *Rule) bool {
	return strings.EqualFold(r.Project, other.Project) && slices.Equal(r.Paths, other.Paths) && r.OnRequest == other.OnRequest
}

// project is a project's name, and the hash under which Aristotle files it.
type project struct{ name, hash string }

func projectNamed(name string) project {
	if name = strings.TrimSpace(name); name == "" {
		return project{}
	}
	return project{name, projectHash(name)}
}

func (r *Rule) belongsTo(p project) bool {
	return strings.EqualFold(r.Project, p.name) || r.projectHash != "" && r.projectHash == p.hash
}

func (r *Rule) holdsIn(p project) bool { return r.Project == "" || p.name == "" || r.belongsTo(p) }

// saysTheSame reports whether two rules differ in nothing that an agent is told.
func (r *Rule) saysTheSame(other *Rule) bool {
	return withoutLineBreaks(r.Title) == withoutLineBreaks(other.Title) && withoutLineBreaks(r.Trigger) == withoutLineBreaks(other.Trigger) && r.Body == other.Body &&
		r.sameScope(other) && slices.Equal(r.Tags, other.Tags)
}
