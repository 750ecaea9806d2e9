package world

import "slices"

// stashedSuffix, with a stash's id, marks the origin of a version that only that stash has.
const stashedSuffix = "\x00stashed "

// stash is one on the disk, or else one that the line made.
type stash struct {
	Commit
	files  map[string]*Node // of one on the disk, only once it is applied
	staged []string
}

func (r *Repo) loadStashes() {
	if r.stashesRead {
		return
	}
	if r.stashesRead = true; r.commitOnDisk("refs/stash") != "" {
		for _, commit := range r.Commits([]string{"refs/stash"}, "--walk-reflogs") {
			r.stashes = append(r.stashes, &stash{Commit: commit})
		}
	}
}

// Stash puts away the changes that match, and untracked or ignored files if asked.
func (r *Repo) Stash(match Match, untracked, ignored bool) {
	if r.loadStashes(); r.w.Unsure {
		return
	}
	s := &stash{files: map[string]*Node{}}
	for _, e := range r.Entries(match) {
		tracked := e.InIndex || e.InHead
		other := !tracked && untracked && (ignored || !e.Ignored) && e.Node != nil && !hasRepository(r.path(e.Name))
		if !other && (!tracked || e.Node.Is(Dir) || !r.differs(e) && e.Node != nil && e.InIndex == e.InHead) {
			continue
		}
		if !e.InIndex && e.InHead && !untracked { // git takes it for deleted, and writes over it
			r.w.Remove(r.path(e.Name), Discarded)
			e.Node = nil
		}
		s.files[e.Name], s.staged = e.Node, append(s.staged, r.staged[e.Name])
		r.setIndex(e, e.InHead, "")
		if r.w.put(r.path(e.Name), nil); e.InHead {
			r.w.put(r.path(e.Name), &Node{Kind: File, committed: true})
		}
	}
	if len(s.files) > 0 {
		r.stashes = slices.Insert(r.stashes, 0, s)
	}
}

// ApplyStash brings back the stash at that position, and says whether git would.
func (r *Repo) ApplyStash(at int) bool {
	if r.loadStashes(); at >= len(r.stashes) {
		return false
	}
	s := r.stashes[at]
	if s.files == nil {
		s.files = map[string]*Node{}
		names := r.ask("diff-tree", "-r", "-z", "--name-only", s.ID+"^1", s.ID)
		if untracked := r.commitOnDisk(s.ID + "^3"); untracked != "" {
			names += r.ask("ls-tree", "-r", "-z", "--name-only", untracked)
		}
		for _, name := range records(names) {
			s.files[name] = &Node{Kind: File, origin: r.path(name) + stashedSuffix + s.ID}
		}
	}
	for _, e := range r.Entries(func(name string) bool { _, stashed := s.files[name]; return stashed }) {
		if r.differs(e) || !e.InIndex && e.Node != nil {
			return false
		}
	}
	for name, n := range s.files {
		r.w.put(r.path(name), n.clone(false))
	}
	return true
}

// DropStash forgets the stash at that position, and says whether there was one.
func (r *Repo) DropStash(at int) bool {
	if r.loadStashes(); at >= len(r.stashes) {
		return false
	}
	s := r.stashes[at]
	r.stashes = slices.Delete(r.stashes, at, at+1)
	for _, n := range s.files {
		r.w.drop(n, Discarded)
	}
	if s.ID != "" {
		r.droppedStashes = append(r.droppedStashes, s)
	}
	return true
}

// outlives says whether all that a stash held is somewhere else at the end.
func (k *reckoning) outlives(s *stash) bool {
	for _, n := range s.files {
		if !k.saved[n.origin] && !k.survives(n.origin) {
			return false
		}
	}
	return s.files != nil
}
