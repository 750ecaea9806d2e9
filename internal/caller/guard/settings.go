package guard

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v4"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

const (
	settingsFolder = ".yesonce"
	settingsName   = settingsFolder + "/guard.yaml"
	settingsBytes  = 64 << 10
)

// settings are the user's and the project's additions to what the guard knows.
type settings struct {
	ask, pass []rule
	rebuilt   []string
	note      string // added to a reason
}

// rule is a program and words that follow it, in which * stands for any text.
type rule struct {
	words []string
	file  string
}

func readSettings(places world.Places) (s settings, err error) {
	if places.Home != "" {
		if err := s.read(filepath.Join(places.Home, settingsName)); err != nil {
			return s, err
		}
	}
	if places.Project == places.Home {
		return s, nil
	}
	var project settings
	file := filepath.Join(places.Project, settingsName)
	err = project.read(file)
	if s.ask = append(s.ask, project.ask...); len(project.pass)+len(project.rebuilt) > 0 {
		s.note = fmt.Sprintf(" (pass and rebuilt in %s are ignored: move them to ~/%s)", file, settingsName)
	}
	return s, err
}

func (s *settings) read(file string) error {
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	if err == nil && (!info.Mode().IsRegular() || info.Size() > settingsBytes) {
		err = fmt.Errorf("it must be a text file of at most %d KiB", settingsBytes>>10)
	}
	var text []byte
	if err == nil {
		text, err = os.ReadFile(file)
	}
	if err == nil {
		err = s.parse(text, file)
	}
	if err != nil {
		return fmt.Errorf("every command asks until %s is mended: %w", file, err)
	}
	return nil
}

func (s *settings) parse(text []byte, file string) error {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null" {
			continue
		}
		top := document.Content[0]
		if top.Kind != yaml.MappingNode {
			return fmt.Errorf("line %d: expected the keys ask, pass or rebuilt, each with a list", top.Line)
		}
		for pair := range slices.Chunk(top.Content, 2) {
			if err := s.add(pair[0], pair[1], file); err != nil {
				return err
			}
		}
	}
}

func (s *settings) add(key, list *yaml.Node, file string) error {
	if !oneOf(key.Value, "ask pass rebuilt") {
		return fmt.Errorf("line %d: unknown key %q; the keys are ask, pass and rebuilt", key.Line, key.Value)
	}
	if list.Kind != yaml.SequenceNode && list.ShortTag() != "!!null" {
		return fmt.Errorf("line %d: %s must be a list, with each entry on a line that starts with \"- \"", list.Line, key.Value)
	}
	for _, entry := range list.Content {
		words := strings.Fields(entry.Value)
		if entry.Kind != yaml.ScalarNode || len(words) == 0 {
			return fmt.Errorf("line %d: an entry of %s must be text; put it in quotes", entry.Line, key.Value)
		}
		switch key.Value {
		case "ask":
			s.ask = append(s.ask, rule{words, file})
		case "pass":
			s.pass = append(s.pass, rule{words, file})
		default:
			if _, err := path.Match(entry.Value, ""); err != nil {
				return fmt.Errorf("line %d: %q is no pattern: close its [ or take it out", entry.Line, entry.Value)
			}
			s.rebuilt = append(s.rebuilt, strings.TrimSpace(entry.Value))
		}
	}
	return nil
}

func (r rule) namesProgram(args []string) bool {
	return wildcard(r.words[0], args[0]) || wildcard(strings.ToLower(r.words[0]), programName(args[0])) ||
		strings.Contains(r.words[0], "/") && path.Clean(r.words[0]) == path.Clean(args[0])
}

// asks is wide: other words may stand between the rule's.
func (r rule) asks(args []string) bool {
	wanted := r.words[1:]
	for _, arg := range args[1:] {
		if len(wanted) > 0 && wildcard(wanted[0], arg) {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0 && r.namesProgram(args)
}

// passes is narrow: the command must start with the rule's words.
func (r rule) passes(args []string) bool {
	return len(args) >= len(r.words) && r.namesProgram(args) && slices.EqualFunc(r.words[1:], args[1:len(r.words)], wildcard)
}

// settled applies the settings to a command, and says whether they let it pass unjudged.
func (w *walker) settled(args []string) bool {
	if at := slices.IndexFunc(w.settings.ask, func(r rule) bool { return r.asks(args) }); at >= 0 {
		r := w.settings.ask[at]
		w.ask(finding{reason: fmt.Sprintf("%s lists %q under ask", r.file, strings.Join(r.words, " ")), effect: "Runs " + strings.Join(args, " ")})
		return false
	}
	return slices.ContainsFunc(w.settings.pass, func(r rule) bool { return r.passes(args) })
}

// settingsFile is where the user's settings are at this point of the line, or empty.
func (w *walker) settingsFile() string {
	if w.world.Home == "" {
		return ""
	}
	return w.world.Resolve(w.world.Home, settingsName, true)
}

// followWatchingSettings follows the line, and asks if it leaves other settings than it found, by whatever command.
func (w *walker) followWatchingSettings() {
	before := w.world.At(w.settingsFile())
	if w.subshell(w.follow); w.world.At(w.settingsFile()) != before {
		w.noteWrite(w.settingsFile())
	}
}

// noteWrite asks before a line changes the user's settings, with which it could let anything pass.
// A write to their folder as a whole counts, since its source may not be seen.
func (w *walker) noteWrite(path string) {
	if file := w.settingsFile(); file != "" && (path == file || path == w.world.Resolve(w.world.Home, settingsFolder, true)) {
		w.ask(finding{reason: "it can change what the guard lets pass", effect: "Changes ~/" + settingsFolder + ", which holds the guard's settings", target: file})
	}
}

// noteWriteTo is noteWrite for an operand.
func (w *walker) noteWriteTo(operand string) {
	if path, ok := w.locate(operand, true); ok {
		w.noteWrite(path)
	}
}
