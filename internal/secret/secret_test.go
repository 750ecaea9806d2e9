package secret

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/yesonce/yesonce/internal/config"
)

func newStore(t *testing.T, text string) (*Store, string) {
	t.Helper()
	dir := t.TempDir()
	file, err := config.Parse(filepath.Join(dir, "yesonce.yaml"), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return New(file), dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, s *Store, text, want string) {
	t.Helper()
	if got, err := s.Expand(t.Context(), text); got != want || err != nil {
		t.Errorf("Expand(%q) = %q, %v; want %q", text, got, err, want)
	}
}

func TestAFileIsReadEachTimeHoweverItWasSaved(t *testing.T) {
	s, dir := newStore(t, "secrets: {KEY: {file: key}}")
	for _, text := range []string{"k1", "k1\n", "\ufeffk1\r\n", "\xff\xfek\x001\x00\r\x00\n\x00"} {
		write(t, filepath.Join(dir, "key"), text)
		expect(t, s, "Bearer ${KEY}", "Bearer k1")
	}
	write(t, filepath.Join(dir, "key"), "k2")
	expect(t, s, "${KEY}", "k2")
	if known := s.Known()["KEY"]; !slices.Equal(known, []string{"k1", "k2"}) {
		t.Errorf("the values to mask are %q", known)
	}
}

func TestACommandRunsOnceWithinItsTTL(t *testing.T) {
	s, _ := newStore(t, `secrets: {KEY: {command: [sh, -c, "printf x >> runs; cat runs"], ttl: 50m}}`)
	var waiting sync.WaitGroup
	for range 20 {
		waiting.Go(func() { expect(t, s, "${KEY}", "x") })
	}
	waiting.Wait()
	s.now = func() time.Time { return time.Now().Add(time.Hour) }
	expect(t, s, "${KEY}", "xx")
	s.Forget()
	expect(t, s, "${KEY}", "xxx")
}

func TestTheEnvironmentIsTheFallbackAndValuesAreNotExpandedAgain(t *testing.T) {
	t.Setenv("KEY", "from the environment")
	t.Setenv("OTHER", "${KEY}")
	s, _ := newStore(t, "database_url: ${OTHER}\nsecrets: {KEY: {command: [echo, listed]}}")
	if known := s.Known(); len(known) != 1 || known["OTHER"][0] != "${KEY}" {
		t.Errorf("before any use, the values to mask are %q", known)
	}
	expect(t, s, "${KEY} ${OTHER} $${KEY}", "listed ${KEY} ${KEY}")
}

func TestAFailureNamesTheSecretAndShowsNoValue(t *testing.T) {
	t.Setenv("PRIVATE", "hunter2hunter2")
	for source, want := range map[string]string{
		`{command: [sh, -c, "echo ${PRIVATE}; echo ${PRIVATE} >&2; exit 3"]}`: "exit status 3",
		`{command: ["${PRIVATE}"]}`: "not found",
		`{command: ["true"]}`:       "empty",
		`{file: "${PRIVATE}/key"}`:  "${PRIVATE}/key: no such file",
		`{file: big}`:               "longer than 1 MiB",
	} {
		s, dir := newStore(t, "secrets: {KEY: "+source+"}")
		write(t, filepath.Join(dir, "big"), strings.Repeat("x", maxValueBytes+1))
		_, err := s.Value(t.Context(), "KEY")
		if err == nil || !strings.Contains(err.Error(), "${KEY}") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}
