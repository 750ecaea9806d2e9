package guard

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

// save follows git add and git commit.
func (g gitCall) save() {
	valued := ""
	if g.verb == "commit" {
		valued = "-m --message -F --file -C -c --author --date --fixup --squash -t --trailer"
	}
	o := parseOptions(g.args, valued)
	g.rewritten = g.rewritten || o.has("--amend")
	repo := g.toRecord(o.operands...)
	if repo == nil || o.has("--dry-run -p --patch --interactive -N --intent-to-add") {
		return
	}
	match := g.pathspec(repo, o.operands)
	switch {
	case g.verb == "commit":
		if o.has("-a --all") || len(o.operands) > 0 {
			repo.Add(match, false, false)
		}
		repo.Commit(match)
	case !o.has("-n") && (len(o.operands) > 0 || o.has("-A --all -u --update")):
		repo.Add(match, !o.has("-u --update"), o.has("-f --force"))
	}
}

// revisionAndPaths splits operands as git does for reset and checkout.
func (g gitCall) revisionAndPaths(o options) (revision string, paths []string) {
	switch first := nth(o.operands, 0); {
	case o.dashes == 0 || first == "" || g.listsChanges(first):
		return "", o.operands
	case o.dashes > 0 || g.node(first) == nil && !strings.ContainsAny(first, "*?[") && first[0] != ':' && first != ".":
		return first, o.operands[1:]
	}
	// A branch wins over a file of the same name.
	if repo := g.visibleRepo(); repo != nil && repo.FullName(o.operands[0]) != "" {
		return o.operands[0], o.operands[1:]
	}
	return "", o.operands
}

// listsChanges says whether an unknown text is git's own report of what has changed.
func (g gitCall) listsChanges(text string) bool {
	return isUnknown(text) && (strings.HasPrefix(g.spell(text), "$(git diff") || strings.HasPrefix(g.spell(text), "$(git status"))
}

// commitFor is what Restore takes for a revision: empty for HEAD, and for what names no commit.
func commitFor(repo *world.Repo, revision string) string {
	if revision == "" || oneOf(revision, "HEAD @") {
		return ""
	}
	return repo.Resolve(revision)
}

func (g gitCall) wipe(repo *world.Repo, revision string) {
	repo.Restore(world.Everything, commitFor(repo, revision), world.Restoring{Index: true})
}

func (g gitCall) reset() {
	o := parseOptions(g.args, "")
	if !o.has("--hard --keep --merge") {
		revision, paths := g.revisionAndPaths(o)
		g.rewritten = g.rewritten || revision != "" && revision != "HEAD"
		repo := g.visibleRepo()
		if repo == nil || o.has("-p --patch") || slices.ContainsFunc(o.operands, isUnknown) {
			return
		}
		if !o.has("--soft") {
			repo.Unstage(g.pathspec(repo, paths))
		}
		if revision != "" && len(paths) == 0 {
			repo.Rewind(revision)
		}
		return
	}
	revision := cmp.Or(nth(o.operands, 0), "HEAD")
	repo := g.toDestroy(revision)
	if repo == nil {
		return
	}
	if o.has("--hard") {
		g.wipe(repo, revision)
	}
	if !oneOf(revision, "HEAD @") && repo.Resolve(revision) != "" {
		g.rewritten = true
		repo.SetRef(repo.Head(), revision)
	}
}

// checkout also follows git switch.
func (g gitCall) checkout() {
	o := parseOptions(g.args, "-b -B -c -C --create --force-create --orphan --pathspec-from-file")
	revision, paths := nth(o.operands, 0), []string(nil)
	created := o.value("-b -B -c -C --create --force-create --orphan")
	if g.verb == "checkout" && created == "" {
		revision, paths = g.revisionAndPaths(o)
	}
	if file := o.value("--pathspec-from-file"); file != "" {
		paths = []string{g.unknown("$(cat " + file + ")")}
	}
	if len(paths) > 0 {
		g.checkoutPaths(o, revision, paths)
		return
	}
	g.switched = true
	force, resets := o.has("-f --force --discard-changes"), o.has("-B -C --force-create")
	repo := g.toRecord(revision, created)
	if force || resets {
		repo = g.toDestroy(created)
	}
	if repo == nil {
		return
	}
	if force {
		g.wipe(repo, revision)
	}
	if created != "" {
		repo.SetRef("refs/heads/"+created, cmp.Or(revision, "HEAD"))
	}
	if target := cmp.Or(created, revision); target != "" {
		repo.Switch(target)
	}
}

