package world

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	hashedBytes = 64 << 20 // in all; files past that are compared by size and time
	hashedFiles = 2000
	diffedFiles = 200
)

// LostFile is content that nothing would hold after the line.
type LostFile struct {
	Path  string
	Fate  Fate
	State State
	// Version changes with the content. It is empty for an ignored file.
	Version string

	repo *Repo
}

// LostCommits are commits or stashes that nothing would hold after the line.
type LostCommits struct {
	Root    string // of the repository
	Ref     string // the branch or tag that had them, "refs/stash", or empty if the repository itself goes
	Commits []Commit
}

// Losses is all that nothing would hold after the line.
type Losses struct {
	Files   []LostFile // in order
	Commits []LostCommits
	Diff    string // of the changed files and the stashes
}

// reckoning compares what was dropped with what is left.
type reckoning struct {
	*World
	Losses
	copies map[string][]*Node // by origin
	saved  map[string]bool    // origins that an index, commit or stash of the line holds
	seen   map[string]bool
}

// Losses works out what is lost, once the line has been followed to its end.
func (w *World) Losses() Losses {
	k := &reckoning{World: w, copies: map[string][]*Node{}, saved: map[string]bool{}, seen: map[string]bool{}}
	for _, root := range w.volumes {
		k.noteCopies(root, false)
	}
	for _, r := range w.openRepos() {
		k.noteSaved(r)
	}
	for _, d := range w.drops {
		k.judge(d)
	}
	slices.SortFunc(k.Files, func(a, b LostFile) int { return cmp.Compare(a.Path, b.Path) })
	k.noteVersions()
	for _, r := range w.openRepos() {
		k.judgeHistory(r)
	}
	return k.Losses
}

func (w *World) openRepos() (repos []*Repo) {
	for _, dir := range slices.Sorted(maps.Keys(w.repos)) {
		if r := w.repos[dir]; r != nil && r.Root == dir {
			repos = append(repos, r)
		}
	}
	return repos
}

// noteCopies finds the nodes whose origin is not the one that their parent implies.
func (k *reckoning) noteCopies(n *Node, implied bool) {
	if n == nil || n.unsure {
		return
	}
	if n.origin != "" && !implied {
		k.copies[n.origin] = append(k.copies[n.origin], n)
	}
	for name, child := range n.children {
		k.noteCopies(child, child != nil && n.origin != "" && child.origin == inside(n.origin, name))
	}
	for _, member := range n.archived {
		k.noteCopies(member, false)
	}
}

func (k *reckoning) noteSaved(r *Repo) {
	for _, origin := range r.staged {
		k.saved[origin] = true
	}
	for _, origins := range r.committed {
		for _, origin := range origins {
			k.saved[origin] = true
		}
	}
	for _, s := range r.stashes {
		for _, origin := range s.staged {
			k.saved[origin] = true
		}
		for _, n := range s.files {
			k.noteCopies(n, false)
		}
	}
}

// survives says whether the whole of an origin is somewhere at the end.
func (k *reckoning) survives(origin string) bool {
	for at := origin; ; at = filepath.Dir(at) {
		for _, holder := range k.copies[at] {
			if n := holder.descend(origin[len(at):]); n != nil && n.origin == origin && !n.unsure && len(n.children) == 0 {
				return true
			}
		}
		if at == filepath.Dir(at) {
			return false
		}
	}
}

func (k *reckoning) judge(d drop) {
	if k.seen[d.origin] || k.ctx.Err() != nil || d.kind != File && d.kind != Dir {
		return
	}
	k.seen[d.origin] = true
	path, staged := strings.CutSuffix(d.origin, stagedSuffix)
	if k.disposable(path) || strings.Contains(path, stashedSuffix) || k.survives(d.origin) {
		return
	}
	r := k.Repo(filepath.Dir(path))
	if d.kind == Dir {
		r = k.Repo(path)
	}
	if r != nil && Within(path, r.path(".git")) {
		k.judgeGitFolder(r, d)
		return
	}
	state, entry := Untracked, ""
	if r != nil {
		if !r.read {
			r.load()
			k.noteSaved(r)
		}
		state, entry = r.state(cmp.Or(r.Relative(path), "."))
	}
	switch {
	case k.saved[d.origin] || state == Ignored && r.builds(entry):
	case d.kind == Dir && state == committed && entry == "":
		// Git has said what is not committed here, which saves a walk.
		for _, name := range below(r.listed, r.Relative(path)) {
			if info, err := os.Lstat(r.path(name)); err == nil {
				k.judgeOnDisk(r.path(name), info.Mode(), d.fate)
			}
		}
	case d.kind == Dir:
		k.judgeEntries(path, d.fate)
	case staged:
		k.Files = append(k.Files, LostFile{Path: path, Fate: d.fate, State: Changed, Version: r.blobs[r.Relative(path)], repo: r})
	case state != committed:
		k.lose(LostFile{Path: path, Fate: d.fate, State: state, repo: r})
	}
}

