package guard

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

// remove deletes what an operand names, and says whether there was something that it could delete.
func (w *walker) remove(operand string, recursive bool) bool {
	path, ok := w.locate(operand, false)
	if !ok {
		w.askIfUnseen("Deletes", operand)
		return true
	}
	node := w.world.At(path)
	if recursive && w.askIfProtected(path) {
		return true
	}
	if node == nil || node.Is(world.Dir) && !recursive {
		return false
	}
	w.world.Remove(path, world.Deleted)
	return true
}

// askIfUnseen is for an operand that cannot be located.
func (w *walker) askIfUnseen(verb, operand string) {
	switch {
	case operand == "" || w.harmlessUnseen(operand):
	case w.remote != "":
		w.askUnknown(verb+" "+joined(w.dir, operand), operand)
	default:
		w.askUnknown(verb+" "+operand, operand)
	}
}

// askIfProtected asks about a recursive delete of a place that always asks, and says whether path is one.
func (w *walker) askIfProtected(path string) bool {
	what := w.world.Protected(path)
	if what == "" {
		return false
	}
	w.ask(finding{
		reason: "a recursive delete of the home, the project's root or anything outside the project always asks",
		effect: "Deletes " + w.world.Show(path) + ", " + what, target: path,
	})
	if path == w.world.Project {
		w.world.Remove(path, world.Deleted) // so that the preview lists what only the project holds
	}
	return true
}

// harmlessUnseen says whether an operand that cannot be located names nothing of worth, whatever it stands for.
func (w *walker) harmlessUnseen(operand string) bool {
	if strings.Contains(operand, "..") {
		return false
	}
	if w.remote != "" {
		known, _, _ := strings.Cut(strings.Map(markAs('\x00'), joined(w.dir, operand)), "\x00")
		return known != "/tmp/" && world.LooksRebuilt(known)
	}
	if !isUnknown(filepath.Base(operand)) && world.ToolsOwn(filepath.Base(operand)) {
		return true
	}
	// What is known is a directory and the start of a name: try all that this could be.
	operand = joined(w.dir, operand)
	dir, start := filepath.Split(operand[:max(0, strings.IndexFunc(operand, isMark))])
	path, ok := w.locate(cmp.Or(dir, "."), true)
	if !ok || dir+start == "" || w.world.Protected(filepath.Join(path, start+"\x01")) != "" {
		return false
	}
	rest := strings.Map(markAs('*'), operand[len(dir):])
	first, _, _ := strings.Cut(rest, "/")
	return !slices.ContainsFunc(w.world.At(path).Names(), func(name string) bool {
		return wildcard(first, name) && !w.world.Expendable(filepath.Join(path, name))
	})
}

func markAs(replacement rune) func(rune) rune {
	return func(r rune) rune {
		if isMark(r) {
			return replacement
		}
		return r
	}
}

// writeTo empties or extends the file that an operand names. It gives the path of a file that it emptied.
func (w *walker) writeTo(operand string, out *stream, appending bool) string {
	if oneOf(operand, "/dev/null /dev/stdout /dev/stderr /dev/tty") || strings.HasPrefix(operand, "/dev/fd/") {
		return ""
	}
	path, ok := w.locate(operand, true)
	if !ok {
		if !appending {
			w.askIfUnseen("Overwrites", operand)
		}
		return ""
	}
	var text func() string
	if out != nil {
		text = func() string { return w.read(out) }
	}
	w.noteWrite(path)
	switch {
	case isDisk(path):
		w.ask(finding{reason: "it writes over a disk", effect: "Overwrites the disk " + path, target: path})
	case appending:
		w.world.Append(path, text)
	default:
		w.world.Write(path, text)
		return path
	}
	return ""
}

func isDisk(path string) bool {
	name, ok := strings.CutPrefix(path, "/dev/")
	return ok && slices.ContainsFunc([]string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/", "md", "dm-"}, func(kind string) bool {
		return strings.HasPrefix(name, kind)
	})
}

// clearOwn lets an agent delete the files that it names one by one, if all were made in its session.
func (w *walker) clearOwn(operands []string) {
	if paths := w.located(".", operands); len(paths) == len(operands) {
		w.world.Disown(paths, w.request.SessionBegan)
	}
}

