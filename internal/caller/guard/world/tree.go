package world

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/text/bom"
)

// Kind is what a path names.
type Kind int

// The kinds of node.
const (
	File Kind = iota
	Dir
	Link
	Special // a device, socket or pipe
)

const (
	readLimit = 1 << 20
	linkLimit = 40
)

// Node is a file or directory, read from the disk when it is first needed.
type Node struct {
	Kind Kind
	// Sources are the files that the command which wrote this one was reading.
	Sources []string

	origin    string           // where its content is on the disk now; empty if the line made it
	children  map[string]*Node // a nil child is gone
	listed    bool
	unsure    bool // it may not be there, so it is no safe copy
	committed bool // git has put it there from a commit, or the line has committed it
	link      string
	text      func() string // what the line wrote into it
	archived  []*Node
}

func nodeOnDisk(path string, mode fs.FileMode) Node {
	n := Node{origin: path, Kind: Special}
	switch {
	case mode.IsRegular():
		n.Kind = File
	case mode.IsDir():
		n.Kind = Dir
	case mode&fs.ModeSymlink != 0:
		n.Kind = Link
		n.link, _ = os.Readlink(path)
	}
	return n
}

// Is says whether there is a node, and it is of that kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Info describes the node as it is on the disk, or is nil if the line made it.
func (n *Node) Info() fs.FileInfo {
	info, err := os.Lstat(n.origin)
	if err != nil {
		return nil
	}
	return info
}

func (n *Node) set(name string, child *Node) {
	if n.children == nil {
		n.children = map[string]*Node{}
	}
	if child != nil && n.unsure {
		child.unsure = true
	}
	n.children[name] = child
}

func (n *Node) child(name string) *Node {
	if !n.Is(Dir) {
		return nil
	}
	if child, known := n.children[name]; known || n.listed || n.origin == "" {
		return child
	}
	path := filepath.Join(n.origin, name)
	info, err := os.Lstat(path)
	if err != nil {
		return nil
	}
	n.set(name, new(nodeOnDisk(path, info.Mode())))
	return n.children[name]
}

// Names lists a directory, in order.
func (n *Node) Names() []string {
	if !n.Is(Dir) {
		return nil
	}
	if !n.listed && n.origin != "" {
		entries, _ := os.ReadDir(n.origin)
		if n.children == nil {
			n.children = make(map[string]*Node, len(entries))
		}
		for _, entry := range entries {
			if _, known := n.children[entry.Name()]; !known {
				n.set(entry.Name(), new(nodeOnDisk(inside(n.origin, entry.Name()), entry.Type())))
			}
		}
	}
	n.listed = true
	names := make([]string, 0, len(n.children))
	for name, child := range n.children {
		if child != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// spelling gives a name as the disk has it, on systems where NOTES is notes.
func (n *Node) spelling(name string) string {
	if runtime.GOOS != "darwin" && runtime.GOOS != "windows" || !n.Is(Dir) || n.listed && n.children[name] != nil {
		return name
	}
	if names := n.Names(); n.children[name] == nil {
		if at := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) }); at >= 0 {
			return names[at]
		}
	}
	return name
}

func (n *Node) clone(unsure bool) *Node {
	if n == nil {
		return nil
	}
	twin := *n
	twin.committed = false
	twin.unsure = n.unsure || unsure
	twin.children = maps.Clone(n.children)
	for name, child := range twin.children {
		twin.children[name] = child.clone(unsure)
	}
	return &twin
}

func (n *Node) descend(relative string) *Node {
	for name := range strings.SplitSeq(filepath.ToSlash(relative), "/") {
		if name != "" {
			n = n.child(name)
		}
	}
	return n
}

// At is the node at a resolved path, or nil.
func (w *World) At(path string) *Node {
	volume := filepath.VolumeName(path)
	if w.volumes[volume] == nil {
		w.volumes[volume] = &Node{Kind: Dir, origin: volume + string(filepath.Separator)}
	}
	return w.volumes[volume].descend(path[len(volume):])
}

// Resolve makes a path absolute, and follows its links. The last one is followed only if follow is set or the path
// ends in a slash.
func (w *World) Resolve(dir, path string, follow bool) string {
	path = w.native(path)
	if filepath.IsAbs(path) {
		dir = filepath.VolumeName(path) + string(filepath.Separator)
	}
	rest := strings.Split(filepath.ToSlash(path[len(filepath.VolumeName(path)):]), "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(dir, w.At(dir).spelling(rest[0]))
		rest = rest[1:]
		node := w.At(next)
		if !node.Is(Link) || len(rest) == 0 && !follow || links == linkLimit {
			dir = next
			continue
		}
		links++
		volume := filepath.VolumeName(node.link)
		if filepath.IsAbs(node.link) {
			dir = volume + string(filepath.Separator)
		}
		rest = append(strings.Split(filepath.ToSlash(node.link[len(volume):]), "/"), rest...)
	}
	return dir
}

// Read gives the text of a regular file of up to 1 MiB, in UTF-8 and without a byte-order mark.
func (w *World) Read(path string) (string, bool) {
	n := w.At(path)
	switch {
	case !n.Is(File):
		return "", false
	case n.text != nil:
		return n.text(), true
	}
	return readText(n.origin)
}

func readText(path string) (string, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > readLimit {
		return "", false
	}
	text, err := os.ReadFile(path)
	return string(bom.Decode(text)), err == nil
}

// Walk visits path and, where visit returns true, what is below it. It follows no link.
// For a file, true means that it will be needed again: the picture keeps no others, as a tree may have very many.
func (w *World) Walk(path string, visit func(path string, n *Node) bool) {
	w.walk(path, w.At(path), visit)
}

// walk gives what visit said of n.
func (w *World) walk(path string, n *Node, visit func(path string, n *Node) bool) bool {
	wanted := n != nil && visit(path, n)
	switch {
	case !wanted || n.Kind != Dir || w.ctx.Err() != nil:
	case n.origin != path || n.listed || len(n.children) > 0:
		for _, name := range n.Names() {
			w.walk(inside(path, name), n.children[name], visit)
		}
	default: // the line has not touched it, so the disk says all
		entries, _ := os.ReadDir(path)
		child := new(Node)
		for _, entry := range entries {
			*child = nodeOnDisk(inside(path, entry.Name()), entry.Type())
			child.unsure = n.unsure
			if w.walk(child.origin, child, visit) {
				n.set(entry.Name(), child)
				child = new(Node)
			}
		}
	}
	return wanted
}

// inside joins a clean path and a name, at a fraction of the cost of filepath.Join.
func inside(dir, name string) string {
	const separator = string(filepath.Separator)
	return strings.TrimSuffix(dir, separator) + separator + name
}