func (g gitCall) checkoutPaths(o options, revision string, paths []string) {
	if o.has("-p --patch") && g.stdin == nil {
		return // git asks about each change
	}
	switch repo := g.toDestroy(paths...); {
	case repo == nil:
	case o.has("--ours --theirs"):
		// Choosing a side of a conflict is no loss, but any other file that matches is overwritten too.
		match := g.pathspec(repo, paths)
		repo.RestoreFromIndex(func(name string) bool { return match(name) && !repo.InConflict(name) })
	case revision == "":
		repo.RestoreFromIndex(g.pathspec(repo, paths))
	case revision != "HEAD" && !isUnknown(revision) && repo.Resolve(revision) == "" && repo.Tracks(repo.Relative(filepath.Join(g.dir, revision))):
		repo.RestoreFromIndex(g.pathspec(repo, append(paths, revision))) // a tracked file that is gone
	default:
		repo.Restore(g.pathspec(repo, paths), commitFor(repo, revision), world.Restoring{Index: true, Overlay: true})
	}
}

func (g gitCall) restore() {
	o := parseOptions(g.args, "-s --source --pathspec-from-file")
	if file := o.value("--pathspec-from-file"); file != "" {
		o.operands = []string{g.unknown("$(cat " + file + ")")}
	}
	staged, source := o.has("-S --staged"), o.value("-s --source")
	switch {
	case len(o.operands) == 0:
	case staged && !o.has("-W --worktree"):
		gitCall{g.walker, "reset", append([]string{"--"}, o.operands...), g.config}.reset()
	case !staged && source == "":
		g.checkoutPaths(o, "", o.operands)
	default:
		if repo := g.toDestroy(o.operands...); repo != nil {
			repo.Restore(g.pathspec(repo, o.operands), commitFor(repo, source), world.Restoring{Index: staged})
		}
	}
}

// overwriteTree follows the plumbing behind checkout and reset.
func (g gitCall) overwriteTree() {
	o := parseOptions(g.args, "--prefix")
	fromIndex := g.verb == "checkout-index" && o.has("-f --force") && !o.has("--prefix")
	if !fromIndex && (!o.has("--reset") || !o.has("-u")) {
		return
	}
	if repo := g.toDestroy(o.operands...); repo != nil && fromIndex {
		repo.RestoreFromIndex(g.pathspec(repo, o.operands))
	} else if repo != nil {
		g.wipe(repo, nth(o.operands, 0))
	}
}

// apply follows `git diff | git apply -R`, which undoes the changes.
func (g gitCall) apply() {
	o := parseOptions(g.args, "")
	if o.has("-R --reverse") && !o.has("--cached --check --stat --dry-run") && g.stdin != nil && g.listsChanges(g.readUnlisted(g.stdin)) {
		g.checkoutPaths(options{}, "", []string{"."})
	}
}

func (w *walker) patch(c call) status {
	gitCall{w, "apply", c.args[1:], nil}.apply()
	return w.unfollowed(c)
}

func (g gitCall) clean() {
	o := parseOptions(g.args, "-e --exclude")
	if o.has("-n --dry-run") || !o.has("-f --force -i --interactive") && !oneOf(g.setting("clean.requireforce"), "false no off 0") {
		return
	}
	repo := g.toDestroy(o.operands...)
	if repo == nil {
		return
	}
	specs := orElse(o.operands, ".")
	repo.LoseRewound()
	entersFolders := o.has("-d") || len(o.operands) > 0
	entries := repo.Entries(g.pathspec(repo, specs))
	for _, spec := range specs { // one that lies inside an ignored folder
		if full, _ := g.locate(spec, false); o.has("-x -X") && world.Within(full, repo.Root) && repo.Ignores(repo.Relative(full)) {
			entries = append(entries, world.Entry{Name: repo.Relative(full), Ignored: true, Node: g.world.At(full)})
		}
	}
	for _, e := range entries {
		full, parent := filepath.Join(repo.Root, e.Name), path.Dir(e.Name)
		excluded := slices.ContainsFunc(o.values("-e --exclude"), func(pattern string) bool { return ignoreMatch(pattern, e.Name) })
		switch {
		case e.InIndex || e.Node == nil:
		case o.has("-X") && !e.Ignored && !excluded, !o.has("-X") && (excluded || e.Ignored && !o.has("-x")):
		case !entersFolders && (e.Node.Is(world.Dir) || !o.has("-X") && parent != "." && !repo.TracksBelow(parent)):
		case g.world.At(filepath.Join(full, ".git")) != nil && len(o.values("-f --force")) < 2:
		default:
			g.world.Remove(full, world.Deleted)
		}
	}
}

