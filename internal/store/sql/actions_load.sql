-- name: load_actions
-- The actions with these ids, in that order, and the one that an agent's key names. @brief leaves out what can be large,
-- and so does a row with more than @max_bytes of that.
-- @confirmed answers "running" only once a synchronous standby has it too, for a reader that may act on it.
SELECT a.id, a.agent, a.team, a.key, a.key_use, a.owner, a.tool, a.reason, a.metadata, a.after_id, a.caller, a.again, a.first_fingerprint,
       a.changeset_id, a.step, a.created_at, a.version, a.state, a.not_applied, a.erased, a.holds_target,
       a.decisions, a.ending, a.result, a.dispatch, a.updated_at, a.expires_at, a.not_before, a.due_at,
       a.state NOT IN ('draft', 'pending', 'approved', 'running')
           AND a.state IS NOT DISTINCT FROM (SELECT state FROM deliveries WHERE action_id = a.id) AS delivered,
       CASE WHEN a.state = 'approved' THEN obstacle(a.id, a.agent, a.target, a.after_id, a.not_before, a.updated_at)
            WHEN a.state = 'running' AND EXISTS (SELECT FROM pauses WHERE agent IN ('', a.agent)) THEN 'paused'
            ELSE '' END AS obstacle,
       CASE WHEN a.state IN ('pending', 'approved', 'failed', 'uncertain')
            THEN recent_twins(a.id, r.fingerprint, r.shared_fingerprint) END AS twins,
       CASE WHEN a.state = 'pending' AND a.deciders <> '{}' THEN (
           SELECT json_agg(json_build_object('Name', name, 'Role', CASE WHEN revoked_by = '' THEN role END, 'Groups', groups, 'Teams', teams,
                                             'RevokedAt', revoked_at))
           FROM members WHERE name = ANY (a.deciders)) END AS deciders,
       a.state = 'pending' AND a.owner <> '' AND NOT EXISTS (
           SELECT FROM members WHERE (name = a.owner OR folded = lower(a.owner)) AND role <> 'agent' AND revoked_by = '') AS owner_unknown,
       twin.team,
       r.number, r.target, r.fingerprint, r.summary, r.agent_summary, r.preview, r.details, r.shown,
       twin.id, twin.state, twin.not_applied, twin.updated_at,
       CASE WHEN content.whole THEN r.args END, CASE WHEN content.whole THEN r.masked_args END,
       CASE WHEN content.whole THEN r.plan END, CASE WHEN content.whole THEN r.preview_text END,
       CASE WHEN content.bytes > @max_bytes AND NOT @brief THEN content.bytes ELSE 0 END AS left_out
FROM unnest(@ids::text[] || ARRAY(SELECT id FROM actions WHERE key = @key AND agent = @agent ORDER BY key_use DESC LIMIT 1))
     WITH ORDINALITY AS wanted (id, n)
JOIN actions a ON a.id = wanted.id
JOIN revisions r ON r.action_id = a.id AND r.number = a.revision
CROSS JOIN LATERAL (SELECT bytes, bytes <= @max_bytes AND NOT @brief AS whole FROM (
    SELECT length(r.args) + coalesce(length(r.masked_args), 0) + length(r.plan) + length(r.preview_text)) AS size (bytes)) AS content
LEFT JOIN actions twin ON twin.id = r.repeat_of
WHERE a.state <> 'running' OR NOT @confirmed OR await_standby(a.id)
ORDER BY wanted.n;

-- name: load_revisions
-- They never name another team's twin.
SELECT r.number, r.target, r.fingerprint, r.summary, r.agent_summary, r.preview, r.details, r.shown,
       CASE WHEN twin.team IN ('', a.team) THEN twin.id ELSE '' END, twin.state, twin.not_applied, twin.updated_at,
       CASE WHEN content.whole THEN r.args END, CASE WHEN content.whole THEN r.masked_args END,
       CASE WHEN content.whole THEN r.plan END, CASE WHEN content.whole THEN r.preview_text END,
       CASE WHEN content.bytes > @max_bytes THEN content.bytes ELSE 0 END AS left_out
FROM revisions r JOIN actions a ON a.id = r.action_id LEFT JOIN actions twin ON twin.id = r.repeat_of
CROSS JOIN LATERAL (SELECT bytes, bytes <= @max_bytes AS whole FROM (
    SELECT length(r.args) + coalesce(length(r.masked_args), 0) + length(r.plan) + length(r.preview_text)) AS size (bytes)) AS content
WHERE r.action_id = @id
ORDER BY r.number;

-- name: load_obstacle
SELECT obstacle(id, agent, target, after_id, not_before, updated_at) FROM actions WHERE id = @id AND state = 'approved';

-- name: load_output
SELECT CASE WHEN length(output) <= @max_bytes THEN output END, CASE WHEN length(output) > @max_bytes THEN length(output) ELSE 0 END AS left_out
FROM outputs WHERE action_id = @id;

-- name: find_free_slots
-- Up to @wanted of them. They are among the lowest, and at random, so that submits which race seldom want the same.
WITH taken AS (SELECT slot FROM actions WHERE agent = @agent AND slot IS NOT NULL), counted AS (SELECT count(*)::int AS open FROM taken)
SELECT slot FROM (SELECT generate_series(0, least(@max_open::int - 1, open + 256 + 4 * @wanted::int)) FROM counted EXCEPT SELECT slot FROM taken) AS free (slot)
ORDER BY random() LIMIT (SELECT greatest(0, least(@wanted, @max_open - open)) FROM counted);

-- name: count_approved
SELECT agent, count(*) FROM actions WHERE state = 'approved' GROUP BY agent;
