//go:build faults && unix

package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// patch replaces one expression in a file below internal/. text has it between « and », and must occur exactly once.
type patch struct {
	file, text, wrong string
}

// mutant is a deliberate fault in the gate, and a run in which the checker must catch it.
type mutant struct {
	name    string
	patches []patch
	breaks  rule
	tools   []string
	deck    []fault
}

var killAfterEffect = aimed(kill, stepSend, unanswered)

// unchained lets no step of a changeset wait for the one before it.
var unchained = patch{"action/changeset.go", "«steps[i-1].ID»", `""`}

var mutants = []mutant{
	{
		"asks nobody", []patch{{"action/decision.go", "case «ruling.Verdict == Allow»:", "true"}},
		needsYes, []string{"idempotent"}, killAfterEffect,
	},
	{
		"ignores a changed preview", []patch{{"action/start.go", "«today.Preview.ComparedHash() != r.Compared»", "false"}},
		asShown, []string{"idempotent_preview"}, killAfterEffect,
	},
	{
		"sends again after a crash", []patch{{"action/takeover.go", "«cmp.Or(d.DoubtedAt, a.Now)»", "d.DoubtedAt"}},
		atMostOnce, []string{"http"}, killAfterEffect,
	},
	{
		"takes a lost answer for a refusal", []patch{{"action/send.go", "«verdict == SendNeverApplied»", "verdict == SendUnknown"}},
		neverLies, []string{"http"}, killAfterEffect,
	},
	{
		"takes a broken connection for a commit", []patch{{"store/save.go", `return «fmt.Errorf("save %s: %w", changes[0].ID, classify(err))»`, "map[bool]error{false: classify(err)}[classify(err) == err]"}},
		nothingLost, []string{"idempotent"}, aimed(drop, stepSubmit, onItsWay),
	},
	{
		"records no event for an accept", []patch{{"action/decision.go", "«a.record»(who.Name, EventAccepted", "func(string, EventType, Data) {}"}},
		hasEvent, []string{"idempotent"}, killAfterEffect,
	},
	{
		"does not hold a target", []patch{{"store/batch.go", "«c.Dispatch.HoldsTarget»", "false"}},
		oneAtATime, []string{"idempotent_preview"}, killAfterEffect,
	},
	{
		"skips an event between pages", []patch{{"gate/feed.go", "«page.Events[limit].Position»", "page.Events[limit].Position + 1"}},
		feedComplete, []string{"idempotent"}, killAfterEffect,
	},
	{
		"never takes over from a dead process", []patch{{"action/takeover.go", ", «!d.Due(a.Now)»", "d.InFlight || !d.Due(a.Now)"}},
		nothingStuck, []string{"idempotent"}, killAfterEffect,
	},
	{
		"saves two steps of three", []patch{{"store/changesets.go", "each(«c.Changed()», changeOf)", "c.Changed()[:min(2, len(c.Changed()))]"}},
		wholeChangesets, []string{"idempotent"}, nil,
	},
	{
		"runs the steps of a changeset at once", []patch{unchained},
		stepsInOrder, []string{"idempotent"}, nil,
	},
	{
		"goes on after a step that failed", []patch{unchained, {"gate/changeset_change.go", "«!step.StopsChangeset()»", "true"}},
		stopsAtFailure, []string{"http"}, nil,
	},
	{
		"keeps a grant past its time", []patch{{"action/grant.go", "a.Now.Add(«terms.For»)", "time.Hour"}},
		grantsEnd, []string{"idempotent"}, nil,
	},
	{
		"revokes no grant", []patch{{"store/grants.go", `args{"id": «g.ID»}`, `"none"`}},
		grantsEnd, []string{"idempotent"}, nil,
	},
	{
		"counts no use of a grant", []patch{{"store/grants.go", "«c.TakesGrantUse()»", "false"}},
		withinUses, []string{"idempotent"}, nil,
	},
	{
		"asks a person about a sql write", []patch{{"action/send.go", "«s.SafeResend»", "false"}},
		unaided, []string{"sql"}, aimed(drop, stepSQLCommit, unanswered),
	},
}

