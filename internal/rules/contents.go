package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// maxProjectsNamed is how many projects a note lists.
const maxProjectsNamed = 20

// contents is the library at one moment. It stays the same value for as long as no file changes.
type contents struct {
	rules    []*Rule // by title
	byID     map[string]*Rule
	problems []Problem
	index    func() wordIndex // made at its first use
}

func contentsOf(files map[string]*file) *contents {
	c := &contents{byID: make(map[string]*Rule, len(files))}
	// Of files that claim one id, one with a title keeps it. Then the shorter name does, so that an original beats its copy.
	rank := func(name string) int {
		if r := files[name].rule; r != nil && r.untitled {
			return len(name) + maxFileBytes
		}
		return len(name)
	}
	names := slices.SortedFunc(maps.Keys(files), func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
	var unnamed []*Rule
	for _, name := range names {
		switch f := files[name]; {
		case f.problem != "":
			c.problems = append(c.problems, Problem{name, f.problem})
		case f.rule == nil:
		case c.byID[f.rule.ID] != nil && f.rule.pathID != "":
			unnamed = append(unnamed, f.rule)
		default:
			c.add(f.rule)
		}
	}
	for _, r := range unnamed {
		renamed := *r
		if renamed.ID = r.pathID; c.byID[r.pathID] != nil {
			renamed.ID = fmt.Sprintf("%s-%.6s", r.pathID, versionOf([]byte(r.Path)))
		}
		c.add(&renamed)
	}
	order := make(map[*Rule]string, len(c.rules))
	for _, r := range c.rules {
		order[r] = strings.ToLower(r.Title) + "\x00" + r.ID
		// An id that was given for a clash still works once the clash is over.
		if r.pathID != "" && c.byID[r.pathID] == nil {
			c.byID[r.pathID] = r
		}
	}
	slices.SortFunc(c.rules, func(a, b *Rule) int { return strings.Compare(order[a], order[b]) })
	c.index = sync.OnceValue(func() wordIndex { return indexOf(c.rules) })
	return c
}

func (c *contents) add(r *Rule) {
	if holder := c.byID[r.ID]; holder != nil {
		c.problems = append(c.problems, Problem{r.Path, fmt.Sprintf("%s has the same id, %s; give this one another", holder.Path, r.ID)})
		return
	}
	c.byID[r.ID], c.rules = r, append(c.rules, r)
}

// first returns the first active rule that fits, or nil.
func (c *contents) first(fits func(*Rule) bool) *Rule {
	if i := slices.IndexFunc(c.rules, fits); i >= 0 {
		return c.rules[i]
	}
	return nil
}

// replacing returns the active rule that took the place of the one with this id, or nil.
func (c *contents) replacing(id string) *Rule {
	return c.first(func(r *Rule) bool { return id != "" && r.Replaces == id })
}

// noteOn warns of a project that has no rule of its own while others do, since its name may be mistyped.
func (c *contents) noteOn(projectName string) string {
	in := projectNamed(projectName)
	if in.name == "" {
		return ""
	}
	projects := map[string]bool{}
	for _, r := range c.rules {
		if r.belongsTo(in) {
			return ""
		}
		projects[r.Project] = true
	}
	if delete(projects, ""); len(projects) == 0 {
		return ""
	}
	return fmt.Sprintf("No rule belongs to the project %s. The library's projects are %s.", quoted(in.name), listed(slices.Sorted(maps.Keys(projects)), maxProjectsNamed))
}
