package gitrepo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/index"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// KeptSuffix ends the new name of a removed file that held changes which nobody had committed.
const KeptSuffix = ".kept"

// update is what a move does to one file. A zero hash stands for no file.
type update struct {
	path     string
	from, to plumbing.Hash
	mode     filemode.FileMode
}

func (v *view) updatesFor(move journal) ([]update, error) {
	from, err := v.treeOf(plumbing.NewHash(move.From))
	if err != nil {
		return nil, err
	}
	to, err := v.treeOf(plumbing.NewHash(move.To))
	if err != nil {
		return nil, err
	}
	changes, err := object.DiffTree(from, to)
	if err != nil {
		return nil, err
	}
	var updates []update
	for _, change := range changes {
		u := update{cmp.Or(change.To.Name, change.From.Name), change.From.TreeEntry.Hash, change.To.TreeEntry.Hash, change.To.TreeEntry.Mode}
		if !ordinary(u) {
			return nil, fmt.Errorf("%q is not an ordinary file; pull it with git", u.path)
		}
		updates = append(updates, u)
	}
	for _, name := range move.Removed {
		if !slices.ContainsFunc(updates, func(u update) bool { return u.path == name }) {
			updates = append(updates, update{path: name})
		}
	}
	return inSafeOrder(updates), nil
}

// inSafeOrder puts removals last, so that a reader always finds a file or its replacement. One that only makes way for
// the same name in another case goes first, since a file system may take the two for one.
func inSafeOrder(updates []update) []update {
	var makingWay, writes, removals []update
	written := map[string]bool{}
	for _, u := range updates {
		if !u.to.IsZero() {
			writes, written[strings.ToLower(u.path)] = append(writes, u), true
		}
	}
	for _, u := range updates {
		switch {
		case !u.to.IsZero():
		case written[strings.ToLower(u.path)]:
			makingWay = append(makingWay, u)
		default:
			removals = append(removals, u)
		}
	}
	return slices.Concat(makingWay, writes, removals)
}

func ordinary(u update) bool {
	intoGit := slices.ContainsFunc(strings.Split(u.path, "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
	return fs.ValidPath(u.path) && !intoGit && (u.to.IsZero() || u.mode.IsRegular() || u.mode == filemode.Executable)
}

// onDisk returns the hash of a file, or zero if there is none. It is one of u's if only line ends differ,
// as they do where git converts them.
func onDisk(root *os.Root, u update) (plumbing.Hash, error) {
	data, err := root.ReadFile(u.path)
	if err != nil {
		return plumbing.ZeroHash, ignoreMissing(err)
	}
	exact := plumbing.ComputeHash(plumbing.BlobObject, data)
	if exact != u.to && plumbing.ComputeHash(plumbing.BlobObject, bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) == u.from {
		return u.from, nil
	}
	return exact, nil
}

func entriesOf(staged *index.Index) map[string]*index.Entry {
	entries := make(map[string]*index.Entry, len(staged.Entries))
	for _, entry := range staged.Entries {
		entries[entry.Name] = entry
	}
	return entries
}

func (v *view) checkUnobstructed(updates []update, staged *index.Index) error {
	root, err := os.OpenRoot(v.top)
	if err != nil {
		return err
	}
	defer root.Close()
	entries := entriesOf(staged)
	for _, u := range updates {
		disk, err := onDisk(root, u)
		if err != nil {
			return err
		}
		byHand := func(hash plumbing.Hash) bool { return !hash.IsZero() && hash != u.from && hash != u.to }
		inIndex := cmp.Or(entries[u.path], &index.Entry{}).Hash
		// A removed file is kept aside, so only a staged version that is nowhere else stands in its way.
		if byHand(disk) && !u.to.IsZero() || byHand(inIndex) && inIndex != disk {
			return fmt.Errorf("%w: %s has changes that are not committed; commit or discard them", ErrBusy, u.path)
		}
	}
	return nil
}

// checkOut makes the updates to the files and to staged. Doing so again changes nothing.
func (v *view) checkOut(updates []update, staged *index.Index) error {
	root, err := os.OpenRoot(v.top)
	if err != nil {
		return err
	}
	defer root.Close()
	entries := entriesOf(staged)
	for _, u := range updates {
		if err := v.updateFile(root, u); err != nil {
			return err
		}
		afterStep("file")
		if delete(entries, u.path); !u.to.IsZero() {
			// With no size or times, git compares the content.
			entries[u.path] = &index.Entry{Name: u.path, Hash: u.to, Mode: u.mode}
		}
	}
	staged.Entries = slices.Collect(maps.Values(entries))
	return nil
}

func (v *view) updateFile(root *os.Root, u update) error {
	switch disk, err := onDisk(root, u); {
	case err != nil || disk == u.to:
		return err
	case u.to.IsZero() && disk == u.from:
		return root.Remove(u.path)
	case u.to.IsZero():
		return keepAside(root, u.path)
	case disk == u.from || disk.IsZero():
		return v.writeFile(root, u)
	default:
		return nil // someone has edited it since, and that is theirs to commit
	}
}

func keepAside(root *os.Root, name string) error {
	kept := name + KeptSuffix
	for n := 2; ; n++ {
		if _, err := root.Lstat(kept); errors.Is(err, fs.ErrNotExist) {
			return root.Rename(name, kept)
		} else if err != nil {
			return err
		}
		kept = fmt.Sprintf("%s.%d%s", name, n, KeptSuffix)
	}
}

func (v *view) writeFile(root *os.Root, u update) error {
	data, err := v.readBlob(u.to)
	if err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(u.path), 0o777); err != nil {
		return err
	}
	permissions := os.FileMode(0o666)
	if u.mode == filemode.Executable {
		permissions = 0o777
	}
	aside := path.Join(path.Dir(u.path), ".yesonce-next")
	file, err := root.OpenFile(aside, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, permissions)
	if err != nil {
		return err
	}
	if err := fill(file, data); err != nil {
		return err
	}
	afterStep("file aside")
	return root.Rename(aside, u.path)
}
