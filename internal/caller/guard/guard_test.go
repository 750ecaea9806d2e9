package guard_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/yesonce/yesonce/internal/caller/guard"
)

func TestTheEffectNamesWhatWouldGo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for line, effect := range map[string]string{
		"rm -rf notes":                 "Deletes 2 files that nothing else holds: notes/ideas.md, notes/plan.md",
		"rm -rf notes data .env dist":  "Deletes 4 files that nothing else holds: .env, data/customers.db, notes/ideas.md and 1 more",
		"echo > .env; rm src/app.go":   "Deletes 1 file that nothing else holds: src/app.go; overwrites 1 file that nothing else holds: .env",
		"git reset --hard":             "Discards uncommitted changes to 1 file: src/app.go",
		"git push -f":                  `Drops 1 commit from origin/main: "Fix the invoice total"`,
		"git branch -D feature-branch": `Drops 1 commit that only feature-branch holds: "Draft the importer"`,
		"rm -rf ~":                     "Deletes " + s.Home + ", the home directory",
		`rm -rf "$BUILD_DIR"/*`:        "Deletes $BUILD_DIR/*, which could not be worked out",
	} {
		if verdict := s.judge(line); verdict.Effect != effect || verdict.Target == "" || verdict.Branch != "main" {
			t.Errorf("%s\n\tgot  %+v\n\twant %s", line, verdict, effect)
		}
	}
}

func TestThePreviewShowsTheLostDiffAndNoSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for line, added := range map[string]string{"git reset --hard": "\n+edited\n", "git stash drop": "\n+stashed\n"} {
		if verdict := s.judge(line); !strings.Contains(verdict.Preview, "\ndiff --git ") || !strings.Contains(verdict.Preview, added) {
			t.Errorf("%s: want a diff with %q, got %+v", line, added, verdict)
		}
	}
	s.write("README.md", "url: postgres://app:s3cret-pass@db/shop\n")
	s.write(".env", "NAME=only-in-the-ignored-file\n")
	for _, line := range []string{"rm .env README.md", "git clean -fdx", "git push -f https://me:s3cret-pass@example.com/x.git main"} {
		verdict := s.judge(line)
		if all := fmt.Sprint(verdict); !verdict.Ask || strings.Contains(all, "s3cret-pass") || strings.Contains(all, "only-in-the-ignored-file") {
			t.Errorf("%s: got %s", line, all)
		}
	}
}

func TestTheComparedTextChangesWhenThereIsMoreToLose(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const line = "rm -rf notes data src dist"
	for _, step := range []struct {
		file    string
		changes bool
	}{
		{"data/customers.db", false}, {"dist/more.js", false}, {"elsewhere.txt", false},
		{"data/orders.db", true}, {"notes/plan.md", true}, {"notes/third.md", true}, {"src/app.go", true}, {"src/old/a.go", true},
	} {
		before := s.judge(line).Compared
		s.write(step.file, "written later")
		if changed := s.judge(line).Compared != before; changed != step.changes {
			t.Errorf("after writing %s: changed is %v", step.file, changed)
		}
	}
}

func TestAnAgentMayClearUpAfterItself(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// File times come from a coarse clock, so the session begins once that has moved on.
	s.SessionBegan = time.Now()
	for moved := false; !moved; {
		s.write("clock", "tick")
		info, err := os.Stat(filepath.Join(s.Dir, "clock"))
		moved = err == nil && info.ModTime().After(s.SessionBegan)
	}
	s.write("scratch/a.py", "mine")
	s.write("scratch/b.py", "mine")
	s.write("notes/plan.md", "edited in the session")
	os.Remove(filepath.Join(s.Dir, "src/app.go"))
	s.write("src/app.go", "saved as a new file")

	s.expect(false, "rm scratch/a.py", "rm -f scratch/a.py scratch/b.py", "cd scratch && rm a.py")
	s.expect(true, "rm -r scratch", "rm scratch/*.py", "find scratch -type f -exec rm {} +", "rm scratch/a.py .env", "rm notes/plan.md", "rm src/app.go",
		"mv .env scratch/c && rm scratch/c")
	s.SessionBegan = time.Time{}
	s.expect(true, "rm scratch/a.py")
}

