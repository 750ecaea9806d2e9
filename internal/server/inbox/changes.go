package inbox

import (
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/web"
)

// changesOf compares the current revision with the last earlier one that was accepted, or else with the first.
func (r *Request) changesOf(a *action.Action) (from int, changes []web.Change, err error) {
	if a.Revision.Number == 1 || a.Erased {
		return 0, nil, nil
	}
	revisions, err := r.Gate.Revisions(r.ctx, r.Who, a.ID)
	if err != nil {
		return 0, nil, err
	}
	before, after := &revisions[0], &a.Revision
	for _, d := range a.Decisions {
		if d.Decision == action.Accept && d.Revision < after.Number {
			before = &revisions[d.Revision-1]
		}
	}
	changes = argumentChanges(before, after)
	if was, is := web.PreviewText(before.Preview), web.PreviewText(after.Preview); was != is {
		changes = append(changes, textChange("Preview", was, is))
	} else if before.Compared != after.Compared {
		changes = append(changes, web.Change{Label: "Preview", Note: "A part of it that is masked or not shown has changed."})
	}
	if before.Settings != after.Settings {
		changes = append(changes, web.Change{Label: "The tool's settings", Note: "The way that this tool runs was changed in the configuration."})
		if before.Plan != after.Plan {
			changes = append(changes, textChange("What leaves the gate", before.Plan, after.Plan))
		}
	}
	return before.Number, changes, nil
}

func argumentChanges(before, after *action.Revision) []web.Change {
	if before.ArgsHash == after.ArgsHash {
		return nil
	}
	was, is := exactjson.ByName(before.Args), exactjson.ByName(after.Args)
	wasShown, isShown := exactjson.ByName(before.ShownArgs()), exactjson.ByName(after.ShownArgs())
	names := maps.Clone(was)
	maps.Copy(names, is)
	var changes []web.Change
	for _, name := range slices.Sorted(maps.Keys(names)) {
		switch label := "Argument " + web.Clip(name, 200); {
		case exactjson.Equal(was[name], is[name]):
		case len(changes) == maxListedArgs:
			return append(changes, web.Change{Label: "More arguments", Note: "Further arguments changed too."})
		case exactjson.Equal(wasShown[name], isShown[name]):
			changes = append(changes, web.Change{Label: label, Note: "A masked value has changed."})
		default:
			changes = append(changes, valueChange(label, wasShown[name], isShown[name]))
		}
	}
	return changes
}

// valueChange compares two texts as texts, also one of several lines that came or went, and anything else as JSON,
// so that "10" differs from 10.
func valueChange(label string, was, is []byte) web.Change {
	wasText, isText := exactjson.Text(was), exactjson.Text(is)
	bothTexts := exactjson.Kind(was) == exactjson.String && exactjson.Kind(is) == exactjson.String
	if bothTexts || (was == nil || is == nil) && exactjson.Kind(slices.Concat(was, is)) == exactjson.String && strings.Contains(wasText+isText, "\n") {
		return textChange(label, wasText, isText)
	}
	return textChange(label, readableJSON(was), readableJSON(is))
}

func textChange(label, was, is string) web.Change {
	if len(was) > maxLaidOutBytes || len(is) > maxLaidOutBytes {
		return web.Change{Label: label, Note: "It has changed, and is too long to compare here."}
	}
	diff := udiff.Unified("", "", asLines(was), asLines(is))
	// The lines that name files and count lines say nothing about a value; those between hunks mark a gap.
	_, hunks, _ := strings.Cut(diff, " @@\n")
	return web.Change{Label: label, Diff: hunks}
}

func asLines(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n"
}
