package world

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// State is how a file stands with git.
type State int

// The states of a file.
const (
	Untracked State = iota // also any file outside a repository
	Ignored
	Changed
	committed
)

// stagedSuffix marks the origin of a version that only the index has.
const stagedSuffix = "\x00staged"

// Repo is a repository with a working tree. Its paths are relative to Root, with forward slashes.
type Repo struct {
	Root string

	w *World
	history

	// What git reported, which stays as it is on the disk.
	read      bool
	tracked   []string          // in order
	states    map[string]State  // of all that is not committed; a directory stands for all below it
	listed    []string          // the keys of states, in order
	blobs     map[string]string // of versions that only the index has
	conflicts []string

	// What the line has made of it.
	inIndex, inHead map[string]bool   // where they differ from tracked
	staged          map[string]string // the origin of each version that the index has and HEAD lacks
}

// Repo is the repository around a directory, or nil.
func (w *World) Repo(dir string) *Repo {
	r, known := w.repos[dir]
	switch {
	case known:
	case hasRepository(dir):
		r = &Repo{Root: dir, w: w}
	case dir != filepath.Dir(dir):
		r = w.Repo(filepath.Dir(dir))
	}
	w.repos[dir] = r
	return r
}

// Relative is how git names a path in the repository.
func (r *Repo) Relative(path string) string { return relative(path, r.Root) }

func (r *Repo) path(name string) string { return filepath.Join(r.Root, name) }

func (r *Repo) ask(args ...string) string { return r.w.git.ask(r.Root, nil, "", args...) }

// compare is for questions that make git read the working tree, which would start the repository's filters.
func (r *Repo) compare(args ...string) string {
	var filters []string
	for name := range r.w.GitConfig(r.Root) {
		if strings.HasPrefix(name, "filter.") {
			filters = append(filters, name)
		}
	}
	return r.w.git.ask(r.Root, filters, "", args...)
}

