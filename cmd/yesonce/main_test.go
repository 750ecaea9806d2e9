package main

import (
	"os"
	"strings"
	"testing"

	"github.com/yesonce/yesonce/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestVersionIsPrinted(t *testing.T) {
	for _, arg := range []string{"version", "--version"} {
		var out strings.Builder
		if status := execute(t.Context(), []string{arg}, nil, &out, &out); status != 0 || !strings.HasPrefix(out.String(), "yesonce "+buildVersion()) {
			t.Errorf("%s: exit %d, %q", arg, status, &out)
		}
	}
}

func TestAnUnknownCommandFailsAndNamesTheNearest(t *testing.T) {
	var out strings.Builder
	if status := execute(t.Context(), []string{"sumbit"}, nil, &out, &out); status != 1 || !strings.Contains(out.String(), "submit") {
		t.Errorf("exit %d, %q", status, &out)
	}
}
