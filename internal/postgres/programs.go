//go:build unix

package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

const (
	oldestVersion = 15
	newestVersion = 18
)

// usualPlaces are where Debian, Red Hat, Alpine, Homebrew and Postgres.app keep each version, off PATH.
var usualPlaces = []string{
	"/usr/lib/postgresql/%d/bin",
	"/usr/pgsql-%d/bin",
	"/usr/libexec/postgresql%d",
	"/opt/homebrew/opt/postgresql@%d/bin",
	"/usr/local/opt/postgresql@%d/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql@%d/bin",
	"/Applications/Postgres.app/Contents/Versions/%d/bin",
}

// Programs returns the directory of the Postgres programs that a new cluster would use.
func Programs(ctx context.Context) (string, error) {
	return programs(ctx, 0, slog.New(slog.DiscardHandler))
}

// programs finds the directory of initdb and postgres for a major version; 0 takes any that is supported.
func programs(ctx context.Context, major int, _ *slog.Logger) (string, error) {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for version := newestVersion; version >= oldestVersion; version-- {
		for _, place := range usualPlaces {
			dirs = append(dirs, fmt.Sprintf(place, version))
		}
	}
	if chosen := os.Getenv(BinVariable); chosen != "" {
		dirs = []string{chosen}
	}
	for _, dir := range dirs {
		if bin, version := inspect(ctx, dir); version >= oldestVersion && version <= newestVersion && (major == 0 || major == version) {
			return bin, nil
		}
	}
	return "", fmt.Errorf("no Postgres %d to %d is installed", oldestVersion, newestVersion)
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// inspect follows dir's postgres to where it is installed, and returns that place and its major version, or 0.
func inspect(ctx context.Context, dir string) (string, int) {
	server, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
	if err != nil || !filepath.IsAbs(server) {
		return "", 0
	}
	bin := filepath.Dir(server)
	if _, err := os.Stat(filepath.Join(bin, "initdb")); err != nil {
		return "", 0
	}
	output, _ := exec.CommandContext(ctx, server, "--version").Output()
	found := versionLine.FindSubmatch(output)
	if found == nil {
		return "", 0
	}
	major, _ := strconv.Atoi(string(found[1]))
	return bin, major
}
