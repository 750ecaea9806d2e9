-- The statements of one commit, in the order in which they are sent. Each array has one element for each change.
-- They are unnested in a select list, where Postgres reads them in step. In FROM it would first copy each into a table.
-- The first two apply a change only if its guards hold, and the others act only on the actions in saved_actions.

-- name: insert_actions
-- With slots > 0 the slot was guessed. That is sound only while every slot of the agent lies below max_open.
INSERT INTO actions (id, agent, team, key, key_use, owner, tool, reason, metadata, after_id, caller, again, first_fingerprint, created_at,
                     version, revision, target, state, path, slot, queued_at, holds_target, not_applied, erased, deciders,
                     ending, result, dispatch, updated_at, expires_at, not_before, due_at)
SELECT id, agent, team, key, key_use, owner, tool, reason, metadata, after_id, caller, again, fingerprint, updated_at,
       1, revision, target, state, string_to_array(path, E'\n'), slot, queued_at, holds_target, not_applied, false, '{}',
       ending, result, dispatch, updated_at, expires_at, not_before, due_at
FROM (SELECT unnest(@id::text[]) AS id, unnest(@agent::text[]) AS agent, unnest(@team::text[]) AS team,
             unnest(@key::bytea[]) AS key, unnest(@key_use::int[]) AS key_use,
             unnest(@owner::text[]) AS owner, unnest(@tool::text[]) AS tool, unnest(@reason::bytea[]) AS reason,
             unnest(@metadata::bytea[]) AS metadata, unnest(@after_id::text[]) AS after_id, unnest(@caller::bool[]) AS caller,
             unnest(@again::bool[]) AS again, unnest(@slots::int[]) AS slots, unnest(@revision::int[]) AS revision, unnest(@target::text[]) AS target,
             unnest(@state::text[]) AS state, unnest(@path::text[]) AS path, unnest(@slot::int[]) AS slot,
             unnest(@queued_at::timestamptz[]) AS queued_at, unnest(@holds_target::bool[]) AS holds_target,
             unnest(@not_applied::bool[]) AS not_applied, unnest(@ending::json[]) AS ending, unnest(@result::json[]) AS result,
             unnest(@dispatch::json[]) AS dispatch, unnest(@updated_at::timestamptz[]) AS updated_at,
             unnest(@expires_at::timestamptz[]) AS expires_at, unnest(@not_before::timestamptz[]) AS not_before,
             unnest(@due_at::timestamptz[]) AS due_at, unnest(@fingerprint::text[]) AS fingerprint, unnest(@twin::bigint[]) AS twin,
             unnest(@starts_at::timestamptz[]) AS starts_at) AS c
WHERE (c.slots = 0 OR c.slots > (SELECT coalesce(max(slot), -1) FROM actions WHERE agent = c.agent))
  AND (c.twin IS NULL OR NOT EXISTS (SELECT FROM revisions WHERE fingerprint = c.fingerprint AND twin >= c.twin))
  AND (c.starts_at IS NULL OR obstacle(c.id, c.agent, c.target, c.after_id, c.not_before, c.starts_at) = '')
ON CONFLICT DO NOTHING
RETURNING id;

-- name: update_actions
-- An action keeps its slot while it is a draft or pending. One that returns to the inbox takes the spare one that it brings.
UPDATE actions a
SET version = c.version + 1, revision = c.revision, target = c.target, state = c.state, path = string_to_array(c.path, E'\n'),
    slot = CASE WHEN c.slot IS NOT NULL THEN coalesce(a.slot, c.slot) END, queued_at = c.queued_at, holds_target = c.holds_target,
    not_applied = c.not_applied, deciders = string_to_array(c.deciders, E'\n'), decisions = c.decisions,
    ending = c.ending, result = c.result, dispatch = c.dispatch,
    updated_at = c.updated_at, expires_at = c.expires_at, not_before = c.not_before, due_at = c.due_at
FROM (SELECT unnest(@id::text[]) AS id, unnest(@version::bigint[]) AS version, unnest(@deciders::text[]) AS deciders,
             unnest(@decisions::json[]) AS decisions, unnest(@revision::int[]) AS revision, unnest(@target::text[]) AS target,
             unnest(@state::text[]) AS state, unnest(@path::text[]) AS path, unnest(@slot::int[]) AS slot,
             unnest(@queued_at::timestamptz[]) AS queued_at, unnest(@holds_target::bool[]) AS holds_target,
             unnest(@not_applied::bool[]) AS not_applied, unnest(@ending::json[]) AS ending, unnest(@result::json[]) AS result,
             unnest(@dispatch::json[]) AS dispatch, unnest(@updated_at::timestamptz[]) AS updated_at,
             unnest(@expires_at::timestamptz[]) AS expires_at, unnest(@not_before::timestamptz[]) AS not_before,
             unnest(@due_at::timestamptz[]) AS due_at, unnest(@fingerprint::text[]) AS fingerprint, unnest(@twin::bigint[]) AS twin,
             unnest(@starts_at::timestamptz[]) AS starts_at) AS c
