package guard

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

func (w *walker) tar(c call) status {
	const valued = "-f --file -C --directory --exclude -T --strip-components"
	args := slices.Clone(c.args[1:])
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		args[0] = "-" + strings.ReplaceAll(args[0], "f", "") + strings.Repeat("f", strings.Count(args[0], "f"))
	}
	o := parseOptions(args, valued)
	file, dir := cmp.Or(o.value("-f --file"), "-"), cmp.Or(o.value("-C --directory"), ".")
	switch {
	case o.has("-c --create") && file != "-":
		w.pack(file, w.located(dir, o.operands), o.has("--exclude"), o.has("--remove-files"))
	case o.has("-x --extract --get") && !o.has("-O --to-stdout"):
		w.unpack(file, unpacking{
			dir: dir, only: o.operands, excluded: o.values("--exclude"), strip: atoi(o.value("--strip-components")),
			keep: o.has("-k --keep-old-files --skip-old-files"), backUp: o.has("--backup"),
		})
	}
	return w.unfollowed(c)
}

func (w *walker) zip(c call) status {
	o := parseOptions(c.args[1:], "-x -P")
	file, members := nth(o.operands, 0), w.located(".", from(o.operands, 1))
	if !o.has("-r") {
		members = slices.DeleteFunc(members, func(member string) bool { return w.world.At(member).Is(world.Dir) })
	}
	if file != "-" && w.node(file) == nil && !o.has("-x") { // zip adds to an archive that is there
		w.pack(file, members, false, o.has("-m --move"))
	}
	return w.unfollowed(c)
}

func (w *walker) unzip(c call) status {
	// Without -o it asks about each file, and reads the answer from its input.
	if o := parseOptions(c.args[1:], "-d -x -P"); !o.has("-l -t -p -c -v") {
		keep := o.has("-n") || !o.has("-o") && w.stdin == nil
		w.unpack(nth(o.operands, 0), unpacking{dir: cmp.Or(o.value("-d"), "."), only: from(o.operands, 1), excluded: o.values("-x"), keep: keep})
	}
	return w.unfollowed(c)
}

// compress follows gzip and its kin, which rename each file as they pack or unpack it.
func (w *walker) compress(c call) status {
	ending := map[byte]string{'g': ".gz", 'b': ".bz2", 'x': ".xz", 'u': ".xz"}[c.name()[0]]
	o := parseOptions(c.args[1:], "-S -T")
	how := transfer{move: !o.has("-k --keep"), keep: !o.has("-f --force"), exact: true}
	for _, file := range o.operands {
		switch plain, packed := strings.CutSuffix(file, ending); {
		case o.has("-c --stdout -l --list -t --test -r --recursive") || !w.node(file).Is(world.File):
		case !o.has("-d --decompress") && !strings.Contains(c.name(), "un"):
			w.transferOne(file, file+ending, how)
		case packed:
			w.transferOne(file, plain, how)
		}
	}
	return w.unfollowed(c)
}

// located gives the paths of those operands that can be worked out.
func (w *walker) located(dir string, operands []string) (paths []string) {
	for _, operand := range operands {
		if path, ok := w.locate(joined(dir, operand), false); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

// pack writes an archive, which is a copy of its members unless it leaves some out.
func (w *walker) pack(file string, members []string, partial, removing bool) {
	if path, ok := w.locate(file, true); ok && partial {
		w.world.Archive(path, nil)
	} else if ok {
		w.world.Archive(path, members)
	}
	if removing {
		for _, member := range members {
			w.remove(member, true)
		}
	}
}

// unpacking says which members of an archive go where.
type unpacking struct {
	dir            string
	only, excluded []string
	strip          int  // leading folders
	keep, backUp   bool // a file that is there stays, or is renamed
}

// destination is where a member goes, or empty.
func (u unpacking) destination(name string) string {
	covers := func(pattern string) bool {
		pattern = path.Clean(pattern)
		return wildcard(pattern, path.Clean(name)) || wildcard(pattern+"/*", path.Clean(name))
	}
	excluded := slices.ContainsFunc(u.excluded, func(pattern string) bool { return ignoreMatch(pattern, path.Clean("./"+name)) })
	parts := from(strings.Split(name, "/"), u.strip)
	if len(parts) == 0 || excluded || len(u.only) > 0 && !slices.ContainsFunc(u.only, covers) {
		return ""
	}
	return path.Join(u.dir, path.Join(parts...))
}

// unpack overwrites the files that an archive has other versions of. The file "-" is the input.
func (w *walker) unpack(file string, how unpacking) {
	w.noteWriteTo(how.dir)
	dir, ok := w.locate(how.dir, true)
	mayLose := ok && !how.keep && !how.backUp && !w.world.Temporary(dir) && len(w.world.At(dir).Names()) > 0
	if !mayLose && !world.Within(w.settingsFile(), dir) {
		return
	}
	archive, _ := w.locate(file, true)
	listed := w.archives[archive]
	if file == "-" && w.stdin != nil {
		archive, listed = last(w.stdin.files), w.stdin.members
	}
	overwrite := func(member world.Member) {
		switch path, ok := w.locate(how.destination(member.Name), false); {
		case !ok:
		case !w.world.At(path).Is(world.File) || how.backUp:
			w.noteWrite(path)
		case mayLose && w.world.At(path).DiffersFrom(member):
			w.writeTo(path, nil, false)
		}
	}
	if listed == nil {
		w.world.ReadArchive(archive, overwrite)
		return
	}
	for _, name := range listed() {
		overwrite(world.Member{Name: name})
	}
}

// archive notes what git archive packs, for a later command that unpacks it.
func (g gitCall) archive() {
	o, repo := parseOptions(g.args, "--format --prefix -o --output --remote"), g.visibleRepo()
	if repo == nil || len(o.operands) == 0 || o.has("--remote") {
		return
	}
	dir, match := repo.Relative(g.dir), g.pathspec(repo, from(o.operands, 1))
	members := func() (names []string) {
		for _, name := range repo.FilesOf(cmp.Or(repo.Resolve(o.operands[0]), repo.Resolve("HEAD"))) {
			if rest, below := strings.CutPrefix(name, dir+"/"); match(name) && (below || dir == "") {
				names = append(names, o.value("--prefix")+rest)
			}
		}
		return names
	}
	if file := o.value("-o --output"); file == "" {
		g.stdout.members = members
	} else if path := g.writeTo(file, nil, false); path != "" {
		g.archives[path] = members
	}
}
