// Package export copies rules into the files that coding agents read: one marked block of a file such as AGENTS.md,
// or a file for each rule. It changes no byte outside the block, and no file that it did not write.
package export

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/rules/hostfile"
	"github.com/yesonce/yesonce/internal/userfile"
)

// CodexBytes is how much of AGENTS.md Codex reads, unless it is told otherwise.
const CodexBytes = 32 << 10

// Plan is what an export would do. Making one changes nothing.
type Plan struct {
	// IndexOf is the directory of the rules' own files, if the block is only an index of them.
	IndexOf string
	// Empties says that rules were exported here before, and none would be left.
	Empties bool

	writes   []write // a block comes after the files that it links to
	removals []string
	// spentDir is removed too, if that leaves it empty.
	spentDir string
}

type write struct {
	path string
	text []byte
}

// UpToDate reports whether there is nothing to do.
func (p *Plan) UpToDate() bool { return len(p.writes)+len(p.removals) == 0 }

// Apply carries the plan out. After a failure, another export completes it.
func (p *Plan) Apply() error {
	for _, w := range p.writes {
		if err := os.MkdirAll(filepath.Dir(w.path), 0o777); err != nil {
			return err
		}
		if err := userfile.Write(w.path, w.text); err != nil {
			return err
		}
	}
	for _, path := range p.removals {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if p.spentDir != "" && len(p.removals) > 0 {
		_ = os.Remove(p.spentDir) // it stays if it holds anything else
	}
	return nil
}

// ReadByCodex reports whether a file is an AGENTS.md, under this name or through a link.
func ReadByCodex(path string) bool {
	return slices.ContainsFunc([]string{"AGENTS.md", "AGENTS.override.md"}, func(name string) bool {
		return strings.EqualFold(filepath.Base(path), name) || userfile.Same(path, filepath.Join(filepath.Dir(path), name))
	})
}

// ToFile plans to keep the rules in the block of a file. If the file would pass maxBytes, unless that is 0,
// the block becomes an index, and each rule gets a file in a directory beside it.
func ToFile(path string, rules []api.Rule, maxBytes int) (*Plan, error) {
	before, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	around, err := splitAtBlock(before)
	if err != nil {
		return nil, err
	}
	dirName := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) + ".rules"
	if ReadByCodex(path) && !strings.HasPrefix(dirName, "AGENTS.") {
		dirName = "AGENTS.rules" // so that a link and its target get the same block
	}
	dir, err := readDir(filepath.Join(filepath.Dir(path), dirName), hostfile.Claude)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Empties: len(rules) == 0 && around.holdsRules()}
	after := around.with(inFull(rules))
	if maxBytes == 0 || len(after) <= maxBytes {
		plan.spentDir = dir.path
		dir.plan(plan, nil, nil)
	} else {
		names := dir.namesFor(rules)
		if after = around.with(asIndex(rules, dirName, names)); len(after) > maxBytes {
			return nil, tooLong(len(after), len(around.with("")), maxBytes, len(rules))
		}
		plan.IndexOf = dir.path
		dir.plan(plan, rules, names)
	}
	if !bytes.Equal(before, after) {
		plan.writes = append(plan.writes, write{path, after})
	}
	return plan, nil
}

func tooLong(size, ownSize, maxBytes, rules int) error {
	return fmt.Errorf("even as an index of titles and triggers, %d rules would make it %d bytes long (%d of them outside the block), "+
		"and an agent would stop reading at %d. Narrow the export with --project or --tag, retire rules, or shorten the rest of the file. "+
		"If you have raised Codex's project_doc_max_bytes, give the same number to --max-bytes", rules, size, ownSize, maxBytes)
}

// ToDir plans to keep one file for each rule in a directory, in an agent's own format.
func ToDir(path string, format hostfile.Format, rules []api.Rule) (*Plan, error) {
	dir, err := readDir(path, format)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Empties: len(rules) == 0 && len(dir.exported) > 0}
	dir.plan(plan, rules, dir.namesFor(rules))
	return plan, nil
}