// ignoreMatch matches a path, or a folder that it lies in, with a pattern as in .gitignore.
func ignoreMatch(pattern, name string) bool {
	pattern = strings.TrimSuffix(pattern, "/")
	for ; name != "."; name = path.Dir(name) {
		if wildcard(strings.TrimPrefix(pattern, "/"), name) || wildcard(pattern, path.Base(name)) {
			return true
		}
	}
	return false
}

func (g gitCall) rm() {
	o := parseOptions(g.args, "")
	if o.has("-n --dry-run") || len(o.operands) == 0 {
		return
	}
	// Without force, git refuses to remove anything that has changes.
	repo := g.toChange(o.has("-f --force"), o.operands...)
	if repo == nil {
		return
	}
	if match := g.pathspec(repo, o.operands); o.has("-f --force --cached") || !repo.HasChanges(match) {
		repo.Untrack(match, o.has("--cached"))
	}
}

func (g gitCall) mv() {
	o := parseOptions(g.args, "")
	if len(o.operands) < 2 || o.has("-n --dry-run") {
		return
	}
	sources, destination := o.operands[:len(o.operands)-1], last(o.operands)
	g.transferAll(sources, destination, transfer{move: true, keep: !o.has("-f --force")})
	if repo := g.toRecord(o.operands...); repo != nil {
		repo.Add(g.pathspec(repo, []string{destination}), true, false)
	}
}

func (g gitCall) stash() {
	o := parseOptions(g.args, "-m --message")
	verb, operands := "push", o.operands
	if o.dashes != 0 && len(operands) > 0 {
		verb, operands = operands[0], operands[1:]
	}
	at := max(0, atoi(strings.Trim(nth(operands, 0), "stah@{}")))
	switch verb {
	case "save":
		operands = nil
		fallthrough
	case "push":
		if repo := g.toRecord(operands...); repo != nil && !o.has("-p --patch -S --staged") {
			repo.Stash(g.pathspec(repo, operands), o.has("-u --include-untracked -a --all"), o.has("-a --all"))
		}
	case "apply", "pop":
		if repo := g.toRecord(operands...); repo != nil && repo.ApplyStash(at) && verb == "pop" {
			repo.DropStash(at)
		}
	case "drop":
		if repo := g.toDestroy(operands...); repo != nil {
			repo.DropStash(at)
		}
	case "clear":
		for repo := g.toDestroy(); repo != nil && repo.DropStash(0); {
			continue
		}
	}
}

// otherTree follows the commands that make or remove a working tree beside or inside this one.
func (g gitCall) otherTree() {
	o := parseOptions(g.args, "-b -B --branch --depth -o --origin -c --config --filter --reference")
	verb, operands := nth(o.operands, 0), from(o.operands, 1)
	if name := o.value("-B"); name != "" {
		g.setBranch(options{operands: append([]string{name}, from(operands, 1)...)}, true)
	}
	switch force := o.has("-f --force"); {
	case g.verb == "clone" || g.verb == "worktree" && verb == "add":
		name := cmp.Or(nth(operands, 0), strings.TrimSuffix(path.Base(verb), ".git"))
		if dir, ok := g.locate(name, true); ok && g.world.At(dir) == nil {
			g.world.MakeDir(filepath.Join(dir, ".git"))
		}
	case g.verb == "worktree" && verb == "remove":
		// Without force git refuses if there are changes, but it still deletes ignored files.
		dir, ok := g.locate(nth(operands, 0), true)
		if force && (!ok || g.world.At(dir) == nil) {
			g.remove(nth(operands, 0), true)
		} else if ok && g.world.At(filepath.Join(dir, ".git")).Is(world.File) && (force || g.world.Repo(dir).IsClean()) {
			g.world.Remove(dir, world.Deleted)
		}
	case g.verb == "submodule" && (verb == "foreach" || force && oneOf(verb, "deinit update")):
		g.eachSubmodule(verb, operands)
	}
}

func (g gitCall) eachSubmodule(verb string, operands []string) {
	repo := g.visibleRepo()
	if repo == nil {
		return
	}
	for _, name := range repo.Submodules() {
		dir := filepath.Join(repo.Root, name)
		switch {
		case g.world.At(filepath.Join(dir, ".git")) == nil:
		case verb == "foreach":
			command := leadingOptions(g.args[slices.Index(g.args, verb)+1:], "").operands
			g.newShell("", nil, strings.Join(command, " "), func(text string) status {
				g.dir = dir
				return g.shell(text)
			})
		case !g.pathspec(repo, operands)(name):
		case verb == "deinit":
			g.world.Remove(dir, world.Deleted)
		default:
			g.wipe(g.world.Repo(dir), "")
		}
	}
}