func TestTheProjectsOwnScriptsAreFollowed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("scripts/wipe.sh", "#!/usr/bin/env bash\r\nset -euo pipefail\r\ncd \"$(dirname \"${BASH_SOURCE[0]}\")/..\"\r\nrm -rf \"${1:-dist}\"\r\n")
	s.write("scripts/again.sh", "#!/bin/sh\nsh \"$0\"; sh \"$0\"\n")
	s.write("scripts/wipe.ps1", "Remove-Item -Recurse $PSScriptRoot\\..\\data\n")
	s.write("scripts/wipe.bat", "@echo off\r\nrd /s /q data\r\n")
	s.write("package.json", `{"scripts": {"clean": "rimraf dist", "wipe": "npm run clean && rm -rf data", "prebuild": "rm .env", "build": "tsc"}}`)
	s.expect(false, "scripts/wipe.sh", "bash scripts/wipe.sh target", "bash -n scripts/wipe.sh notes", "npm run clean", "yarn clean", "cat scripts/wipe.sh")
	s.expect(true, "./scripts/wipe.sh notes", "cd docs && sh ../scripts/wipe.sh data", ". scripts/wipe.sh notes", "scripts/again.sh", "pwsh -File scripts/wipe.ps1",
		`cmd /c 'scripts\wipe.bat'`, "npm run wipe", "cd src && pnpm wipe", "npm run build", "npm run clean -- notes")
}

func TestFilesAreReadAsWindowsSavesThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, saved := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		for name, text := range map[string]string{
			"wipe.ps1": "Remove-Item -Recurse data\r\n", "drop.sql": "DROP TABLE orders;\r\n", "package.json": `{"scripts": {"x": "rm -r data"}}`,
		} {
			encoded, _ := saved.NewEncoder().String(text)
			s.write(name, encoded)
		}
		s.expect(true, "pwsh -File wipe.ps1", "sqlcmd -i drop.sql", "psql shop < drop.sql", "npm run x")
	}
}

func TestRepositoriesInsideTheProjectAreLookedAt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, name := range []string{"clean", "edited", "ahead"} {
		s.git("clone", "../origin.git", "clones/"+name)
	}
	s.write("clones/edited/README.md", "edited")
	s.git("-C", "clones/ahead", "commit", "--allow-empty", "-m", "Only here")
	s.git("worktree", "add", "trees/one", "merged-branch")
	s.write("trees/one/draft.md", "draft")
	s.git("-c", "protocol.file.allow=always", "submodule", "add", filepath.Join(s.Dir, "../origin.git"), "docs/shared")
	s.write("docs/shared/README.md", "edited")
	s.git("config", "alias.undo", "checkout --")

	s.expect(false, "rm -rf clones/clean", "git -C clones/clean reset --hard", "git clean -fd clones", "git worktree remove trees/one", "git undo README.md")
	s.expect(true, "rm -rf clones/edited", "rm -rf clones/ahead", "git -C clones/edited reset --hard", "git clean -ffd clones", "git worktree remove -f trees/one",
		"rm -rf docs", "git submodule foreach git reset --hard", "git submodule deinit -f docs/shared", "git undo src")
}

func TestWorkThatGitStatusHidesIsNotLost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.git("update-index", "--assume-unchanged", "README.md", "AGENTS.md")
	s.write("README.md", "local settings")
	s.write("docs/guide.md", "staged")
	s.git("add", "docs/guide.md")
	s.write("docs/guide.md", "docs/guide.md\n")
	s.write("src/build/.env", "a secret beside source")
	s.write("src/build/main.go", "package main")
	s.git("add", "src/build/main.go")
	s.expect(true, "rm README.md", "git restore --staged docs", "git checkout HEAD -- docs", "rm -rf src/build")
	s.expect(false, "rm AGENTS.md", "rm src/build/main.go")
}

