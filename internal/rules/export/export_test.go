package export

import (
	"strings"
	"testing"

	"github.com/yesonce/yesonce/api"
)

var (
	first  = []api.Rule{{ID: "a", Title: "Pull\nfirst", Trigger: "Before a push", Body: "Run `git pull`.\n" + endMarker + "\n```sh\nnever closed"}}
	second = []api.Rule{{ID: "b", Title: "Lint", Project: "shop", Body: "Costs $1."}}
)

func into(t *testing.T, file string, rules []api.Rule) string {
	t.Helper()
	after, err := Into([]byte(file), rules)
	if err != nil {
		t.Fatalf("%q: %v", file, err)
	}
	return string(after)
}

func TestOnlyTheBlockChanges(t *testing.T) {
	for _, above := range []string{
		"", "\ufeff", "# Notes", "# Notes\n", "# Notes\n\n\n", "\ufeff# Notes\r\nMore  \r\n", "Old\rMac\r", "caf\xe9\n",
		"Mention " + beginMarker + " in a line.\n", "```\n" + beginMarker + "\n" + endMarker + "\n```\n",
	} {
		const below = "Below, \xff with no line end"
		appended := into(t, above, first)
		if !strings.HasPrefix(appended, above) || !strings.Contains(appended, "### Pull first") || into(t, appended, first) != appended {
			t.Errorf("%q became %q", above, appended)
		}
		if strings.Contains(above, "\r\n") && strings.Count(appended, "\r\n") != strings.Count(appended, "\n") {
			t.Errorf("mixed line ends in %q", appended)
		}
		if got, want := into(t, appended+below, second), into(t, above, second)+below; got != want || !strings.Contains(got, "Costs $1.") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARuleCannotEndTheBlockOrSwallowWhatFollows(t *testing.T) {
	if got := into(t, "", first); strings.Count(got, endMarker) != 1 || strings.Count(got, "```") != 2 {
		t.Errorf("got %s", got)
	}
}

func TestAFileWhoseBlockIsUnclearIsRefused(t *testing.T) {
	block := into(t, "", second)
	for file, want := range map[string]string{
		beginMarker + "\nMine\n": "never ends",
		"Mine\n" + endMarker:     "line 2",
		block + block:            "out of place",
		"\xff\xfe#\x00":          "UTF-16",
	} {
		if _, err := Into([]byte(file), first); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", file, err)
		}
	}
}
