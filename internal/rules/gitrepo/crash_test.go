package gitrepo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/yesonce/yesonce/internal/rules/gittest"
)

const dieAtVariable = "GITREPO_TEST_DIE_AT"

var replacement = files{"old.md": nil, "projects/p/new.md": []byte("new\n")}

func repoFor(dir, remote string) *Repo {
	if remote == "" {
		return &Repo{Dir: dir}
	}
	return cloneOf(dir, remote)
}

// TestMain doubles as the process that is killed, after as many steps of a commit as it is told.
func TestMain(m *testing.M) {
	left, err := strconv.Atoi(os.Getenv(dieAtVariable))
	if err != nil {
		os.Exit(m.Run())
	}
	afterStep = func(step string) {
		if left--; left == 0 {
			fmt.Print("killed after ", step)
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}
	}
	if err := commitOnce(context.Background(), repoFor(os.Args[1], os.Args[2]), "crash", replacement); err != nil {
		panic(err)
	}
}

// dieAt returns the step after which the process was killed, or "" if it had fewer.
func dieAt(t *testing.T, step int, dir, remote string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], dir, remote)
	cmd.Env = append(os.Environ(), fmt.Sprint(dieAtVariable, "=", step), "GORACE=atexit_sleep_ms=0")
	output, err := cmd.CombinedOutput()
	if err != nil && !strings.HasPrefix(string(output), "killed") {
		t.Fatalf("%v: %s", err, output)
	}
	return string(output)
}

func copyOf(t *testing.T, from gittest.Dir) gittest.Dir {
	t.Helper()
	to := gittest.At(t, t.TempDir())
	if err := os.CopyFS(to.Path, os.DirFS(from.Path)); err != nil {
		t.Fatal(err)
	}
	return to
}

func libraryInUse(t *testing.T) gittest.Dir {
	dir := gittest.Init(t, "--template=")
	dir.Commit("old.md", "old\n")
	dir.Write("staged.md", "staged\n")
	dir.Git("add", ".")
	return dir
}

// killAtEveryStep checks what is left once a commit, killed at each step in turn, has been tried again.
func killAtEveryStep(t *testing.T, commits, status string, setUp func() (dir gittest.Dir, remote string)) {
	t.Parallel()
	for step := 1; !t.Failed(); step++ {
		dir, remote := setUp()
		killed := dieAt(t, step, dir.Path, remote)
		if killed == "" {
			if step < 15 {
				t.Errorf("a commit had only %d steps", step)
			}
			return
		}
		t.Log(step, killed)
		dieAt(t, 1+step%5, dir.Path, remote) // the recovery dies too
		mustCommit(t, repoFor(dir.Path, remote), "crash", replacement)
		dir.WantSound(status)
		dir.Want(commits, "rev-list", "--count", "--all")
		if dir.Read("projects/p/new.md") != "new\n" || dir.Read("old.md") != "" || repoFor(dir.Path, remote).Interrupted() {
			t.Error("the files did not follow the commit")
		}
		if remote != "" {
			gittest.At(t, remote).Want(dir.Git("rev-parse", "HEAD"), "rev-parse", "HEAD")
		}
	}
}

func TestAKillAfterAnyStepLeavesOneCommitNoLockAndStagedWorkAlone(t *testing.T) {
	inUse := libraryInUse(t)
	killAtEveryStep(t, "2", "A  staged.md", func() (gittest.Dir, string) { return copyOf(t, inUse), "" })
}
