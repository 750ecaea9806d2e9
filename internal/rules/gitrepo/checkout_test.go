package gitrepo

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

// Not parallel, since afterStep is shared.
func TestAReaderFindsTheOldFileOrItsReplacementAtEveryStep(t *testing.T) {
	dir, steps := libraryInUse(t), 0
	defer func(usual func(string)) { afterStep = usual }(afterStep)
	afterStep = func(step string) {
		steps++
		if !exists(filepath.Join(dir.Path, "old.md")) && !exists(filepath.Join(dir.Path, "projects", "p", "new.md")) {
			t.Errorf("neither is there after %q", step)
		}
	}
	mustCommit(t, repoFor(dir.Path, ""), "replace", replacement)
	if steps == 0 {
		t.Error("no step was seen")
	}
}

func TestOnlyARemovalThatMakesWayComesBeforeTheWrites(t *testing.T) {
	blob := plumbing.ComputeHash(plumbing.BlobObject, nil)
	var got []string
	for _, u := range inSafeOrder([]update{{path: "a.md", from: blob}, {path: "B.md", to: blob}, {path: "b.md", from: blob}, {path: "c.md", to: blob}}) {
		got = append(got, u.path)
	}
	if want := []string{"b.md", "B.md", "c.md", "a.md"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
