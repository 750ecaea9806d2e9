package guard

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

// gitCall is one git command, after git's own options.
type gitCall struct {
	*walker
	verb   string
	args   []string
	config map[string]string // from -c
}

// gitVerbs destroy nothing, and no alias can replace them.
const gitVerbs = "status log diff show blame annotate grep init remote config describe shortlog am format-patch " +
	"bundle cat-file ls-tree ls-remote rev-list merge-base name-rev for-each-ref show-ref symbolic-ref check-ignore " +
	"check-attr count-objects fsck help version notes range-diff diff-tree diff-index diff-files difftool mergetool hash-object " +
	"update-index write-tree commit-tree verify-commit verify-tag cherry whatchanged show-branch sparse-checkout maintenance " +
	"repack pack-refs rerere var lfs subtree pull cherry-pick revert"

func (w *walker) git(c call) status {
	o := leadingOptions(c.args[1:], "-C -c --git-dir --work-tree --namespace --config-env")
	if len(o.operands) == 0 || o.has("--help --version") {
		return likely
	}
	return w.subshell(func() status {
		g := gitCall{w, o.operands[0], o.operands[1:], map[string]string{}}
		for _, setting := range o.values("-c") {
			name, value, _ := strings.Cut(setting, "=")
			g.config[strings.ToLower(name)] = value
		}
		for _, dir := range o.values("-C") {
			w.enter(dir)
		}
		gitDir, tree := cmp.Or(o.value("--git-dir"), w.getenv("GIT_DIR")), cmp.Or(o.value("--work-tree"), w.getenv("GIT_WORK_TREE"))
		if gitDir != "" {
			given, _ := w.locate(gitDir, true)
			if usual, _ := w.locate(cmp.Or(tree, ".")+"/.git", true); given != usual {
				tree = w.unknown(gitDir)
			}
		}
		w.enter(tree)
		if !slices.Contains(g.args, "--help") && nth(g.args, 0) != "-h" {
			g.follow()
		}
		return likely
	})
}

func (g gitCall) follow() {
	follow := table[func()]{
		{"add stage commit", g.save},
		{"reset", g.reset},
		{"checkout switch", g.checkout},
		{"restore", g.restore},
		{"checkout-index read-tree", g.overwriteTree},
		{"apply", g.apply},
		{"archive", g.archive},
		{"fetch", g.fetch},
		{"bisect", g.bisect},
		{"clean", g.clean},
		{"rm", g.rm},
		{"mv", g.mv},
		{"stash", g.stash},
		{"branch", g.branch},
		{"tag update-ref", g.tag},
		{"merge rebase", g.merge},
		{"push", g.push},
		{"worktree submodule clone", g.otherTree},
		{"reflog gc prune filter-branch filter-repo", g.forget},
		{"rev-parse ls-files", g.list},
		{gitVerbs, func() {}},
	}.find(g.verb)
	if follow == nil {
		follow = g.alias
	}
	printed := len(g.stdout.parts)
	if follow(); len(g.stdout.parts) == printed {
		g.printUnknown(g.words())
	}
}

func (g gitCall) bisect() {
	if nth(g.args, 0) == "run" {
		g.start(call{args: g.args[1:]})
	}
}

func (g gitCall) words() []string { return append([]string{"git", g.verb}, g.args...) }

func (g gitCall) setting(name string) string {
	if value, ok := g.config[name]; ok {
		return value
	}
	if dir, ok := g.locate(".", true); ok {
		return g.world.GitConfig(dir)[name]
	}
	return ""
}

func (g gitCall) alias() {
	definition := g.setting("alias." + strings.ToLower(g.verb))
	switch line, isLine := strings.CutPrefix(definition, "!"); {
	case isLine:
		if repo := g.visibleRepo(); repo != nil {
			g.dir = repo.Root
		}
		g.newShell("", g.args, line+` "$@"`, g.shell)
	case isUnknown(g.verb):
		g.askUnknown("Runs git "+g.verb, g.verb)
	case definition == "":
		g.otherProgram(call{args: g.words()})
	default:
		g.start(call{args: slices.Concat([]string{"git"}, splitQuoted(definition, `"'`), g.args)})
	}
}

// visibleRepo is the repository on the disk in which the command runs, or nil.
func (g gitCall) visibleRepo() *world.Repo {
	dir, ok := g.locate(".", true)
	if !ok || g.world.At(dir) == nil {
		return nil
	}
	repo := g.world.Repo(dir)
	for at := dir; repo != nil && at != repo.Root; at = filepath.Dir(at) {
		if g.world.At(filepath.Join(at, ".git")) != nil {
			return nil // the line has made or moved this one
		}
	}
	return repo
}

