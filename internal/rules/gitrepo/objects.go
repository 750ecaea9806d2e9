package gitrepo

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/yesonce/yesonce/internal/disk"
)

func (v *view) readBlob(hash plumbing.Hash) ([]byte, error) {
	blob, err := object.GetBlob(v.store, hash)
	if err != nil {
		return nil, err
	}
	reader, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(reader)
}

// put stores an object, and flushes it: a branch must never outlast what it points at.
func (v *view) put(encode func(plumbing.EncodedObject) error) (plumbing.Hash, error) {
	encoded := v.store.NewEncodedObject()
	if err := encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	hash, err := v.store.SetEncodedObject(encoded)
	dir := filepath.Join(v.common, "objects", hash.String()[:2])
	_, _ = disk.Flush(filepath.Join(dir, hash.String()[2:])), disk.Flush(dir) // not every file system can
	afterStep("object")
	return hash, err
}

func (v *view) putBlob(data []byte) (plumbing.Hash, error) {
	return v.put(func(encoded plumbing.EncodedObject) error {
		encoded.SetType(plumbing.BlobObject)
		writer, err := encoded.Writer()
		if err == nil {
			_, err = writer.Write(data)
		}
		return err
	})
}

func (v *view) putTree(entries []object.TreeEntry) (plumbing.Hash, error) {
	return v.put((&object.Tree{Entries: entries}).Encode)
}

// edit returns the entries of a tree once files are written to it. A nil file is removed.
func (v *view) edit(entries []object.TreeEntry, files map[string][]byte) ([]object.TreeEntry, error) {
	byName := make(map[string]object.TreeEntry, len(entries))
	for _, entry := range entries {
		byName[entry.Name] = entry
	}
	below := map[string]map[string][]byte{}
	for name, data := range files {
		switch dir, rest, nested := strings.Cut(name, "/"); {
		case nested && below[dir] == nil:
			below[dir] = map[string][]byte{rest: data}
		case nested:
			below[dir][rest] = data
		case data == nil:
			delete(byName, name)
		default:
			hash, err := v.putBlob(data)
			if err != nil {
				return nil, err
			}
			byName[name] = object.TreeEntry{Name: name, Mode: filemode.Regular, Hash: hash}
		}
	}
	for dir, files := range below {
		hash, err := v.editDir(byName[dir], files)
		if err != nil {
			return nil, err
		}
		if delete(byName, dir); !hash.IsZero() {
			byName[dir] = object.TreeEntry{Name: dir, Mode: filemode.Dir, Hash: hash}
		}
	}
	edited := slices.Collect(maps.Values(byName))
	sort.Sort(object.TreeEntrySorter(edited))
	return edited, nil
}

// editDir returns zero for a directory that is left empty.
func (v *view) editDir(dir object.TreeEntry, files map[string][]byte) (plumbing.Hash, error) {
	tree := &object.Tree{}
	if dir.Name != "" {
		var err error
		if tree, err = object.GetTree(v.store, dir.Hash); err != nil {
			return plumbing.ZeroHash, fmt.Errorf("%s is not a directory in git: %w", dir.Name, err)
		}
	}
	entries, err := v.edit(tree.Entries, files)
	if err != nil || len(entries) == 0 {
		return plumbing.ZeroHash, err
	}
	return v.putTree(entries)
}