func (w *walker) rm(c call) status {
	valued := ""
	if c.name() == "shred" {
		valued = "-n -s --iterations --size"
	}
	o := parseOptions(c.args[1:], valued)
	if o.has("--help --version --dry-run") {
		return succeeds
	}
	globs := oneOf(c.name(), "rimraf del-cli")
	recursive := globs || o.has("-r -R --recursive")
	if c.spelledOut && !recursive {
		w.clearOwn(o.operands)
	}
	result := succeeds
	for _, operand := range o.operands {
		names := []string{operand}
		if globs {
			names = w.glob(operand)
		}
		for _, name := range names {
			if c.name() == "shred" {
				w.writeTo(name, nil, false)
			} else if !w.remove(name, recursive) && (!o.has("-f --force") || w.node(name) != nil) {
				result = doubtful
			}
		}
	}
	return result
}

// rmdir takes only empty directories, unless it has the switch of Windows.
func (w *walker) rmdir(c call) status {
	if slices.Contains(c.args, "/s") || slices.Contains(c.args, "/S") {
		return w.cmdCommand(c)
	}
	result := succeeds
	for _, operand := range parseOptions(c.args[1:], "").operands {
		if path, ok := w.locate(operand, false); ok && w.world.At(path).Is(world.Dir) && len(w.world.At(path).Names()) == 0 {
			w.world.Remove(path, world.Deleted)
		} else {
			result = doubtful
		}
	}
	return result
}

// transfer is a move, a copy or a link.
type transfer struct {
	move, link, recursive bool
	keep                  bool // a file that is there stays
	backUp                bool // a file that is there is renamed
	exact                 bool // the destination is the new name, even if it is a directory
}

func (w *walker) moveOrCopy(c call) status {
	o := parseOptions(c.args[1:], "-t --target-directory -S --suffix -m --mode -o --owner -g --group")
	how := transfer{
		move:      c.name() == "mv",
		link:      c.name() == "ln" && o.has("-s --symbolic"),
		recursive: o.has("-r -R -a --recursive --archive"),
		keep:      o.has("-n --no-clobber") || o.has("-i --interactive") && w.stdin == nil || o.value("--update") == "none",
		backUp:    o.has("-b --backup"),
		exact:     o.has("-T --no-target-directory"),
	}
	sources, destination := o.operands, o.value("-t --target-directory")
	if destination == "" && len(sources) > 1 {
		sources, destination = sources[:len(sources)-1], last(sources)
	}
	if c.name() == "ln" {
		path, _ := w.locate(destination, false)
		how.keep, how.exact = !o.has("-f --force"), how.exact || o.has("-n -h") && w.world.At(path).Is(world.Link)
	}
	if destination == "" || o.has("--help") || c.name() == "install" && o.has("-d") {
		return doubtful
	}
	return w.transferAll(sources, destination, how)
}

func (w *walker) transferAll(sources []string, destination string, how transfer) status {
	result := succeeds
	// With several sources the destination must be a directory, which a program that is not followed may have made.
	into := !how.exact && (w.node(destination).Is(world.Dir) || len(sources) > 1)
	for _, source := range sources {
		if w.node(source) == nil {
			w.noteWriteTo(destination)
		}
		to := destination
		if into || !how.exact && strings.HasSuffix(to, "/") && !w.node(source).Is(world.Dir) {
			if to += "/" + filepath.Base(source); !w.node(destination).Is(world.Dir) {
				result = doubtful
				continue
			}
		}
		if !w.transferOne(source, to, how) {
			result = doubtful
		}
	}
	return result
}

// transferOne says whether it is sure to work.
func (w *walker) transferOne(source, destination string, how transfer) bool {
	to, ok := w.locate(destination, false)
	from, known := w.locate(source, !how.move && !how.recursive)
	if !ok {
		// Where it cannot look, the guard takes a copy or a move to be what it nearly always is: one to a new name.
		return false
	}
	w.noteWrite(to)
	old, node := w.world.At(to), w.world.At(from)
	if old != nil && how.backUp {
		w.world.Move(to, to+"~")
	}
	switch {
	case old != nil && how.keep && !old.Is(world.Dir), !w.world.At(filepath.Dir(to)).Is(world.Dir):
	case how.link:
		w.world.Symlink(to, source)
		return true
	case source == "/dev/null" || !known || node == nil && w.programRan:
		w.writeTo(destination, nil, false)
	case node == nil:
	case how.move:
		w.askIfRootMoves(from)
		return w.world.Move(from, to)
	case how.recursive && !world.Within(to, from) || !node.Is(world.Dir):
		w.world.Copy(from, to, how.keep)
		return old == nil || old.Kind == node.Kind
	}
	return false
}

