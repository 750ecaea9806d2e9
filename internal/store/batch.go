package store

import (
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// queueGroup adds the statements of sql/actions_save.sql that a group needs. Their results set applied on each change.
func queueGroup(batch *pgx.Batch, group []*change, delivered map[string]action.State) {
	if inserts := only(group, (*change).inserts); len(inserts) > 0 {
		batch.Queue("insert_actions", insertArgs(inserts)).Query(markApplied(inserts))
	}
	if updates := only(group, (*change).updates); len(updates) > 0 {
		batch.Queue("update_actions", updateArgs(updates)).Query(markApplied(updates))
	}
	for _, c := range group {
		if c.Action != nil {
			queueExtras(batch, c)
		}
	}
	if revised := only(group, (*change).revises); len(revised) > 0 {
		batch.Queue("insert_revisions", revisionArgs(revised))
	}
	if len(delivered) > 0 {
		batch.Queue("note_deliveries", deliveryArgs(delivered))
	}
	if slices.ContainsFunc(group, func(c *change) bool { return len(c.events) > 0 }) {
		batch.Queue("append_events", eventArgs(group))
	}
	for _, c := range group {
		if c.presumed() && c.inserts() {
			batch.Queue("skip_versions_of_recalled", args{"id": c.ID})
		}
	}
}

func only(group []*change, keep func(*change) bool) []*change {
	return slices.DeleteFunc(slices.Clone(group), func(c *change) bool { return !keep(c) })
}

func markApplied(changes []*change) func(pgx.Rows) error {
	return func(rows pgx.Rows) error {
		ids, err := pgx.CollectRows(rows, pgx.RowTo[string])
		for _, c := range changes {
			c.applied = slices.Contains(ids, c.ID)
		}
		return err
	}
}

// queueExtras adds what few changes need, with a statement for each.
func queueExtras(batch *pgx.Batch, c *change) {
	id, version, r := c.ID, c.Version+1, &c.Revision
	if c.updates() && c.revises() && r.Cause == action.CauseSubmitted {
		batch.Queue("drop_draft_revision", args{"id": id, "version": version, "revision": r.Number})
	}
	if c.Unsaved().Ruled && !c.revises() {
		batch.Queue("update_revision_details", args{"id": id, "version": version, "revision": r.Number, "details": encode(r)})
	}
	queueWriteOnly(batch, c)
	if c.presumed() {
		batch.Queue("number_presumed_draft", args{"id": id, "version": version, "revision": r.Number})
	}
	if output := c.Unsaved().Output; output != nil {
		batch.Queue("keep_output", args{"id": id, "version": version, "output": output})
	}
	if c.Unsaved().Erased {
		searched := searchText(c.Key, c.Agent, c.Tool)
		batch.Queue("erase_content", args{"id": id, "version": version, "summary": r.Summary, "search": searched, "words": wordsOf(searched)})
	}
	queueGrants(batch, c)
	for _, limit := range r.Ruling.Limits {
		batch.Queue("take_allowance", args{"id": id, "version": version, "policy": limit.Policy, "count": limit.Count, "window": limit.Window})
	}
}

// stateArgs holds what an insert and an update both write, and what their guards read.
func stateArgs(set []*change) args {
	return args{
		"id":       each(set, func(c *change) string { return c.ID }),
		"revision": each(set, func(c *change) int { return c.Revision.Number }),
		"target":   each(set, func(c *change) string { return c.Revision.Target }),
		"state":    each(set, func(c *change) string { return string(c.State) }),
		"path": each(set, func(c *change) string {
			return lines(c.Unsaved().Through, func(s action.State) string { return string(s) })
		}),
		"slot":         each(set, (*change).slot),
		"queued_at":    times(set, (*change).queuedAt),
		"holds_target": each(set, func(c *change) bool { return c.Dispatch.HoldsTarget }),
		"not_applied":  each(set, func(c *change) bool { return c.NotApplied }),
		"ending":       each(set, func(c *change) []byte { return encode(nullIfZero(c.Ending)) }),
		"result":       each(set, func(c *change) []byte { return encode(c.Result) }),
		"dispatch":     each(set, func(c *change) []byte { return encode(&c.Dispatch) }),
		"updated_at":   times(set, func(c *change) time.Time { return c.UpdatedAt }),
		"expires_at":   times(set, func(c *change) time.Time { return c.ExpiresAt }),
		"not_before":   times(set, func(c *change) time.Time { return c.Dispatch.NotBefore }),
		"due_at":       times(set, func(c *change) time.Time { return c.Dispatch.DueAt }),
		"fingerprint":  each(set, func(c *change) string { return c.Revision.Fingerprint }),
		"twin":         nullableIntegers(set, (*change).twin),
		"starts_at":    times(set, (*change).startsAt),
	}
}

func insertArgs(set []*change) args {
	a := stateArgs(set)
	a["agent"] = each(set, func(c *change) string { return c.Agent })
	a["team"] = each(set, func(c *change) string { return c.Team })
	a["key"] = each(set, func(c *change) []byte { return []byte(c.Key) })
	a["key_use"] = each(set, func(c *change) int { return c.KeyUse })
	a["owner"] = each(set, func(c *change) string { return c.Owner })
	a["tool"] = each(set, func(c *change) string { return c.Tool })
	a["reason"] = each(set, func(c *change) []byte { return []byte(c.Reason) })
	a["metadata"] = each(set, func(c *change) []byte { return c.Metadata })
	a["after_id"] = nullableTexts(set, func(c *change) string { return c.After })
	a["caller"] = each(set, func(c *change) bool { return c.Caller })
	a["again"] = each(set, func(c *change) bool { return c.Again })
	a["slots"] = each(set, func(c *change) int { return c.Slot.GuessedAmong })
	return a
}

func updateArgs(set []*change) args {
	a := stateArgs(set)
	a["version"] = each(set, func(c *change) int64 { return c.Version })
	a["deciders"] = each(set, func(c *change) string { return lines(c.Decisions, func(d action.Decision) string { return d.By }) })
	a["decisions"] = each(set, func(c *change) []byte {
		if len(c.Decisions) == 0 {
			return nil
		}
		return encode(&c.Decisions)
	})
	return a
}

func revisionArgs(set []*change) args {
	searched := each(set, revisionSearchText)
	return args{
		"id":                 each(set, func(c *change) string { return c.ID }),
		"version":            each(set, func(c *change) int64 { return c.Version + 1 }),
		"fingerprint":        each(set, func(c *change) string { return c.Revision.Fingerprint }),
		"shared_fingerprint": nullableTexts(set, func(c *change) string { return c.Revision.SharedFingerprint }),
		"twin":               nullableIntegers(set, (*change).twin),
		"repeat_of":          nullableTexts(set, func(c *change) string { return c.Revision.Repeat.TwinID() }),
		"args":               each(set, func(c *change) []byte { return c.Revision.Args }),
		"masked_args":        each(set, func(c *change) []byte { return c.Revision.MaskedArgs }),
		"summary":            each(set, func(c *change) string { return plainText(c.Revision.Summary) }),
		"agent_summary":      each(set, func(c *change) []byte { return []byte(c.Revision.AgentSummary) }),
		"plan":               each(set, func(c *change) []byte { return []byte(c.Revision.Plan) }),
		"preview":            each(set, func(c *change) []byte { return encode(withoutText(c.Revision.Preview)) }),
		"preview_text":       each(set, func(c *change) []byte { return []byte(zeroIfNull(c.Revision.Preview).Text) }),
		"details":            each(set, func(c *change) []byte { return encode(&c.Revision) }),
		"shown":              each(set, func(c *change) []byte { return encode(nullIfZero(c.Revision.Shown)) }),
		"session":            nullableTexts(set, func(c *change) string { return c.Revision.Session }),
		"effect_hash":        nullableTexts(set, func(c *change) string { return c.Revision.EffectHash() }),
		"target_hash":        nullableTexts(set, func(c *change) string { return callersTargetHash(c.Agent, c.Revision.CallersTarget()) }),
		"search":             searched,
		"words":              each(searched, wordsOf),
		"terms":              each(set, func(c *change) string { return arrayLiteral(revisionTerms(c.Tool, &c.Revision)) }),
	}
}

// callersTargetHash is how a target that a caller named is found. Only the same agent finds it as an exact match.
func callersTargetHash(agent, target string) string {
	if target == "" {
		return ""
	}
	return action.Hash([]byte(agent + "\n" + target))
}

// withoutText leaves out the part of a preview that may be any bytes, and so is stored apart.
func withoutText(preview *action.Preview) *action.Preview {
	if preview == nil {
		return nil
	}
	described := *preview
	described.Text = ""
	return &described
}

func eventArgs(group []*change) args {
	type row struct {
		*action.Event
		version int64
	}
	var rows []row
	for _, c := range group {
		var version int64
		if c.Action != nil {
			version = c.Version + 1
		}
		for i := range c.events {
			rows = append(rows, row{&c.events[i], version})
		}
	}
	return args{
		"id":      nullableTexts(rows, func(e row) string { return e.ActionID }),
		"version": each(rows, func(e row) int64 { return e.version }),
		"at":      times(rows, func(e row) time.Time { return e.At }),
		"agent":   nullableTexts(rows, func(e row) string { return e.Agent }),
		"actor":   each(rows, func(e row) string { return plainText(e.Actor) }),
		"type":    each(rows, func(e row) string { return string(e.Type) }),
		"data":    each(rows, func(e row) []byte { return e.Data }),
	}
}

// lines stands in for an array, since Postgres has no arrays of arrays that differ in length.
func lines[T any](items []T, name func(T) string) string {
	return strings.Join(each(items, name), "\n")
}
