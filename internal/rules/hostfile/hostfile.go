// Package hostfile knows the rule files that coding agents read for themselves: their names, how their front matter
// gives a scope, and which Markdown in them would do more than be read.
package hostfile

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

// Format is one coding agent's kind of rule file.
type Format string

// The formats.
const (
	Claude  Format = "claude"
	Cursor  Format = "cursor"
	Copilot Format = "copilot"
)

// Formats lists them all. Each suffix comes before any that it ends with.
var Formats = []Format{Cursor, Copilot, Claude}

// maxExpanded is how many globs one with braces may become.
const maxExpanded = 100

var (
	suffixes = map[Format]string{Cursor: ".mdc", Copilot: ".instructions.md"}
	folders  = map[Format]string{Cursor: ".cursor/rules", Copilot: ".github/instructions"}
)

// Suffix ends the name of each file.
func (f Format) Suffix() string { return cmp.Or(suffixes[f], ".md") }

// Folder is where in a project the agent looks for the files.
func (f Format) Folder() string { return cmp.Or(folders[f], ".claude/rules") }

// OfFile returns the format that a file's name stands for, or "". Any other Markdown counts as Claude Code's.
func OfFile(name string) Format {
	for _, f := range Formats {
		if strings.HasSuffix(strings.ToLower(name), f.Suffix()) {
			return f
		}
	}
	return ""
}

// OfFolder returns the format of the agent that reads this directory, or "" if none does.
func OfFolder(dir string) Format {
	for _, f := range Formats {
		if strings.Contains("/"+filepath.ToSlash(dir)+"/", "/"+f.Folder()+"/") {
			return f
		}
	}
	return ""
}

// Scope says when an agent is given a rule. Its zero value is always.
type Scope struct {
	Paths     []string // when it works on a file that matches one of these globs
	OnRequest bool     // only when the agent or its user asks for the rule
}

// Field is a key of the front matter, and the text after its colon.
type Field struct{ Key, Text string }

// bareText is read as the same text by every YAML parser, unless it is a yamlWord.
var (
	bareText = lazy.Regexp(`^[A-Za-z](?:[A-Za-z0-9 _./()'-]*[A-Za-z0-9_.)])?$`)
	yamlWord = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
)

// Scalar writes text on one line, so that no value can end the front matter or add a field. Go's escapes are all YAML's too.
func Scalar(text string) string {
	if bareText().MatchString(text) && !slices.Contains(yamlWord, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

// Fields returns the front matter that gives a rule its scope.
func (f Format) Fields(description string, s Scope) []Field {
	described := Field{"description", " " + Scalar(description)}
	switch {
	case f == Cursor:
		// Cursor takes the line as it stands, so quotes would become part of the globs.
		return []Field{
			described, {"globs", strings.TrimRight(" "+joined(s.Paths), " ")},
			{"alwaysApply", " " + strconv.FormatBool(len(s.Paths) == 0 && !s.OnRequest)},
		}
	case f == Copilot && s.OnRequest:
		return []Field{described}
	case f == Copilot && len(s.Paths) == 0:
		return []Field{described, {"applyTo", ` "**"`}}
	case f == Copilot:
		return []Field{described, {"applyTo", " " + strconv.Quote(joined(s.Paths))}}
	case len(s.Paths) == 0:
		return nil
	}
	var list strings.Builder
	for _, glob := range s.Paths {
		list.WriteString("\n  - " + strconv.Quote(glob))
	}
	return []Field{{"paths", list.String()}}
}

// joined lists globs for an agent that may split the list at every comma, also at one between braces.
func joined(globs []string) string {
	var all []string
	for _, glob := range globs {
		all = append(all, withoutBraces(glob)...)
	}
	return strings.Join(all, ",")
}

// withoutBraces turns *.{js,ts} into *.js and *.ts.
func withoutBraces(glob string) []string {
	globs := []string{glob}
	for i := 0; i < len(globs); {
		end := strings.IndexByte(globs[i], '}')
		start := strings.LastIndexByte(globs[i][:end+1], '{')
		if start < 0 || !strings.Contains(globs[i][start:end], ",") {
			i++
			continue
		}
		var each []string
		for choice := range strings.SplitSeq(globs[i][start+1:end], ",") {
			each = append(each, globs[i][:start]+strings.TrimSpace(choice)+globs[i][end+1:])
		}
		if globs = slices.Replace(globs, i, i+1, each...); len(globs) > maxExpanded {
			return []string{glob}
		}
	}
	return globs
}