WHERE a.id = c.id AND a.version = c.version
  AND (c.twin IS NULL OR NOT EXISTS (SELECT FROM revisions WHERE fingerprint = c.fingerprint AND twin >= c.twin))
  AND (c.starts_at IS NULL OR obstacle(a.id, a.agent, c.target, a.after_id, c.not_before, c.starts_at) = '')
RETURNING a.id;

-- name: drop_draft_revision
-- A draft's revision is written again when the draft is submitted.
DELETE FROM revisions WHERE action_id = (SELECT id FROM saved_actions WHERE id = @id AND version = @version) AND number = @revision;

-- name: update_revision_details
UPDATE revisions SET details = @details
WHERE action_id = (SELECT id FROM saved_actions WHERE id = @id AND version = @version) AND number = @revision;

-- name: insert_revisions
INSERT INTO revisions (action_id, number, agent, tool, target, fingerprint, shared_fingerprint, twin, repeat_of, args, masked_args,
                       summary, agent_summary, plan, preview, preview_text, details, shown, search, words, terms,
                       session, effect_hash, target_hash)
SELECT a.id, a.revision, a.agent, a.tool, a.target, c.fingerprint, shared_fingerprint, twin, repeat_of, args, masked_args,
       summary, agent_summary, plan, preview, preview_text, details, shown, search, words, terms::bigint[],
       session, effect_hash, target_hash
FROM (SELECT unnest(@id::text[]) AS id, unnest(@version::bigint[]) AS version, unnest(@fingerprint::text[]) AS fingerprint,
             unnest(@shared_fingerprint::text[]) AS shared_fingerprint, unnest(@twin::bigint[]) AS twin, unnest(@repeat_of::text[]) AS repeat_of,
             unnest(@args::bytea[]) AS args, unnest(@masked_args::bytea[]) AS masked_args, unnest(@summary::text[]) AS summary,
             unnest(@agent_summary::bytea[]) AS agent_summary, unnest(@plan::bytea[]) AS plan, unnest(@preview::json[]) AS preview,
             unnest(@preview_text::bytea[]) AS preview_text, unnest(@details::json[]) AS details, unnest(@shown::json[]) AS shown,
             unnest(@search::text[]) AS search, unnest(@words::text[]) AS words, unnest(@terms::text[]) AS terms, unnest(@session::text[]) AS session,
             unnest(@effect_hash::text[]) AS effect_hash, unnest(@target_hash::text[]) AS target_hash) AS c
JOIN saved_actions a USING (id, version);

-- name: number_presumed_draft
-- A draft is nobody's twin, but what may have run is.
UPDATE revisions r SET twin = (SELECT coalesce(max(twin), 0) + 1 FROM revisions WHERE fingerprint = r.fingerprint)
WHERE action_id = (SELECT id FROM saved_actions WHERE id = @id AND version = @version) AND number = @revision AND twin IS NULL;

-- name: keep_output
INSERT INTO outputs SELECT id, @output FROM saved_actions WHERE id = @id AND version = @version
ON CONFLICT (action_id) DO UPDATE SET output = excluded.output;

-- name: erase_content
WITH erased AS (
    UPDATE actions SET erased = true, reason = '', metadata = '{}'
    WHERE id = (SELECT id FROM saved_actions WHERE id = @id AND version = @version) RETURNING id
), dropped AS (
    DELETE FROM outputs WHERE action_id = (SELECT id FROM erased)
)
UPDATE revisions
SET args = '{}', masked_args = NULL, summary = @summary, agent_summary = '', plan = '', preview = NULL, preview_text = '', shown = NULL,
    search = @search, words = @words,
    target = '', target_hash = coalesce(target_hash, 'sha256:' || encode(sha256(convert_to(nullif(target, ''), 'UTF8')), 'hex'))
WHERE action_id = (SELECT id FROM erased);

-- name: take_allowance
-- It raises YO001 if the policy is past its limit.
SELECT take_allowance(@policy, @count, @window) FROM saved_actions WHERE id = @id AND version = @version;

-- name: note_deliveries
INSERT INTO deliveries SELECT * FROM unnest(@id::text[], @state::text[])
ON CONFLICT (action_id) DO UPDATE SET state = excluded.state;

-- name: append_events
-- It comes last, since end_of_log keeps other writers of the log waiting until the commit. An event of version 0 goes with no change.
INSERT INTO events (position, action_id, version, at, agent, actor, type, data)
SELECT (SELECT end_of_log()) + row_number() OVER (ORDER BY n) - 1, id, version, at, agent, actor, type, data
FROM (SELECT unnest(@id::text[]) AS id, unnest(@version::bigint[]) AS version, unnest(@at::timestamptz[]) AS at, unnest(@agent::text[]) AS agent,
             unnest(@actor::text[]) AS actor, unnest(@type::text[]) AS type, unnest(@data::json[]) AS data, generate_subscripts(@id, 1) AS n) AS e
WHERE e.version = 0 OR e.version = (SELECT version FROM saved_actions WHERE id = e.id);