func (r *Repo) load() {
	if r.read {
		return
	}
	r.read = true
	r.states, r.blobs, r.staged = map[string]State{}, map[string]string{}, map[string]string{}
	r.inIndex, r.inHead = map[string]bool{}, map[string]bool{}
	var status string
	var running sync.WaitGroup
	running.Go(func() {
		status = r.compare("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
	})
	r.readIndex()
	running.Wait()
	r.readStatus(status)
	r.listed = slices.Sorted(maps.Keys(r.states))
}

// ReadDuring asks git for the repository's state while a walk of the tree runs, which must not use the repository.
func (r *Repo) ReadDuring(walk func()) {
	var reading sync.WaitGroup
	reading.Go(r.load)
	walk()
	reading.Wait()
}

// readIndex also finds what git status is silent about: submodules, and files that git was told not to check.
func (r *Repo) readIndex() {
	index := r.ask("ls-files", "-z", "-v", "--stage")
	r.tracked = make([]string, 0, strings.Count(index, "\x00"))
	var unchecked, blobs []string
	for record := range strings.SplitSeq(index, "\x00") {
		about, name, ok := strings.Cut(record, "\t")
		if !ok {
			continue
		}
		r.tracked = append(r.tracked, name)
		if strings.HasPrefix(about[2:], "160000") {
			r.states[name] = committed
		} else if about[0] != 'H' && about[0] != 'M' {
			if info, err := os.Lstat(r.path(name)); err == nil && info.Mode().IsRegular() {
				unchecked, blobs = append(unchecked, name), append(blobs, strings.Fields(about)[2])
			}
		}
	}
	if len(unchecked) == 0 {
		return
	}
	for i, blob := range strings.Fields(r.w.git.ask(r.Root, nil, strings.Join(unchecked, "\n")+"\n", "hash-object", "--no-filters", "--stdin-paths")) {
		if blob != blobs[i] {
			r.states[unchecked[i]] = Changed
		}
	}
}

func (r *Repo) readStatus(status string) {
	var changes [][]string
	inHead := map[string]bool{} // blobs, so that a renamed file is no loss
	for _, record := range records(status) {
		switch record[0] {
		case '?':
			r.states[strings.TrimSuffix(record[2:], "/")] = Untracked
		case '!':
			r.states[strings.TrimSuffix(record[2:], "/")] = Ignored
		case 'u':
			name := strings.SplitN(record, " ", 11)[10]
			r.states[name], r.conflicts = Changed, append(r.conflicts, name)
		case '1':
			fields := strings.SplitN(record, " ", 9)
			changes, inHead[fields[6]] = append(changes, fields), true
		}
	}
	for _, fields := range changes {
		index, tree, blob, name := fields[1][0], fields[1][1], fields[7], fields[8]
		r.inIndex[name], r.inHead[name] = index != 'D', index != 'A' && tree != 'A'
		staged := index != '.' && index != 'D' && !inHead[blob]
		switch {
		case staged && tree == '.':
			r.staged[name] = r.path(name)
		case staged:
			r.staged[name], r.blobs[name] = r.path(name)+stagedSuffix, blob
		}
		if staged || tree != '.' {
			r.states[name] = Changed
		}
	}
}

// below gives the names in an ordered list that lie below dir.
func below(names []string, dir string) []string {
	if dir == "" {
		return names
	}
	from, _ := slices.BinarySearch(names, dir+"/")
	to, _ := slices.BinarySearch(names, dir+"0") // the character after the slash
	return names[from:to]
}

// state is how a path stands on the disk, and the entry of git's status that says so.
func (r *Repo) state(name string) (state State, entry string) {
	r.load()
	for entry = name; entry != "."; entry = path.Dir(entry) {
		if state, ok := r.states[entry]; ok {
			return state, entry
		}
	}
	if r.Tracks(name) {
		return committed, ""
	}
	return Untracked, ""
}

// Tracks says whether the index on the disk has that file, or files below that directory.
func (r *Repo) Tracks(name string) bool {
	r.load()
	_, found := slices.BinarySearch(r.tracked, name)
	return found || len(below(r.tracked, name)) > 0
}

// Tracked lists the files of the index on the disk.
func (r *Repo) Tracked() []string {
	r.load()
	return r.tracked
}

// builds says whether an ignored entry is a build's output: by its name, or that of a folder with no source in it.
func (r *Repo) builds(entry string) bool {
	if name := path.Base(entry); named(buildNames, name) {
		return !named("env site", name) || holds(r.path(entry), "pyvenv.cfg") || holds(r.path(entry), "sitemap.xml")
	}
	for dir := path.Dir(entry); dir != "."; dir = path.Dir(dir) {
		if named(buildNames, path.Base(dir)) && !named("env site", path.Base(dir)) {
			return !slices.ContainsFunc(below(r.tracked, dir), func(name string) bool { return !named(".git* .keep", path.Base(name)) })
		}
	}
	return holds(r.path(entry), "pyvenv.cfg") || holds(r.path(entry), "CACHEDIR.TAG")
}

// Ignores says whether git ignores a path on the disk, or a folder that it lies in.
func (r *Repo) Ignores(name string) bool {
	state, _ := r.state(cmp.Or(name, "."))
	return state == Ignored
}

// IsClean says whether the working tree on the disk has no changed or untracked file.
func (r *Repo) IsClean() bool {
	r.load()
	return !slices.ContainsFunc(r.listed, func(name string) bool { return r.states[name] == Changed || r.states[name] == Untracked })
}

// InConflict says whether a merge has left a file unresolved.
func (r *Repo) InConflict(name string) bool { return slices.Contains(r.conflicts, name) }

// Submodules lists the paths of the submodules.
func (r *Repo) Submodules() []string {
	r.load()
	return slices.DeleteFunc(slices.Clone(r.listed), func(name string) bool { return r.states[name] != committed })
}
