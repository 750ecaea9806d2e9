package gate

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/visible"
)

// namedChanges is how many of the changed arguments the agent is told by name.
const namedChanges = 20

// Edit replaces a pending action's arguments. It makes the next revision, so earlier accepts no longer count.
func (g *Gate) Edit(ctx context.Context, who action.Principal, id, digest string, args []byte) (*action.Action, error) {
	return g.act(ctx, who, OpEdit, id, func(a *action.Action) error {
		if err := checkDigest(a, digest); err != nil {
			return err
		}
		if a.State != action.Pending {
			return wrongState(a, OpEdit)
		}
		if len(args) == 0 {
			return invalid("args is required: send all the arguments as they should be.")
		}
		if _, err := fingerprint(a.Tool, args); err != nil {
			return err
		}
		t, err := g.toolOf(a)
		if err != nil {
			return err
		}
		unmasked := t.Unmask(a.Revision.Args, args)
		content, err := fingerprint(a.Tool, unmasked)
		if err != nil {
			return err
		}
		r, err := describe(t, a, unmasked, content)
		if err != nil {
			return err
		}
		// A caller's summary and preview were of the old arguments, so they are dropped.
		preview, err := readPreview(ctx, t, callWith(a, unmasked), nil)
		if err != nil {
			return err
		}
		setPreview(&r, preview)
		r.Cause, r.By, r.Changed = action.CauseEdited, who.Name, changedNames(a.Revision.Args, unmasked)
		if err := g.revise(ctx, t, a, r); err != nil {
			return err
		}
		a.Record(who.Name, action.EventEdited, revisionData(a))
		applyRuling(a)
		return nil
	})
}

// changedNames lists the top-level arguments that differ between two objects that have passed their checks.
func changedNames(before, after []byte) []string {
	old, edited := canonicalMembers(before), canonicalMembers(after)
	changed := map[string]bool{}
	for _, members := range []map[string][]byte{old, edited} {
		for name := range members {
			if !bytes.Equal(old[name], edited[name]) {
				changed[visible.Line(name[:min(len(name), 64)])] = true
			}
		}
	}
	names := slices.Sorted(maps.Keys(changed))
	if len(names) > namedChanges {
		names = append(names[:namedChanges], "…")
	}
	return names
}

func canonicalMembers(object []byte) map[string][]byte {
	members, _ := exactjson.Members(object)
	values := make(map[string][]byte, len(members))
	for _, member := range members {
		values[member.Name], _ = exactjson.Canonical(member.Value)
	}
	return values
}
