package setup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/api/plugins"
	"github.com/yesonce/yesonce/internal/caller/hook"
	"github.com/yesonce/yesonce/internal/caller/hosts"
	"github.com/yesonce/yesonce/internal/exactjson"
)

// oldPatternPart is found only in the pattern that setup wrote before there was a guard.
const oldPatternPart = "psql|mysql|mariadb|sqlite3|duckdb|sqlcmd|clickhouse|cockroach|cqlsh|bq"

// Installed is a hook in a host's settings.
type Installed struct {
	Options
	Path string

	argv    []string // runs the hook as it is before a call
	missing string   // what else setup would write
}

// Find returns the hook in the file that the options choose, or nil if there is none.
func Find(o Options) (*Installed, error) {
	changes, err := Plan(o)
	if err != nil {
		return nil, err
	}
	in := &Installed{Options: o, Path: changes[0].Path}
	text := readText(in.Path)
	switch {
	case len(bytes.TrimSpace(text)) == 0:
	case o.Host.Settings.Entry == nil:
		in.readPlugin(text, changes[1:])
	default:
		if text, err = plainJSON(text, o.Host.Settings.AllowsComments); err != nil {
			return nil, fmt.Errorf("%s cannot read %s: %w", o.Host.Title, in.Path, err)
		}
		in.readSettings(text)
	}
	if in.argv == nil {
		return nil, nil
	}
	return in, nil
}

// FindAll returns a host's hooks in the user's settings, and in those of the project in dir.
func FindAll(host *hosts.Host, dir string) []*Installed {
	var all []*Installed
	for _, project := range []string{"", cmp.Or(dir, ".")} {
		if in, _ := Find(Options{Host: host, Project: project}); in != nil && (all == nil || all[0].Path != in.Path) {
			all = append(all, in)
		}
	}
	return all
}

// IsOn reports whether the host has a hook for dir that nothing switches off.
func IsOn(host *hosts.Host, dir string) bool {
	return slices.ContainsFunc(FindAll(host, dir), func(in *Installed) bool { return CheckSwitches(in.Options) == nil })
}

func (in *Installed) readSettings(settings []byte) {
	hooks, ours := exactjson.ByName(memberOr(settings, "hooks", "{}")), in.ownLines()
	for _, event := range in.Host.Settings.Events {
		entries, _ := exactjson.Elements(hooks[event.Name]) // a host finds no hook in anything else either
		var lines []string
		for _, entry := range entries {
			_, found := withoutOurs(entry, ours)
			lines = append(lines, found...)
		}
		if len(lines) == 0 {
			in.missing = "the hook for " + event.Name
		} else if event.Kind == hosts.BeforeCall {
			in.argv = []string{"sh", "-c", lines[0]}
		}
	}
}

func (in *Installed) readPlugin(source []byte, others []Change) {
	settings, err := plugins.SettingsOf(source)
	if err != nil || !slices.Contains(settings.Argv, "hook") {
		return
	}
	in.argv = settings.Argv
	if current, _ := plugins.Source(in.Host.Name, settings); !bytes.HasSuffix(bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")), current) {
		in.missing = "this version's plug-in"
	}
	for _, other := range others {
		if !regexp.MustCompile(patchEntry).Match(readText(other.Path)) {
			in.missing = "its entry in " + other.Path
		}
	}
}

// SetupLine is the command that writes this hook again.
func (o Options) SetupLine() string {
	switch line := "yesonce setup " + o.Host.Name + " --write"; {
	case o.File != "":
		return line + " --file " + shellLine([]string{o.File})
	case o.Project != "":
		return line + " --project"
	default:
		return line
	}
}

// CheckSettings says what is wrong with the hook, without running it.
func (in *Installed) CheckSettings() error {
	switch {
	case strings.Contains(strings.Join(in.argv, " "), oldPatternPart):
		return fmt.Errorf("%s still has the old default pattern, which misses most losses; run `%s` again", in.Path, in.SetupLine())
	case in.missing != "":
		return fmt.Errorf("%s lacks %s; run `%s` again", in.Path, in.missing, in.SetupLine())
	}
	return CheckSwitches(in.Options)
}

// Check proves that the hook is live: its host will run it, and run as the host would, it reaches the gate.
func (in *Installed) Check(ctx context.Context) error {
	if err := in.CheckSettings(); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, in.argv[0], in.argv[1:]...) //nolint:gosec // the hook that the user asks about
	cmd.Stdin = strings.NewReader(hosts.CheckEvent)
	if output, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(output, []byte(hook.CheckPassed)) {
		cause := cmp.Or(strings.TrimPrefix(string(bytes.TrimSpace(output)), "yesonce: "), fmt.Sprint(cmp.Or(err, errors.New("it gave no answer"))))
		return fmt.Errorf("the hook in %s does not work: %s\nOnce the gate runs, `%s` sets it up again", in.Path, cause, in.SetupLine())
	}
	if untrusted := in.Host.Settings.Untrusted; untrusted != nil {
		userDir, err := in.Host.Settings.UserDir()
		if why := untrusted(userDir, in.Path); err == nil && why != "" {
			return fmt.Errorf("the hook in %s reaches the gate, but %s", in.Path, why)
		}
	}
	return nil
}

// CheckSwitches names a setting that would keep the host from running the hook.
func CheckSwitches(o Options) error {
	own, err := o.path()
	if err != nil {
		return err
	}
	userDir, _ := o.Host.Settings.UserDir() // without a home there are no user's settings
	for _, s := range o.Host.Settings.Switches {
		for _, file := range append([]string{own}, s.Files...) {
			if name, ofUser := strings.CutPrefix(file, "~/"); ofUser {
				file = filepath.Join(userDir, name)
			} else if !filepath.IsAbs(file) {
				file, _ = filepath.Abs(filepath.Join(o.Project, file))
			}
			if isSet(s, file) {
				return fmt.Errorf("%s sets %q to %s, so %s would run no hook and nothing would be gated; take that out, then repeat this command",
					file, s.Name, s.Value, o.Host.Title)
			}
		}
	}
	return nil
}

func isSet(s hosts.Switch, file string) bool {
	text := readText(file)
	if filepath.Ext(file) == ".toml" {
		return regexp.MustCompile(`(?m)^\s*(?:features\.)?` + s.Name + `\s*=\s*` + s.Value + `\b`).Match(text)
	}
	value, err := plainJSON(text, true)
	for name := range strings.SplitSeq(s.Name, ".") {
		value = exactjson.ByName(value)[name]
	}
	return err == nil && string(value) == s.Value
}
