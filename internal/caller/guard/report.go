package guard

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
	"github.com/yesonce/yesonce/internal/text/redact"
)

const (
	unknownEffect = "Runs a command whose effect the guard could not work out"
	reasonLost    = "it destroys work that nothing else holds"

	namedInEffect  = 3
	effectBytes    = 400
	listedInDetail = 200
	previewBytes   = 256 << 10
)

// finding is one reason to ask.
type finding struct {
	reason, effect, target string
	detail                 []string
	compared               []string // the effect and the detail, if nil
}

func undecided(reason string) Verdict {
	return Verdict{Ask: true, Reason: reason, Effect: unknownEffect, Preview: unknownEffect + ": " + reason + "\n", Compared: unknownEffect}
}

func (w *walker) ask(f finding) {
	f.reason, f.effect, f.target = w.spell(f.reason), w.spell(f.effect), w.spell(f.target)
	if !w.found[f.effect] {
		w.found[f.effect] = true
		w.findings = append(w.findings, f)
	}
}

// askUnknown is for a destructive command whose operands cannot be worked out, or cannot be looked at.
func (w *walker) askUnknown(effect, operand string) {
	switch {
	case w.remote != "":
		w.ask(finding{reason: "the guard cannot look at " + w.remote, effect: effect + " on " + w.remote, target: w.remote + ":" + operand})
	case isUnknown(operand):
		w.ask(finding{reason: "the guard cannot work out what " + operand + " stands for", effect: effect + ", which could not be worked out", target: operand})
	default:
		w.ask(finding{reason: "the guard cannot work out the directory " + w.dir, effect: effect + " in " + w.dir + ", which could not be worked out", target: operand})
	}
}

func (w *walker) verdict(losses world.Losses) Verdict {
	findings := slices.Concat(w.findings, w.fileFindings(losses.Files))
	for _, lost := range losses.Commits {
		findings = append(findings, w.commitFinding(lost))
	}
	if len(findings) == 0 {
		return Verdict{Reason: "nothing would be lost" + w.settings.note}
	}
	var effects []string
	var preview strings.Builder
	compared := sha256.New()
	for i, f := range findings {
		if effects = append(effects, f.effect); i > 0 {
			first, size := utf8.DecodeRuneInString(f.effect)
			effects[i] = string(unicode.ToLower(first)) + f.effect[size:]
		}
		preview.WriteString("# " + oneLine(f.effect) + "\n")
		for _, line := range f.detail[:min(len(f.detail), listedInDetail)] {
			preview.WriteString("#   " + oneLine(line) + "\n")
		}
		if more := len(f.detail) - listedInDetail; more > 0 {
			fmt.Fprintf(&preview, "#   and %d more\n", more)
		}
		if f.compared == nil {
			f.compared = f.detail
		}
		fmt.Fprintf(compared, "%q %q\n", redact.Credentials(f.effect), f.compared)
	}
	effect := strings.Join(effects[:min(len(effects), namedInEffect)], "; ")
	if more := len(effects) - namedInEffect; more > 0 {
		effect += fmt.Sprintf("; and %d more", more)
	}
	return Verdict{
		Ask:      true,
		Reason:   oneLine(redact.Credentials(findings[0].reason)) + w.settings.note,
		Effect:   shortened(oneLine(redact.Credentials(effect)), effectBytes, "…"),
		Target:   shortened(oneLine(redact.Credentials(findings[0].target)), effectBytes, "…"),
		Preview:  shortened(redact.Credentials(preview.String()+losses.Diff), previewBytes, "\n# The rest is too long to show.\n"),
		Compared: fmt.Sprintf("sha256:%x", compared.Sum(nil)),
	}
}

func (w *walker) fileFindings(lost []world.LostFile) (findings []finding) {
	for fate, sentence := range []string{
		world.Deleted:     "Deletes %s that nothing else holds: %s",
		world.Overwritten: "Overwrites %s that nothing else holds: %s",
		world.Discarded:   "Discards uncommitted changes to %s: %s",
	} {
		f := finding{reason: reasonLost}
		var names []string
		for _, file := range lost {
			if file.Fate != world.Fate(fate) {
				continue
			}
			name := w.world.Show(file.Path)
			f.compared = append(f.compared, file.Path, file.Version)
			if len(names) > 0 && names[len(names)-1] == name {
				continue // its staged version
			}
			names = append(names, name)
			f.detail = append(f.detail, name+[]string{world.Untracked: " (not in git)", world.Ignored: " (ignored by git)", world.Changed: " (changed since the last commit)"}[file.State])
			for f.target = cmp.Or(f.target, file.Path); !world.Within(file.Path, f.target) && f.target != filepath.Dir(f.target); {
				f.target = filepath.Dir(f.target)
			}
		}
		if len(names) > 0 {
			f.effect = fmt.Sprintf(sentence, counted(len(names), "file", "files"), listed(names))
			findings = append(findings, f)
		}
	}
	return findings
}

func (w *walker) commitFinding(lost world.LostCommits) finding {
	f := finding{reason: reasonLost, target: lost.Root, detail: commitLines(lost.Commits)}
	commits := counted(len(lost.Commits), "commit", "commits")
	switch {
	case lost.Ref == "refs/stash":
		f.effect = fmt.Sprintf("Drops %s: %s", counted(len(lost.Commits), "stash", "stashes"), subjects(lost.Commits))
	case lost.Ref != "":
		f.effect = fmt.Sprintf("Drops %s that only %s holds: %s", commits, shortRef(lost.Ref), subjects(lost.Commits))
	case len(lost.Commits) == 0:
		f.effect = "Deletes the project's git history"
	default:
		f.effect = fmt.Sprintf("Deletes the history in %s, with %s that no remote holds: %s", w.world.Show(filepath.Join(lost.Root, ".git")), commits, subjects(lost.Commits))
	}
	return f
}

func shortRef(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, "refs/heads/"), "refs/tags/")
}

func commitLines(commits []world.Commit) (lines []string) {
	for _, commit := range commits {
		lines = append(lines, commit.ID[:12]+" "+commit.Subject)
	}
	return lines
}

func subjects(commits []world.Commit) string {
	var quoted []string
	for _, commit := range commits {
		quoted = append(quoted, `"`+commit.Subject+`"`)
	}
	return listed(quoted)
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

func listed(names []string) string {
	if more := len(names) - namedInEffect; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:namedInEffect], ", "), more)
	}
	return strings.Join(names, ", ")
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func shortened(text string, limit int, ending string) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + ending
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
}