// toDestroy gives the repository for a command that may destroy something. If that or an operand cannot be worked
// out, it asks, and gives nil.
func (g gitCall) toDestroy(operands ...string) *world.Repo {
	dir, located := g.locate(".", true)
	if located && g.world.At(dir) == nil && g.world.Protected(dir) != "" {
		command := "Runs " + strings.Join(g.words(), " ")
		g.ask(finding{reason: "the guard finds no repository to look at, outside the project", effect: command + " in " + g.world.Show(dir), target: dir})
		return nil
	}
	if at := slices.IndexFunc(operands, isUnknown); at >= 0 || !located {
		g.askUnknown("Runs "+strings.Join(g.words(), " "), nth(operands, at))
		return nil
	}
	return g.visibleRepo()
}

// toRecord gives the repository for a command that only saves or rearranges, if such commands are being followed.
func (g gitCall) toRecord(operands ...string) *world.Repo {
	if g.skippedGit = true; !g.followsGit || slices.ContainsFunc(operands, isUnknown) {
		return nil
	}
	return g.visibleRepo()
}

// toChange is for a command that destroys only with force.
func (g gitCall) toChange(force bool, operands ...string) *world.Repo {
	if force {
		return g.toDestroy(operands...)
	}
	return g.toRecord(operands...)
}

// pathspec matches what the specs name, from the working directory. With none, it matches everything.
func (g gitCall) pathspec(repo *world.Repo, specs []string) world.Match {
	var included, excluded []string
	for _, spec := range specs {
		magic := ""
		if rest, ok := strings.CutPrefix(spec, ":("); ok {
			magic, spec, _ = strings.Cut(rest, ")")
		} else if rest, ok := strings.CutPrefix(spec, ":"); ok {
			spec = strings.TrimLeft(rest, "/!^")
			magic = rest[:len(rest)-len(spec)]
		}
		if strings.Contains(magic, "/") || strings.Contains(magic, "top") {
			spec = filepath.Join(repo.Root, spec)
		}
		full, _ := g.locate(cmp.Or(strings.TrimSuffix(spec, "/"), "."), false)
		switch {
		case !world.Within(full, repo.Root):
			included = append(included, "\x00")
		case strings.ContainsAny(magic, "!^") || strings.Contains(magic, "exclude"):
			excluded = append(excluded, repo.Relative(full))
		default:
			included = append(included, repo.Relative(full))
		}
	}
	return func(name string) bool {
		covers := func(spec string) bool {
			return spec == "" || name == spec || strings.HasPrefix(name, spec+"/") || strings.ContainsAny(spec, "*?[") && wildcard(spec, name)
		}
		return (len(included) == 0 || slices.ContainsFunc(included, covers)) && !slices.ContainsFunc(excluded, covers)
	}
}

// list prints the answers of git that lines take operands from.
func (g gitCall) list() {
	o, repo := parseOptions(g.args, ""), g.visibleRepo()
	switch {
	case repo != nil && g.verb == "rev-parse" && o.has("--show-toplevel"):
		g.print(repo.Root + "\n")
	case repo != nil && g.verb == "rev-parse" && o.has("--abbrev-ref") && last(g.args) == "HEAD":
		g.printBranch()
	case repo != nil && g.verb == "ls-files" && !slices.ContainsFunc(g.args, isUnknown) && !o.has("-s -t -v --stage --full-name"):
		ending, prefix := "\n", repo.Relative(g.dir)
		if o.has("-z") {
			ending = "\x00"
		}
		match, here := g.pathspec(repo, o.operands), g.pathspec(repo, []string{"."})
		g.printListing(call{args: g.words()}, ending, func() (names []string) {
			for _, name := range listFiles(repo, o) {
				if match(name) && here(name) {
					names = append(names, path.Clean("./"+name[len(prefix):]))
				}
			}
			return names
		})
	}
}

func listFiles(repo *world.Repo, o options) (names []string) {
	if !o.has("-o --others -m --modified -d --deleted") {
		return repo.Tracked()
	}
	for _, e := range repo.Entries(world.Everything) {
		other := !e.InIndex && (e.Ignored == o.has("-i --ignored") || !o.has("--exclude-standard"))
		if other && o.has("-o --others") || e.InIndex && (o.has("-m --modified") || e.Node == nil && o.has("-d --deleted")) {
			names = append(names, e.Name)
		}
	}
	return names
}

func (g gitCall) printBranch() {
	if branch := world.Branch(g.dir); branch != "" && !g.switched {
		g.print(branch + "\n")
	}
}
