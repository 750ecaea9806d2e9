package guard

import (
	"cmp"
	"slices"
	"strings"
)

func (g gitCall) branch() {
	o := parseOptions(g.args, "-u --set-upstream-to --sort --format --contains --no-contains --points-at")
	force := o.has("-f --force -D -M -C")
	switch {
	case o.has("--show-current"):
		g.printBranch()
	case o.has("-r --remotes"): // a fetch brings these back
	case o.has("-d --delete -D"):
		repo := g.toChange(force, o.operands...)
		for _, name := range o.operands {
			if repo == nil || "refs/heads/"+name == repo.Head() {
				continue
			}
			if force || len(repo.Commits([]string{cmp.Or(repo.Resolve(name), "HEAD"), "^HEAD"})) == 0 {
				repo.SetRef("refs/heads/"+name, "")
			}
		}
	case len(o.operands) == 0 || o.has("-l --list -a --all --merged --no-merged -u --set-upstream-to --contains"):
		g.listBranches(o)
	default:
		g.setBranch(o, force)
	}
}

// setBranch makes, moves, renames or copies a branch.
func (g gitCall) setBranch(o options, force bool) {
	repo := g.toChange(force, o.operands...)
	if repo == nil {
		return
	}
	name, start, renames := o.operands[0], cmp.Or(nth(o.operands, 1), "HEAD"), o.has("-m -M --move")
	if (renames || o.has("-c -C --copy")) && len(o.operands) > 1 {
		name, start = start, name
	}
	full, old := "refs/heads/"+name, repo.FullName(start)
	if !force && repo.FullName(full) != "" || old == full || repo.Resolve(start) == "" {
		return
	}
	if repo.SetRef(full, start); renames && old != "" {
		if repo.SetRef(old, ""); old == repo.Head() {
			repo.Switch(name)
		}
	}
}

// listBranches prints the local branches, for a line that goes on to delete them.
func (g gitCall) listBranches(o options) {
	repo := g.visibleRepo()
	unknown := func(given option) bool { return !oneOf(given.name, "--merged -l --list") }
	if repo == nil || slices.ContainsFunc(g.args, isUnknown) || slices.ContainsFunc(o.given, unknown) {
		return
	}
	g.printListing(call{args: g.words()}, "\n", func() (listing []string) {
		for _, name := range repo.Refs("refs/heads/") {
			if o.has("--merged") {
				into := repo.Resolve(cmp.Or(o.value("--merged"), nth(o.operands, 0), "HEAD"))
				if into != "" && len(repo.Commits([]string{repo.Resolve(name), "^" + into})) > 0 {
					continue
				}
			} else if len(o.operands) > 0 && !slices.ContainsFunc(o.operands, func(pattern string) bool { return wildcard(pattern, shortRef(name)) }) {
				continue
			}
			if name == repo.Head() {
				listing = append(listing, "* "+shortRef(name))
			} else {
				listing = append(listing, "  "+shortRef(name))
			}
		}
		return listing
	})
}

// tag also follows git update-ref.
func (g gitCall) tag() {
	o := parseOptions(g.args, "-m --message -F --file -u")
	if len(o.operands) == 0 || o.has("-l --list -v --contains --points-at") {
		return
	}
	repo := g.toChange(g.verb == "update-ref" || o.has("-d --delete -f --force"), o.operands...)
	switch name := o.operands[0]; {
	case repo == nil:
	case g.verb == "update-ref" && name == "refs/stash":
		gitCall{g.walker, "stash", []string{"clear"}, g.config}.stash()
	case g.verb == "update-ref" && o.has("-d"):
		repo.SetRef(repo.FullName(name), "")
	case g.verb == "update-ref":
		repo.SetRef(cmp.Or(repo.FullName(name), name), cmp.Or(nth(o.operands, 1), "HEAD"))
	case o.has("-d --delete"):
		for _, name := range o.operands {
			repo.SetRef("refs/tags/"+name, "")
		}
	case o.has("-f --force") || repo.FullName("refs/tags/"+name) == "":
		repo.SetRef("refs/tags/"+name, cmp.Or(nth(o.operands, 1), "HEAD"))
	}
}

// merge also follows git rebase.
func (g gitCall) merge() {
	o := parseOptions(g.args, "-m -s --strategy -X --strategy-option --onto -x --exec")
	switch g.verb {
	case "rebase":
		for _, line := range o.values("-x --exec") {
			g.newShell("", nil, line, g.shell)
		}
		g.rewritten = true
	case "merge":
		if repo := g.toRecord(o.operands...); repo != nil {
			for _, revision := range o.operands {
				repo.Keep(revision)
			}
		}
	}
}

// fetch follows a forced fetch into a local branch.
func (g gitCall) fetch() {
	o := parseOptions(g.args, "--depth -j")
	g.rewritten = true
	for _, refspec := range from(o.operands, 1) {
		source, name, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
		name = strings.TrimPrefix(name, "refs/heads/")
		if name == "" || strings.HasPrefix(name, "refs/") || refspec[0] != '+' && !o.has("-f --force") {
			continue
		}
		if remote := o.operands[0]; remote != "." {
			source = remote + "/" + strings.TrimPrefix(source, "refs/heads/")
		}
		if repo := g.toDestroy(name); repo != nil {
			repo.SetRef("refs/heads/"+name, source)
		}
	}
}

// forget is for the commands that take away git's own means of bringing work back.
func (g gitCall) forget() {
	o := parseOptions(g.args, "")
	effect := "Rewrites the whole history"
	switch g.verb {
	case "reflog":
		if effect = "Erases the reflog"; !oneOf(nth(o.operands, 0), "expire delete drop") {
			return
		}
	case "gc", "prune":
		when := cmp.Or(o.value("--prune"), g.config["gc.pruneexpire"])
		if effect = "Erases the unreachable commits and files"; g.verb == "gc" && oneOf(cmp.Or(when, "never"), "never 2.weeks.ago") {
			return
		}
	}
	repo := g.visibleRepo()
	if o.has("-n --dry-run --analyze") || repo != nil && g.world.Temporary(repo.Root) {
		return
	}
	where := cmp.Or(g.remote, g.dir)
	if repo != nil {
		where = repo.Root
	}
	g.ask(finding{reason: "git " + g.verb + " cannot be taken back", effect: effect + " of the repository in " + where, target: where})
}
