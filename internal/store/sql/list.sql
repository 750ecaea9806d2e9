-- All but the last two are planned for each call, so a filter that is not given drops out before an index is chosen.

-- name: list_actions
-- The ids of a page, and the bytes of content of each.
--
-- Open actions are read one state and one team at a time, in the order of state and id, which only the index actions_state has.
-- With a plain "state =" the planner would expect them evenly spread, and walk through all of history by id to reach them.
-- Without @only_open, @open_states holds one element that stands for nothing, and so has only the empty team.
-- @teams is null for all. array_position keeps the planner from guessing that few actions pass, as it would before an ANALYZE.
WITH terms AS MATERIALIZED (
    SELECT * FROM json_to_recordset(@terms) AS (id text, pattern text, deciders text[], cancellations text[], note_pattern text, in_erased bool)
)
SELECT id, bytes
FROM unnest(@open_states::text[]) AS open_state,
     unnest(coalesce(CASE WHEN @only_open THEN @teams::text[] END, teams_in_state(open_state))) AS one_team, LATERAL (
    SELECT a.id, length(r.args) + length(r.plan) + length(r.preview_text) AS bytes
    FROM actions a JOIN revisions r ON r.action_id = a.id AND r.number = a.revision,
         LATERAL (SELECT CASE WHEN @by_agent::bool THEN split_part(r.search, 'WITHHELD', 1) ELSE r.search END) AS visible (searched)
    WHERE CASE WHEN @only_open THEN a.state = ANY (ARRAY[open_state]) AND a.state <> 'succeeded' AND a.team = one_team
               -- ran is stored as failed. Its mark is found as text, since -> refuses JSON that holds a NUL.
               ELSE (@states::text[] IS NULL OR a.state = ANY (array_replace(@states, 'ran', 'failed')))
                    AND (@states IS NULL OR ('ran' = ANY (@states)) = ('failed' = ANY (@states)) OR a.state <> 'failed'
                         OR ('ran' = ANY (@states)) = (NOT a.not_applied AND strpos(coalesce(a.result::text, ''), '"untold":true') > 0))
                    AND (@teams IS NULL OR array_position(@teams, a.team) IS NOT NULL) END
      AND (@tool::text = '' OR r.tool = @tool)
      AND (@agent::text = '' OR r.agent = @agent)
      AND (@target::text = '' OR r.target = @target)
      AND (@since::timestamptz IS NULL OR a.created_at >= @since)
      AND (@until::timestamptz IS NULL OR a.created_at < @until)
      AND (@after::text = '' OR a.id > @after AND r.action_id > @after)
      AND (@before::text = '' OR a.id < @before AND r.action_id < @before)
      AND (NOT @next_steps::bool OR a.step < 2 OR (SELECT state FROM actions WHERE id = a.after_id) = 'succeeded')
      -- The rest is for a search.
      AND (@up_to::text = '' OR a.id <= @up_to AND r.action_id <= @up_to)
      AND (@ids::text[] IS NULL OR a.id = ANY (@ids) AND r.action_id = ANY (@ids))
      AND (@patterns::text[] IS NULL OR searched LIKE ALL (@patterns))
      AND (@words::text = '' OR string_to_array(r.words, ' ') @> string_to_array(@words, ' '))
      AND (@terms IS NULL OR NOT EXISTS (
          SELECT FROM terms t
          WHERE (a.id = t.id OR searched LIKE t.pattern OR (t.in_erased OR NOT a.erased) AND (
                    a.deciders && t.deciders OR a.state = 'cancelled' AND a.ending::text LIKE ANY (t.cancellations)
                    OR (SELECT search ~ t.note_pattern FROM notes WHERE action_id = a.id))) IS NOT TRUE))
    ORDER BY CASE WHEN @only_open AND @oldest_first THEN a.state END, CASE WHEN @only_open AND NOT @oldest_first THEN a.state END DESC,
             CASE WHEN @oldest_first THEN a.id END, CASE WHEN NOT @oldest_first THEN a.id END DESC
    LIMIT @limit
) AS page
ORDER BY CASE WHEN @oldest_first THEN id END, id DESC
LIMIT @limit;

-- name: find_decided
-- The actions that one of @deciders decided or cancelled, or whose notes match. Notes after @horizon are read one by one,
-- and older ones are found by a whole word. If there are more than @max_listed, it answers with no ids but with a bound:
-- the newest of them if even that is old, and else @no_bound.
WITH matching AS NOT MATERIALIZED (
    SELECT id FROM (
        SELECT id FROM actions
        WHERE deciders && @deciders::text[] AND state NOT IN ('draft', 'pending', 'approved', 'running') AND deciders <> '{}'
        UNION ALL
        SELECT id FROM actions WHERE deciders && @deciders AND state IN ('pending', 'approved', 'running')
        UNION ALL
        SELECT id FROM actions WHERE @deciders IS NOT NULL AND state = 'cancelled' AND ending::text LIKE ANY (@cancellations::text[])
        UNION ALL
        SELECT action_id FROM notes WHERE action_id > @horizon AND search ~ @note_pattern::text
        UNION ALL
        SELECT action_id FROM notes WHERE action_id <= @horizon AND search ~ @note_pattern AND words && notes_words(@note_words)
    ) AS found
    WHERE (@after::text = '' OR id > @after) AND (@before::text = '' OR id < @before)
)
SELECT CASE WHEN count(*) <= @max_listed::int THEN array_agg(id) END,
       CASE WHEN count(*) <= @max_listed THEN ''
            -- A later page starts among them.
            WHEN @after <> '' OR @before <> '' OR EXISTS (SELECT FROM matching WHERE id > @horizon) THEN @no_bound::text
            -- With a plain max(id) the planner would walk back through all ids, which is what the bound is to spare.
            ELSE (SELECT max(id || '') FROM matching) END
FROM (SELECT id FROM matching LIMIT @max_listed + 1) AS first;

-- name: list_outlines
SELECT a.id, a.agent, a.team, r.fingerprint, coalesce(r.details->>'compared', ''), a.ending
FROM actions a JOIN revisions r ON r.action_id = a.id AND r.number = a.revision
WHERE r.tool = @tool AND a.state = @state AND NOT a.erased
ORDER BY r.action_id DESC LIMIT @limit;

-- name: count_successes
SELECT count(*) FROM actions a JOIN revisions r ON r.action_id = a.id AND r.number = a.revision
WHERE r.tool = ANY (@tools) AND a.state = 'succeeded';

-- name: find_horizon
-- The newest action that is not among the @scanned newest, or '' if there is none.
SELECT coalesce((SELECT id FROM actions ORDER BY id DESC OFFSET @scanned LIMIT 1), '');
