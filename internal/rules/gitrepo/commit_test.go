package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/yesonce/yesonce/internal/rules/gittest"
)

type files = map[string][]byte

// commitOnce commits as the library does: unless history already has the trailer.
func commitOnce(ctx context.Context, r *Repo, id string, change files) error {
	tx, err := r.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.End()
	for {
		if err := tx.Pull(ctx); err != nil {
			return err
		}
		if earlier, err := tx.Find("Action: "+id, time.Now().Add(-time.Hour)); earlier != "" || err != nil {
			return err
		}
		_, err = tx.Commit(ctx, Commit{Files: change, Message: "Change\n\nAction: " + id + "\n", At: time.Now()})
		if !errors.Is(err, ErrMoved) {
			return err
		}
	}
}

func mustCommit(t *testing.T, r *Repo, id string, change files) {
	t.Helper()
	if err := commitOnce(t.Context(), r, id, change); err != nil {
		t.Fatal(err)
	}
}

func TestANewDirectoryBecomesARepositoryWithoutGit(t *testing.T) {
	dir := gittest.At(t, t.TempDir(), "not", "yet")
	programs := os.Getenv("PATH")
	t.Setenv("PATH", "")
	r := &Repo{Dir: dir.Path}
	// These names sort differently as paths and as a tree's entries.
	mustCommit(t, r, "1", files{"a.md": []byte("1\n"), "a/b.md": []byte("2\n"), "a-b.md": []byte("3\n")})
	mustCommit(t, r, "2", files{"a/b.md": nil})
	mustCommit(t, r, "1", files{"again.md": []byte("no\n")})
	t.Setenv("PATH", programs)

	dir.WantSound("")
	dir.Want("2", "rev-list", "--count", "HEAD")
	dir.Want("a-b.md\na.md", "ls-tree", "--name-only", "HEAD")
	dir.Git("revert", "--no-edit", "HEAD")
	dir.Git("gc", "-q")
	mustCommit(t, r, "2", files{"a/b.md": nil})
	mustCommit(t, r, "3", files{"c.md": []byte("4\n")})
	dir.WantSound("")
	dir.Want("a-b.md\na.md\na/b.md\nc.md", "ls-files")
}

func TestWorkByHandStaysOutOfACommitAndAsItWas(t *testing.T) {
	for _, version := range []string{"2", "4"} {
		dir := gittest.Init(t)
		dir.Commit("edited.md", "old\n")
		dir.Commit("staged.md", "old\n")
		dir.Write("edited.md", "new\n")
		dir.Write("staged.md", "staged\n")
		dir.Write("intended.md", "x\n")
		dir.Write("untracked.md", "x\n")
		dir.Git("add", "staged.md")
		dir.Git("add", "-N", "intended.md")
		dir.Git("update-index", "--index-version", version)
		dir.Write("staged.md", "and more\n")

		mustCommit(t, &Repo{Dir: dir.Path}, "1", files{"ours.md": []byte("ours\n")})
		dir.Want("ours.md", "show", "--name-only", "--format=")
		dir.Want("staged", "show", ":staged.md")
		dir.WantSound(" M edited.md\n A intended.md\nMM staged.md\n?? untracked.md")
	}
}

func TestRemovingAFileKeepsChangesThatNobodyCommitted(t *testing.T) {
	dir := gittest.Init(t)
	dir.Commit("edited.md", "old\n")
	dir.Commit("converted.md", "one\ntwo\n")
	dir.Write("edited.md", "by hand\n")
	dir.Write("edited.md.kept", "earlier\n")
	dir.Write("converted.md", "one\r\ntwo\r\n")
	dir.Write("untracked.md", "never committed\n")

	mustCommit(t, &Repo{Dir: dir.Path}, "1", files{"edited.md": nil, "converted.md": nil, "untracked.md": nil})
	dir.WantSound("?? edited.md.2.kept\n?? edited.md.kept\n?? untracked.md.kept")
	if got := dir.Read("edited.md.kept") + dir.Read("edited.md.2.kept"); got != "earlier\nby hand\n" {
		t.Errorf("kept %q", got)
	}
}

func TestNothingIsCommittedWhileThatWouldHarmSomeonesWork(t *testing.T) {
	for name, disturb := range map[string]func(gittest.Dir){
		"git is running":      func(d gittest.Dir) { d.Write(".git/index.lock", "") },
		"HEAD is detached":    func(d gittest.Dir) { d.Git("checkout", "-q", "--detach") },
		"a revert is open":    func(d gittest.Dir) { d.Git("revert", "--no-commit", "HEAD") },
		"the name is taken":   func(d gittest.Dir) { d.Write("new.md", "theirs\n") },
		"only git has a text": func(d gittest.Dir) { d.Write("old.md", "1\n"); d.Git("add", "."); d.Write("old.md", "2\n") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := gittest.Init(t)
			dir.Commit("old.md", "old\n")
			disturb(dir)
			status, hadLock := dir.Git("status", "--porcelain"), exists(filepath.Join(dir.Path, ".git/index.lock"))
			err := commitOnce(t.Context(), &Repo{Dir: dir.Path}, "1", files{"old.md": nil, "new.md": []byte("new\n")})
			if !errors.Is(err, ErrBusy) {
				t.Fatalf("got %v", err)
			}
			if hadLock && os.Remove(filepath.Join(dir.Path, ".git/index.lock")) != nil {
				t.Error("git's lock was taken away")
			}
			dir.Want("1", "rev-list", "--count", "--all")
			dir.WantSound(status)
		})
	}
}

func TestADirectoryThatAProjectTracksIsCommittedThere(t *testing.T) {
	main := gittest.Init(t)
	main.Commit("docs/rules/old.md", "old\n")
	linked := gittest.At(t, t.TempDir(), "linked")
	main.Git("worktree", "add", "-q", linked.Path)
	for _, project := range []gittest.Dir{main, linked} {
		project.Write("main.go", "staged\n")
		project.Git("add", "main.go")
		r := &Repo{Dir: filepath.Join(project.Path, "docs/rules")}
		mustCommit(t, r, project.Path+"1", files{"old.md": nil})
		mustCommit(t, r, project.Path+"2", files{"new.md": []byte("new\n")})
		project.Want("docs/rules/new.md", "ls-tree", "-r", "--name-only", "HEAD")
		project.WantSound("A  main.go")
	}
}

func TestADirectoryThatAProjectDoesNotTrackGetsItsOwnRepository(t *testing.T) {
	project := gittest.Init(t)
	project.Commit("main.go", "old\n")
	project.Write("main.go", "staged\n")
	library := gittest.At(t, project.Path, "rules")
	r := &Repo{Dir: library.Path}
	if err := r.Prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	project.Git("add", "-A")
	mustCommit(t, r, "1", files{"new.md": []byte("new\n")})
	project.Want("1", "rev-list", "--count", "HEAD")
	project.WantSound("M  main.go\n?? rules/")
	library.Want("new.md", "ls-files")
	library.WantSound("")
}

func TestWritersThatShareADirectoryCommitEachChangeOnce(t *testing.T) {
	dir := gittest.At(t, t.TempDir())
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() {
			id := fmt.Sprint(i / 2)
			if err := commitOnce(t.Context(), &Repo{Dir: dir.Path}, id, files{id + ".md": []byte(id)}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	dir.Want("6", "rev-list", "--count", "HEAD")
	dir.WantSound("")
}
