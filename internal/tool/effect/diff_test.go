package effect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/yesonce/yesonce/internal/tool/expr"
)

func unmasked(text string) string { return text }

func TestADiffCountsOnlyTheLinesThatChange(t *testing.T) {
	var before, scattered strings.Builder
	for i := range 4000 {
		fmt.Fprintf(&before, "line %d\n", i)
		if i%10 == 0 {
			scattered.WriteString("other ")
		}
		fmt.Fprintf(&scattered, "line %d\n", i)
	}
	for _, c := range []struct{ before, after, want string }{
		{before.String(), "// TODO\n", "4000 lines removed, 1 added"},
		{before.String(), scattered.String(), "400 lines removed, 400 added"},
		{"", "a\nb", "2 lines added"},
		{"-- a\n@@ -1,9 +1,9 @@\nb\n", "++ a\nb\n", "2 lines removed, 1 added"},
		{"a\r\n", "", "1 line removed"},
		{"a", "a\n", "1 line removed, 1 added"},
	} {
		text, counts := Diff("f", c.before, c.after, unmasked)
		if counts.String() != c.want || counts.Files != 1 {
			t.Errorf("got %s in %d files, want %s", counts, counts.Files, c.want)
		}
		if got, err := udiff.Apply(c.before, lineEdits(c.before, c.after, maxPasses)); got != c.after {
			t.Errorf("%.200q does not lead to the new text: %v", text, err)
		}
	}
}

func TestADiffHidesASecretOfSeveralLinesAndSaysThatItChanges(t *testing.T) {
	mask := strings.NewReplacer("old\nsecret", "***", "new\nsecret", "***").Replace
	text, counts := Diff("f", "a\nold\nsecret\n", "b\nnew\nsecret\n", mask)
	if strings.Contains(text, "secret") || !strings.Contains(text, "-a\n+b\n") || !strings.Contains(text, "Hidden values") || counts.Added != 2 {
		t.Errorf("got %s of %q", counts, text)
	}
}

func TestTheWordsOfASentence(t *testing.T) {
	env := expr.NewEnv(Declarations()...)
	for source, want := range map[string]string{
		`plural(1, "row") + ", " + plural(0, "row")`:                           "1 row, 0 rows",
		`plural(1, "entry", "entries") + ", " + plural(2, "entry", "entries")`: "1 entry, 2 entries",
		`names(["a", 2]) + "; " + names([1, 2, 3, 4, 5])`:                      "a, 2; 1, 2, 3 and 2 more",
		`money(123456, "usd")`:                                                 "$1,234.56",
		`plural(dyn("x"), "row")`:                                              "",
		`7`:                                                                    "",
	} {
		program, err := env.Value(source)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Text(program, nil); got != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %q, %v", source, got, err)
		}
	}
}
