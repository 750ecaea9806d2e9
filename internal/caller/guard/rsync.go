package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

// mirror is a copy of one tree onto another, by rsync or robocopy.
type mirror struct {
	deleting bool // what the source lacks
	keep     bool // files that are there
	backUp   bool // files that are there are renamed
	move     bool // each file that is sent leaves the source
	excluded []string
}

func onAnotherHost(operand string) bool {
	colon := strings.Index(operand, ":")
	return colon > 1 && !strings.Contains(operand[:colon], "/")
}

func (w *walker) rsync(c call) status {
	o := parseOptions(c.args[1:], "-e --rsh --exclude --include --exclude-from --include-from --files-from -f --filter --backup-dir --chmod --chown --link-dest --port")
	destination := last(o.operands)
	backUp := o.has("-b --backup")
	if len(o.operands) < 2 || o.has("-n --dry-run --list-only --help") || backUp && onAnotherHost(destination) {
		return likely
	}
	if onAnotherHost(destination) {
		return w.otherProgram(c)
	}
	how := mirror{
		deleting: !backUp && o.has("--del --delete --delete-before --delete-during --delete-delay --delete-after --delete-excluded"),
		keep:     o.has("--ignore-existing"),
		backUp:   backUp,
		move:     o.has("--remove-source-files"),
	}
	if !o.has("--delete-excluded --include") {
		how.excluded = o.values("--exclude")
	}
	for _, source := range o.operands[:len(o.operands)-1] {
		to, node := destination, w.node(source)
		whole := !strings.HasSuffix(source, "/") && filepath.Base(source) != "."
		if onAnotherHost(source) && whole {
			w.download(source, destination, how.keep || backUp)
		}
		if node != nil && !node.Is(world.Dir) {
			w.transferAll([]string{source}, destination, transfer{keep: how.keep, backUp: backUp, move: how.move})
			continue
		}
		if whole {
			to += "/" + filepath.Base(source[strings.Index(source, ":")+1:])
		}
		if o.has("-r -a --recursive --archive") {
			w.mirror(source, to, how)
		}
	}
	return likely
}

func (w *walker) scp(c call) status {
	operands := parseOptions(c.args[1:], "-c -F -i -J -l -o -P -S").operands
	if destination := last(operands); len(operands) > 1 && !onAnotherHost(destination) {
		for _, source := range operands[:len(operands)-1] {
			w.download(source, destination, false)
		}
	}
	return w.unfollowed(c)
}

// download overwrites the file that a copy from another machine would land on.
func (w *walker) download(source, destination string, keep bool) {
	if w.node(destination).Is(world.Dir) {
		destination += "/" + filepath.Base(source[strings.Index(source, ":")+1:])
	}
	w.noteWriteTo(destination)
	if !keep && w.node(destination).Is(world.File) {
		w.writeTo(destination, nil, false)
	}
}

// mirror takes a source that cannot be seen to be empty.
func (w *walker) mirror(source, destination string, how mirror) {
	to, ok := w.locate(destination, true)
	if !ok {
		if how.deleting {
			w.remove(destination, true)
		}
		return
	}
	w.noteWrite(to)
	if how.deleting && to != w.world.Project && w.askIfProtected(to) {
		return
	}
	from, known := w.locate(source, true)
	if !known || onAnotherHost(source) {
		from = w.temporaryName(w.world.TempDir())
	}
	if how.move {
		w.askIfRootMoves(from)
	}
	excluded := func(path, root string) bool {
		name := filepath.ToSlash(path[len(root):])
		return path != root && slices.ContainsFunc(how.excluded, func(pattern string) bool {
			pattern = strings.TrimSuffix(pattern, "/")
			return wildcard(pattern, name) || wildcard("*/"+pattern, name)
		})
	}
	var extra, copied []string
	w.world.Walk(to, func(path string, n *world.Node) bool {
		if !how.deleting || excluded(path, to) {
			return false
		}
		if twin := w.world.At(from + path[len(to):]); twin == nil && (!n.Is(world.Dir) || len(how.excluded) == 0) {
			extra = append(extra, path)
			return false
		}
		return true
	})
	w.world.Walk(from, func(path string, n *world.Node) bool {
		if excluded(path, from) {
			return false
		}
		if n.Is(world.Dir) && (len(how.excluded) > 0 || how.backUp || how.move) && !world.ToolsOwn(filepath.Base(path)) {
			return true
		}
		copied = append(copied, path)
		return false
	})
	for _, path := range copied {
		target := to + path[len(from):]
		if how.backUp && !how.keep && w.world.At(target).Is(world.File) {
			w.world.Move(target, target+"~")
		}
		if !how.move {
			w.world.Copy(path, target, how.keep)
		} else if !how.keep || w.world.At(target) == nil {
			w.world.Move(path, target)
		}
	}
	for _, path := range extra {
		w.world.Remove(path, world.Deleted)
	}
}
