package rules

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/rules/gitrepo"
	"github.com/yesonce/yesonce/internal/text/visible"
)

// authorship says who proposed and accepted a change. In a preview, nobody has accepted yet.
type authorship struct {
	action     string
	agent      string
	editedBy   []string
	acceptedBy []string
	at         time.Time
}

// change is what a request does to the library as it is now.
type change struct {
	added, removed *Rule
	files          map[string][]byte // nil removes a file
	removedText    []byte
	untracked      bool // git has never held the removed rule's file
	uncommitted    bool // the removed rule's file differs from the last commit
	// compared must stay the same from the preview to the commit. It covers no other rule.
	compared string
}

func cannotApply(format string, args ...any) *action.Error {
	return action.Errorf(action.CodeInvalidArgs, "It cannot apply: "+format+".", args...)
}

// plan works out a change, and has no effect. A request that cannot apply is an *action.Error.
func (l *Library) plan(request Request, by authorship) (*change, error) {
	c := &change{files: map[string][]byte{}, compared: "new"}
	var inherited []field
	if request.Removes != "" {
		committed, err := l.planRemoval(c, request.Removes, by)
		if err != nil {
			return nil, err
		}
		if committed != nil && request.Rule != nil {
			inherited = l.directory.layout.inherited(committed)
			c.compared += "\n" + (&document{fields: inherited}).header()
		}
		c.compared = strings.TrimSpace(c.compared)
	}
	if request.Rule == nil {
		return c, nil
	}
	r := request.InPlaceOf(c.removed)
	if !r.saysTheSame(request.Rule) {
		c.compared += fmt.Sprintf("\nkeeps %q %q %q", r.Project, r.Tags, r.Paths)
	}
	return c, l.planAddition(c, *r, inherited, by)
}

// planRemoval returns the rule as git holds it, or nil. Only that may go into a commit: the rest is someone's own work.
func (l *Library) planRemoval(c *change, id string, by authorship) (*document, error) {
	if c.removed = l.directory.find(id); c.removed == nil {
		return nil, l.missing(id)
	}
	var err error
	if c.removedText, err = os.ReadFile(l.directory.abs(c.removed.Path)); err != nil {
		return nil, fmt.Errorf("%s: %s", c.removed.Path, causeOf(err))
	}
	committed, err := l.repo.Committed(c.removed.Path)
	if err != nil {
		return nil, err
	}
	if c.untracked = committed == nil; c.untracked {
		committed = c.removedText // a commit of its own comes first
	}
	c.files[c.removed.Path], c.compared = nil, versionOf(c.removedText)
	c.uncommitted = lineEnds.Replace(string(committed)) != lineEnds.Replace(string(c.removedText))
	d, err := parseDocument(committed)
	if err != nil {
		return nil, nil //nolint:nilerr // Git has no readable version, so there is nothing to carry over.
	}
	if name, archived := l.directory.layout.archive(c.removed.Path, d, by); archived != nil {
		for n, first := 1, name; l.taken(name); n++ {
			name = fmt.Sprintf("%s/%s_%d.md", path.Dir(first), stem(first), n)
		}
		c.files[name] = archived.bytes()
	}
	return d, nil
}

func (l *Library) missing(id string) error {
	if r := l.directory.current().replacing(id); r != nil {
		return cannotApply("the rule %.100q was already replaced by %q", id, r.ID).Then("Read that rule, and name it instead if it still needs to change.")
	}
	return cannotApply("there is no active rule %.100q", id).Then("It may have been retired. List the rules, and use one of their ids.")
}

func (l *Library) taken(name string) bool {
	_, err := os.Lstat(l.directory.abs(name))
	return err == nil
}

func (l *Library) planAddition(c *change, r Rule, inherited []field, by authorship) error {
	library := l.directory.current()
	if same := library.first(r.saysTheSame); same != nil {
		return cannotApply("the rule %q already says exactly this", same.ID).
			Then("Nothing needs to be done. To change that rule, propose the new text with replaces set to its id.")
	}
	r.Action, r.ProposedBy, r.EditedBy, r.AcceptedBy, r.AcceptedAt = by.action, by.agent, by.editedBy, by.acceptedBy, by.at
	for attempt := 0; attempt == 0 || library.byID[r.ID] != nil || l.taken(r.Path); attempt++ {
		l.directory.layout.name(&r, c.removed, attempt)
	}
	d, err := l.directory.layout.write(&r, inherited)
	if err != nil {
		return cannotApply("%v", err)
	}
	c.added, c.files[r.Path] = &r, d.bytes()
	return nil
}

// diff shows a replacement as a change from the old file to the new one.
func (c *change) diff() string {
	const none = "/dev/null"
	from, to, before, after := none, none, "", ""
	if c.removed != nil {
		from, before = "a/"+visible.Line(c.removed.Path), lineEnds.Replace(string(bytes.ToValidUTF8(c.removedText, []byte("\ufffd"))))
	}
	if c.added != nil {
		to, after = "b/"+visible.Line(c.added.Path), string(c.files[c.added.Path])
	}
	return udiff.Unified(from, to, before, after)
}

// remarks say what the diff leaves out.
func (c *change) remarks() []string {
	var remarks []string
	for name, data := range c.files {
		if data != nil && (c.added == nil || name != c.added.Path) {
			remarks = append(remarks, "The old rule moves to "+visible.Line(name)+".")
		}
	}
	if c.untracked {
		remarks = append(remarks, fmt.Sprintf("Git does not hold %s yet, so it is first committed as it is.", visible.Line(c.removed.Path)))
	}
	if c.uncommitted {
		remarks = append(remarks, fmt.Sprintf("%s has changes that nobody has committed. They stay out of the commit, in a file that ends in %s.",
			visible.Line(c.removed.Path), gitrepo.KeptSuffix))
	}
	return remarks
}

func trailerFor(actionID string) string { return "Yesonce-Action: " + actionID }

// message holds an agent's words only within its first line, so that they cannot pose as a trailer.
func (c *change) message(by authorship) string {
	verb := "Replace"
	if c.added == nil {
		verb = "Retire"
	} else if c.removed == nil {
		verb = "Add"
	}
	lines := []string{verb + " rule: " + clip(cmp.Or(c.added, c.removed).Title, 100), "", trailerFor(by.action), "Proposed-by: " + visible.Line(by.agent)}
	for _, name := range by.editedBy {
		lines = append(lines, "Edited-by: "+visible.Line(name))
	}
	for _, name := range by.acceptedBy {
		lines = append(lines, "Accepted-by: "+visible.Line(name))
	}
	return strings.Join(lines, "\n") + "\n"
}