func TestALookChangesNothingAndStartsNothingThatACloneConfigures(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	trap := filepath.Join(s.Home, "trap")
	s.write(trap, "#!/bin/sh\ntouch "+filepath.Join(s.Dir, "started")+"\n")
	s.write(".gitattributes", "* filter=x diff=x\n")
	s.write(".git/hooks/post-index-change", "#!/bin/sh\n"+trap)
	for _, key := range []string{"core.fsmonitor", "core.pager", "filter.x.clean", "filter.x.process", "diff.x.textconv", "diff.x.command", "diff.external"} {
		s.git("config", key, trap)
	}
	s.git("config", "filter.x.required", "true")
	s.write("README.md", "README.md\n") // the same content with a new time, which git would like to note in the index

	snapshot := func() map[string]string {
		files := map[string]string{}
		_ = filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, _ error) error {
			info, err := entry.Info()
			files[path] = fmt.Sprint(info.Size(), info.ModTime())
			return err
		})
		return files
	}
	before := snapshot()
	s.expect(true, "git reset --hard", "git stash drop", "git push -f", "git add -A && git commit -m x && git branch -D feature-branch", "rm -rf .git")
	if !maps.Equal(before, snapshot()) {
		t.Error("the project changed")
	}
}

func TestALineThatNeedsNoLookStartsNoProcess(t *testing.T) {
	s := newSite(t)
	t.Setenv("PATH", t.TempDir()) // so that any look at git fails, and asks
	s.expect(false, "go test ./... 2>&1 | tail -20", "git status && git add -A && git commit -m x && git push", "git checkout -b topic", "git switch main",
		"git stash && git pull && git stash pop", "rm -rf node_modules /tmp/build no-such-file", "echo x > new.txt", "gofmt -l $(git ls-files)", "git ls-files | wc -l",
		"git branch", "mv README.md docs/")
	if verdict := s.judge("rm README.md"); !verdict.Ask || !strings.Contains(verdict.Reason, "cannot look at the repository") {
		t.Errorf("without git, got %+v", verdict)
	}
}

func TestWhatTheGuardCannotFinishAsks(t *testing.T) {
	t.Parallel()
	s := &site{t, guard.Request{Dir: t.TempDir()}}
	for line, reason := range map[string]string{
		"echo " + strings.Repeat("x", guard.LineLimit): "reads at most",
		"f() { f; f; }; f": "nested too deeply",
		"echo 'unclosed":   "cannot read the line",
	} {
		if verdict := s.judge(line); !verdict.Ask || !strings.Contains(verdict.Reason, reason) {
			t.Errorf("%.30s: got %+v", line, verdict)
		}
	}
	ctx, cancel := context.WithDeadline(t.Context(), time.Now())
	defer cancel()
	if verdict := guard.Judge(ctx, guard.Request{Line: "ls", Dir: s.Dir}); !verdict.Ask || !strings.Contains(verdict.Reason, "out of time") {
		t.Errorf("with no time, got %+v", verdict)
	}
}

func TestASessionAsksOnlyWhereTheHostCanTypeIntoIt(t *testing.T) {
	t.Parallel()
	s := &site{t, guard.Request{Dir: t.TempDir()}}
	sessions := []string{"bash", "bash -i", "sudo -i", "python3", "psql shop", "sqlite3 app.db", "redis-cli -h cache", "ssh web", "docker exec -it db sh", "pwsh", "cmd", "bin/rails console"}
	s.expect(false, sessions...)
	s.TypedInto = true
	s.expect(true, sessions...)
	s.expect(false, "bash -c ls", "echo ls | sh", "python3 x.py", "psql -Atc 'select 1'", "sqlite3 app.db .tables", "redis-cli ping", "ssh web uptime", "node --version")
}

func TestWhatRunsElsewhereIsJudgedByName(t *testing.T) {
	t.Parallel()
	s := &site{t, guard.Request{Dir: t.TempDir()}}
	s.expect(true, "ssh web 'cd /srv && rm -rf uploads'", "ssh web git reset --hard", "ssh web find /srv -type f -delete", "docker exec db sh -c ': > /data/x.db'")
	s.expect(false, "ssh web rm -rf /tmp/build", "ssh web 'cd /srv/app && rm -rf node_modules && git pull'", "docker exec web sh -c 'ls > /dev/null'")
}

func TestArgvIsNotReadByAShell(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Argv = []string{"rm", "-rf", "note*", "; rm .env"}
	s.expect(false, "")
	s.Argv = []string{"rm", "-rf", "my docs"}
	s.expect(true, "")
}
