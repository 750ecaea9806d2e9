//go:build unix

package main_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/yesonce/yesonce/internal/app/bintest"
	"github.com/yesonce/yesonce/internal/doctor"
)

func TestDoctorChecksThePrivatePostgresOnlyWhileItRunsAndWritesNothing(t *testing.T) {
	t.Parallel()
	shell := bintest.NewShell(t)
	server := shell.Serve()
	events := func() string { return shell.Output("postgres", "psql", "-Atc", "SELECT count(*) FROM events") }
	before := events()
	if report := shell.Output("doctor"); !regexp.MustCompile(`(?m)^ok +fsync +on$`).MatchString(report) || strings.Contains(report, "warn") {
		t.Errorf("doctor printed:\n%s", report)
	}
	if after := events(); after != before {
		t.Errorf("there were %s events, and now %s", before, after)
	}

	server.Stop()
	if report := shell.Output("doctor"); !strings.Contains(report, "is stopped, so it was not checked") {
		t.Errorf("doctor printed:\n%s", report)
	}

	shell.WriteFile("yesonce.yaml", "leese: 5s")
	result := shell.Run("doctor", "--json")
	var report struct{ Findings []doctor.Finding }
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Code != 1 || !doctor.Failed(report.Findings) {
		t.Errorf("with a bad file: %+v (%v)", result, err)
	}
}