// The mutants share one binary, since a build costs more than a run. The name under which it is started chooses one.
const switchSource = `package %s

import (
	"os"
	"path/filepath"
)

func mutated[T any](name string, wrong, right T) T {
	if filepath.Base(os.Args[0]) == name {
		return wrong
	}
	return right
}
`

func TestCheckerCatchesDeliberateFaultsInTheGate(t *testing.T) {
	binary, postgres := buildMutants(t), startPostgres(t)
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			named := filepath.Join(filepath.Dir(binary), m.name)
			if err := os.Link(binary, named); err != nil {
				t.Fatal(err)
			}
			p := plan{seed: *seed, agents: 24, intents: 60, faults: 3, tools: m.tools, deck: m.deck, settling: settling}
			switch m.breaks {
			case nothingStuck:
				p.settling = 15 * time.Second // it will use all of this, which is ample for a sound gate
			case wholeChangesets:
				p.intents, p.faults, p.changesetEvery = 8, 0, 1
			case stepsInOrder, stopsAtFailure:
				p.intents, p.faults, p.changesetEvery = 32, 0, 1
			case grantsEnd, withinUses:
				p.intents, p.faults, p.percentGranting = 100, 0, 100
			}
			wantViolations(t, startRig(t, postgres, postgres, named), p, m.breaks)
		})
	}
}

// wantViolations runs a plan, in which the checker must find each of these rules broken.
func wantViolations(t *testing.T, r *rig, p plan, broken ...rule) {
	c := check(r.run(p))
	for _, breaks := range broken {
		caught := slices.DeleteFunc(slices.Clone(c.violations), func(v violation) bool { return v.rule != breaks })
		if len(caught) == 0 {
			t.Fatalf("the checker found no violation of %q\n%s%s", breaks, c.summary(p), c.report())
		}
		t.Logf("%d violations of %q, such as: %s", len(caught), breaks, caught[0].what)
	}
}

// buildMutants builds the gate with every patch, by an overlay that leaves the source as it is.
func buildMutants(t *testing.T) string {
	dir := t.TempDir()
	overlay := map[string]string{}
	for path, source := range patchedSources(t) {
		overlay[path] = filepath.Join(dir, fmt.Sprint(len(overlay), ".go"))
		writeFile(t, overlay[path], []byte(source))
	}
	listing, _ := json.Marshal(map[string]any{"Replace": overlay})
	writeFile(t, filepath.Join(dir, "overlay.json"), listing)

	binary := filepath.Join(dir, "yesonce")
	build := exec.Command("go", "build", "-race=false", "-buildvcs=false", "-ldflags=-s",
		"-overlay", filepath.Join(dir, "overlay.json"), "-o", binary, "../../cmd/yesonce")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("the patched gate does not build; bring the patches up to date: %v\n%s", err, output)
	}
	return binary
}

// patchedSources names every patch whose text is gone before it ends the test.
func patchedSources(t *testing.T) map[string]string {
	sources := map[string]string{}
	for _, m := range mutants {
		for _, p := range m.patches {
			p.apply(t, m.name, sources)
		}
	}
	if t.Failed() {
		t.FailNow()
	}
	return sources
}

// apply adds the patch to sources, for the mutant of this name.
func (p patch) apply(t *testing.T, name string, sources map[string]string) {
	path, err := filepath.Abs(filepath.Join("../../internal", p.file))
	if _, read := sources[path]; !read && err == nil {
		var source []byte
		source, err = os.ReadFile(path)
		sources[path] = string(source)
	}
	before, rest, _ := strings.Cut(p.text, "«")
	right, after, _ := strings.Cut(rest, "»")
	anchor := before + right + after
	if found := strings.Count(sources[path], anchor); found != 1 {
		t.Errorf("the mutant %q needs `%s` once in internal/%s, and finds it %d times (error: %v).\n"+
			"This is no fault of the gate: point its patch in mutants_test.go at the code that does this job now.", name, anchor, p.file, found, err)
		return
	}
	sources[path] = strings.Replace(sources[path], anchor, fmt.Sprintf("%smutated(%q, %s, %s)%s", before, name, p.wrong, right, after), 1)
	directory := filepath.Dir(path)
	sources[filepath.Join(directory, "mutated.go")] = fmt.Sprintf(switchSource, filepath.Base(directory))
}

func writeFile(t *testing.T, path string, content []byte) {
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}
