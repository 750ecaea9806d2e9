package world

import (
	"path/filepath"
	"slices"
)

func (w *World) drop(n *Node, fate Fate) {
	switch {
	case n == nil:
	case len(n.children) > 0 || n.listed:
		for _, name := range n.Names() {
			w.drop(n.children[name], fate)
		}
	case n.origin != "":
		w.drops = append(w.drops, drop{n.origin, n.Kind, fate})
	}
}

// put replaces what is at path. A nil node leaves nothing there.
func (w *World) put(path string, n *Node) {
	if n != nil {
		w.MakeDir(filepath.Dir(path))
		w.placed = append(w.placed, path)
	}
	parent, old := w.At(filepath.Dir(path)), w.At(path)
	if !parent.Is(Dir) {
		return
	}
	switch {
	case !w.Unsure:
	case n == nil || n.origin == "" && old != nil:
		n = old.clone(true)
	default:
		n = n.clone(true)
	}
	parent.set(filepath.Base(path), n)
}

// Remove takes away path and all that is below it.
func (w *World) Remove(path string, fate Fate) {
	w.drop(w.At(path), fate)
	w.put(path, nil)
}

// MakeDir makes a directory and its parents, where they are missing.
func (w *World) MakeDir(path string) {
	if w.At(path) != nil {
		return
	}
	w.MakeDir(filepath.Dir(path))
	if parent := w.At(filepath.Dir(path)); parent.Is(Dir) {
		parent.set(filepath.Base(path), &Node{Kind: Dir})
	}
}

// replace puts a file or link at path, unless a directory or a device is there.
func (w *World) replace(path string, n *Node) {
	if old := w.At(path); !old.Is(Dir) && !old.Is(Special) {
		w.drop(old, Overwritten)
		w.put(path, n)
	}
}

// Write replaces a file. Its text is worked out only if something reads it, and may be nil.
func (w *World) Write(path string, text func() string) {
	w.replace(path, &Node{Kind: File, text: text})
}

// Append adds to a file, which loses nothing.
func (w *World) Append(path string, text func() string) {
	n := w.At(path)
	if n == nil {
		w.Write(path, text)
	} else if before := n.text; before != nil && text != nil {
		n.text = func() string { return before() + text() }
	}
}

// Symlink makes path a link to target.
func (w *World) Symlink(path, target string) { w.replace(path, &Node{Kind: Link, link: target}) }

// Archive writes a file that holds copies of the members.
func (w *World) Archive(path string, members []string) {
	archive := &Node{Kind: File}
	for _, member := range members {
		if n := w.At(member); n != nil {
			archive.archived = append(archive.archived, n.clone(false))
		}
	}
	w.replace(path, archive)
}

// Copy merges from into to, as cp -r does. With keep, files that are there stay.
func (w *World) Copy(from, to string, keep bool) {
	if from != to {
		w.merge(w.At(from).clone(false), to, keep)
	}
}

func (w *World) merge(n *Node, to string, keep bool) {
	switch old := w.At(to); {
	case n == nil || w.ctx.Err() != nil:
	case old == nil:
		w.put(to, n)
	case n.Is(Dir) && old.Is(Dir):
		for _, name := range n.Names() {
			w.merge(n.children[name], filepath.Join(to, name), keep)
		}
	case n.Is(Dir) || keep:
	case old.Is(Link) && n.Is(File):
		w.replace(w.Resolve("", to, true), n)
	default:
		w.replace(to, n)
	}
}

// Move renames from to to, and says whether that can work.
func (w *World) Move(from, to string) bool {
	n, old := w.At(from), w.At(to)
	if n == nil || Within(to, from) || old != nil && !old.Is(Special) && (n.Is(Dir) != old.Is(Dir) || len(old.Names()) > 0) {
		return false
	}
	switch {
	case old.Is(Special):
		w.drop(n, Deleted)
	case old.Is(File) && slices.Contains(n.Sources, to):
		// `sed … file > new && mv new file` is an edit of the file.
	default:
		w.drop(old, Overwritten)
		w.put(to, n.clone(false))
	}
	w.put(from, nil)
	return true
}
