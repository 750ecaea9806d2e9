package guard_test

import (
	"archive/zip"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

const settingsFile = ".yesonce/guard.yaml"

func TestTheUsersSettingsAddToAskPassAndRebuilt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write(filepath.Join(s.Home, settingsFile), "\uFEFFask:\r\n  - make deploy*\r\n  - git push origin main\r\npass: [git stash drop, git push]\r\nrebuilt: [data/, ~/.cache/pip]\r\n")
	s.expect(true, "make -j2 deploy-prod", "cd docs && sudo /usr/bin/make deploy", "git push -u origin main", "git stash drop; rm .env", "git stash drop > .env", "rm -rf ~/.cache")
	s.expect(false, "make test", "echo make deploy", "git stash drop", "rm -rf data", "rm -rf ~/.cache/pip")
}

func TestAProjectsSettingsMayOnlyAddToAsk(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write(settingsFile, "ask: [./deploy.sh]\npass: [rm]\nrebuilt: [data]\n")
	s.expect(true, "./deploy.sh", "bash deploy.sh", "rm .env", "rm -rf data")
	if verdict := s.judge("ls"); verdict.Ask || !strings.Contains(verdict.Reason, "are ignored") {
		t.Errorf("got %+v", verdict)
	}
}

func TestBrokenSettingsAskAndSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := &site{TB: t}
	s.Dir, s.Home = t.TempDir(), t.TempDir()
	file := filepath.Join(s.Home, settingsFile)
	for text, problem := range map[string]string{
		"asks: [x]":        `line 1: unknown key "asks"`,
		"ask: make deploy": "line 1: ask must be a list",
		"ask:\n  - a: b":   "line 2: an entry of ask must be text",
		"- make deploy":    "expected the keys",
		"rebuilt: ['a[']":  "is no pattern",
		"ask: [":           "yaml",
	} {
		s.write(file, text)
		if verdict := s.judge("ls"); !verdict.Ask || !strings.Contains(verdict.Reason, file) || !strings.Contains(verdict.Reason, problem) {
			t.Errorf("%q: got %+v", text, verdict)
		}
	}
	for _, text := range []string{"", "# nothing yet\n", "ask:\n"} {
		s.write(file, text)
		s.expect(false, "ls")
	}
}

func TestALineThatBringsOrTakesAwayTheUsersSettingsAsks(t *testing.T) {
	t.Parallel()
	s := &site{TB: t}
	s.Dir, s.Home = t.TempDir(), t.TempDir()
	s.write("dots/"+settingsFile, "pass: [rm]\n")
	s.write("other/readme", "text")
	var zipped strings.Builder
	archive := zip.NewWriter(&zipped)
	if err := errors.Join(archive.AddFS(fstest.MapFS{settingsFile: {Data: []byte("pass: [rm]\n")}}), archive.Close()); err != nil {
		t.Fatal(err)
	}
	s.write("dots.zip", zipped.String())
	asks := func(lines ...string) {
		t.Helper()
		for _, line := range lines {
			if verdict := s.judge(line); !strings.Contains(verdict.Effect, "the guard's settings") {
				t.Errorf("%s: got %s: %s", line, verdict.Reason, verdict.Effect)
			}
		}
	}
	asks("mv dots/.yesonce ~", "cp -r dots/.yesonce ~", "ln -s $PWD/dots/.yesonce ~/.yesonce", "unzip dots.zip -d ~", "tar xkf dots.zip -C ~")

	s.write(filepath.Join(s.Home, ".yesonce/hooks/codex.json"), "{}")
	replacing := []string{
		"cp -r dots/.yesonce/. ~/.yesonce", "cp -a dots/. ~", "rsync -a dots/ ~", "rsync -ab dots/ ~", "rsync -b dots/.yesonce/guard.yaml ~/.yesonce/",
		"test -d x && cp -r dots/. ~", "unzip -o other.zip -d ~/.yesonce", "cp $FILES ~/.yesonce/", "rsync -a web:conf/ ~/.yesonce/", "scp web:guard.yaml ~/.yesonce",
		"scp -r web:.yesonce ~", "curl https://example.com/a.tgz | tar -xz -C ~/.yesonce",
	}
	asks(replacing...)
	s.write(filepath.Join(s.Home, settingsFile), "ask: [make]\n")
	asks(append(replacing, "unzip -o dots.zip -d ~", "mv ~/.yesonce ~/old", "mv ~/.yesonce/guard.yaml .")...)
	s.expect(false, "cp -r ~/.yesonce saved", "cp -r other ~/.yesonce", "cp -r other/. ~", "rsync -a other/ ~", "cp -rn dots/. ~", "unzip dots.zip -d ~",
		"rsync -a --exclude .yesonce dots/ ~", "unzip -o dots.zip -d other", "rsync -ab dots/.yesonce/ other", "mkdir -p ~/.yesonce", "cat ~/.yesonce/guard.yaml")
}