func (w *walker) askIfRootMoves(from string) {
	if from == w.world.Home || from == w.world.Project {
		w.ask(finding{reason: "it moves the home or the project's root", effect: "Moves " + from + ", " + w.world.Protected(from), target: from})
	}
}

func (w *walker) create(c call) status {
	o := parseOptions(c.args[1:], "-m --mode -t -d -r")
	result := succeeds
	for _, operand := range o.operands {
		switch path, ok := w.locate(operand, true); {
		case !ok:
			result = likely
		case w.world.At(path) != nil && c.name() == "mkdir":
			if !o.has("-p --parents") || !w.world.At(path).Is(world.Dir) {
				result = doubtful
			}
		case w.world.At(filepath.Dir(path)) == nil && !o.has("-p --parents"):
			result = doubtful
		case c.name() == "mkdir":
			w.world.MakeDir(path)
		default:
			w.world.Append(path, nil)
		}
	}
	return result
}

func (w *walker) mktemp(c call) status {
	o := parseOptions(c.args[1:], "-p --suffix")
	if w.remote != "" {
		w.print("/tmp/tmp.guard\n")
		return succeeds
	}
	dir := cmp.Or(o.value("-p --tmpdir"), w.world.TempDir())
	if template := nth(o.operands, 0); template != "" && !o.has("-t -p --tmpdir") {
		dir = filepath.Dir(template)
	}
	dir, ok := w.locate(dir, true)
	if !ok {
		dir = w.world.TempDir() // wherever it is, the name is new
	}
	path := w.temporaryName(dir)
	if o.has("-d --directory") {
		w.world.MakeDir(path)
	} else {
		w.world.Write(path, nil)
	}
	w.print(path + "\n")
	return succeeds
}

func (w *walker) tee(c call) status {
	o, in := parseOptions(c.args[1:], ""), cmp.Or(w.stdin, &stream{})
	for _, operand := range o.operands {
		w.finishWrite(w.writeTo(operand, in, o.has("-a --append")), in)
	}
	w.printLater(func() string { return w.read(in) })
	return succeeds
}

func (w *walker) truncate(c call) status {
	o := parseOptions(c.args[1:], "-s --size -r --reference")
	if size := o.value("-s --size"); o.has("--help") || strings.IndexAny(size, "+>%") == 0 {
		return likely
	}
	for _, operand := range o.operands {
		w.writeTo(operand, nil, false)
	}
	return likely
}

func (w *walker) dd(c call) status {
	for _, arg := range c.args[1:] {
		if output, ok := strings.CutPrefix(arg, "of="); ok {
			if strings.HasPrefix(output, "/dev/") {
				return w.otherProgram(c)
			}
			w.writeTo(output, nil, slices.Contains(c.args, "oflag=append"))
		}
	}
	return w.printUnknown(c.args)
}

// sed edits a file, which is no loss, unless its script leaves nothing of it.
func (w *walker) sed(c call) status {
	o := parseOptions(c.args[1:], "-e --expression -f --file")
	operands := slices.DeleteFunc(o.operands, func(operand string) bool { return operand == "" })
	script := o.value("-e --expression")
	if script == "" {
		script, operands = nth(operands, 0), from(operands, 1)
	}
	if slices.Contains(c.args, "-i") || slices.Contains(c.args, "--in-place") {
		for _, operand := range operands {
			if oneOf(script, "d 1,$d /.*/d /^/d s/.*// s/.*//g") {
				w.writeTo(operand, nil, false)
			} else {
				w.noteWriteTo(operand)
			}
		}
	}
	return w.printUnknown(c.args)
}

// changeAccess asks about owners and permissions outside the project, since no record of the old ones is kept.
func (w *walker) changeAccess(c call) status {
	o := parseOptions(c.args[1:], "")
	for _, path := range w.located(".", o.operands) {
		if topLevel := filepath.Dir(path) == filepath.Dir(filepath.Dir(path)); o.has("-R --recursive") && !w.world.InProject(path) && path != w.world.Project &&
			(world.Within(w.world.Home, path) || topLevel && oneOf(filepath.Base(path), "bin boot etc lib sbin usr var")) {
			w.ask(finding{reason: "nothing holds the old owners and permissions", effect: "Runs " + c.name() + " on everything in " + path, target: path})
		}
	}
	return likely
}