func (k *reckoning) judgeOnDisk(path string, mode os.FileMode, fate Fate) {
	k.judge(drop{path, nodeOnDisk(path, mode).Kind, fate})
}

func (k *reckoning) judgeEntries(dir string, fate Fate) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		k.judgeOnDisk(filepath.Join(dir, e.Name()), e.Type(), fate)
	}
}

func (k *reckoning) lose(file LostFile) {
	if info, err := os.Lstat(file.Path); err == nil && info.Size() > 0 {
		k.Files = append(k.Files, file)
	}
}

// judgeGitFolder is for .git, or something in it.
func (k *reckoning) judgeGitFolder(r *Repo, d drop) {
	name := relative(d.origin, r.path(".git"))
	first, _, _ := strings.Cut(name, "/")
	switch {
	case named("*.lock *.sample gc.log gc.pid *_HEAD *MSG", filepath.Base(name)) || name == "" && d.kind == File:
	case name == "" || named("objects refs packed-refs HEAD logs modules", first):
		if k.seen[r.Root+"\x00history"] {
			return
		}
		k.seen[r.Root+"\x00history"] = true
		if commits := r.unpushed(); len(commits) > 0 || r.Root == k.Project {
			k.Commits = append(k.Commits, LostCommits{Root: r.Root, Commits: commits})
		}
	case d.kind == Dir:
		k.judgeEntries(d.origin, d.fate)
	default:
		k.lose(LostFile{Path: d.origin, Fate: d.fate, State: Ignored})
	}
}

func (k *reckoning) noteVersions() {
	room := int64(hashedBytes)
	for i := range k.Files {
		file := &k.Files[i]
		if file.State == Ignored || file.Version != "" || k.ctx.Err() != nil {
			continue
		}
		info, err := os.Lstat(file.Path)
		if err != nil {
			continue
		}
		file.Version = fmt.Sprint(info.Size(), " bytes at ", info.ModTime().UTC().Format(time.RFC3339Nano))
		if i < hashedFiles && info.Size() <= room {
			room -= info.Size()
			file.Version = cmp.Or(hashFile(file.Path), file.Version)
		}
	}
}

func hashFile(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	return hashOf(file)
}

func hashOf(content io.Reader) string {
	hash := sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (k *reckoning) judgeHistory(r *Repo) {
	var changed []string
	for _, file := range k.Files {
		if file.repo == r && file.State == Changed && len(changed) < diffedFiles {
			changed = append(changed, ":(literal)"+r.Relative(file.Path))
		}
	}
	if len(changed) > 0 && r.commitOnDisk("HEAD") != "" {
		k.Diff += r.compare(append([]string{"diff-index", "-p", "--no-ext-diff", "--no-textconv", "--ignore-submodules", "HEAD", "--"}, changed...)...)
	}
	if k.Temporary(r.Root) {
		return
	}
	for _, moved := range r.moved {
		if commits := r.orphans(moved.tip); len(commits) > 0 {
			k.Commits = append(k.Commits, LostCommits{r.Root, moved.name, commits})
			r.kept = append(r.kept, moved.tip) // so that no commit is named twice
		}
	}
	var stashes []Commit
	for _, s := range r.droppedStashes {
		if !k.outlives(s) {
			stashes = append(stashes, s.Commit)
			k.Diff += r.ask("diff-tree", "-p", "--no-ext-diff", "--no-textconv", s.ID+"^1", s.ID)
		}
	}
	if len(stashes) > 0 {
		k.Commits = append(k.Commits, LostCommits{r.Root, "refs/stash", stashes})
	}
}

// Expendable says whether path could be deleted now with no loss, whatever else the line does.
func (w *World) Expendable(path string) bool {
	if w.Protected(path) != "" {
		return false
	}
	drops := w.drops
	w.drops = nil
	w.drop(w.At(path), Deleted)
	k := &reckoning{World: w, saved: map[string]bool{}, seen: map[string]bool{}}
	for _, d := range w.drops {
		k.judge(d)
	}
	w.drops = drops
	return len(k.Files)+len(k.Commits) == 0
}
