-- What agents, people and targets wrote is bytea or json: text and jsonb refuse NUL, and jsonb reorders keys.

CREATE TABLE actions (
    id                text COLLATE "C" PRIMARY KEY, -- sorts by time
    agent             text COLLATE "C" NOT NULL,
    key               bytea NOT NULL,
    owner             text NOT NULL,
    tool              text COLLATE "C" NOT NULL,
    reason            bytea NOT NULL,
    metadata          bytea NOT NULL,
    after_id          text COLLATE "C",
    caller            boolean NOT NULL,
    again             boolean NOT NULL,
    first_fingerprint text NOT NULL,
    created_at        timestamptz NOT NULL,

    version           bigint NOT NULL,
    revision          integer NOT NULL,
    target            text COLLATE "C" NOT NULL,
    state             text COLLATE "C" NOT NULL,
    path              text[] NOT NULL, -- the states that the latest write passed through
    ever_started      boolean NOT NULL DEFAULT false,
    not_applied       boolean NOT NULL,
    erased            boolean NOT NULL,
    -- One of its agent's max_open places. Being unique, it keeps the limit exact without a lock.
    slot              integer,
    holds_target      boolean NOT NULL,
    deciders          text[] NOT NULL,
    decisions         json,
    ending            json,
    result            json,
    dispatch          json NOT NULL,
    updated_at        timestamptz NOT NULL,
    expires_at        timestamptz NOT NULL,
    not_before        timestamptz,
    due_at            timestamptz
);

CREATE UNIQUE INDEX actions_key ON actions (key, agent);
CREATE UNIQUE INDEX actions_slot ON actions (agent, slot) WHERE state IN ('draft', 'pending');
CREATE UNIQUE INDEX actions_target_holder ON actions (target) WHERE holds_target;
CREATE INDEX actions_target_queue ON actions (target, updated_at) WHERE state = 'approved' AND target <> '';
CREATE INDEX actions_target_doubt ON actions (target) WHERE state = 'uncertain';
CREATE INDEX actions_state ON actions (state, id) WHERE state <> 'succeeded';
CREATE INDEX actions_expiry ON actions (expires_at) WHERE state IN ('draft', 'pending', 'approved');
CREATE INDEX actions_due ON actions (due_at) WHERE due_at IS NOT NULL;

-- Lookups by content, agent, tool and target are indexed here, where a row is written once,
-- and not on actions, where every change of state would write each index again.
CREATE TABLE revisions (
    action_id     text COLLATE "C" NOT NULL,
    number        integer NOT NULL,
    agent         text COLLATE "C" NOT NULL,
    tool          text COLLATE "C" NOT NULL,
    target        text COLLATE "C" NOT NULL,
    fingerprint   text COLLATE "C" NOT NULL,
    -- Counts the revisions with this fingerprint; null for a draft. Two concurrent twins
    -- want the same number, so the loser looks again and sees the winner.
    twin          bigint,
    repeat_of     text COLLATE "C",
    args          bytea NOT NULL,
    masked_args   bytea,
    summary       text NOT NULL,
    agent_summary bytea NOT NULL,
    plan          bytea NOT NULL,
    preview       json,
    preview_text  bytea NOT NULL,
    details       json NOT NULL,
    search        text COLLATE "C" NOT NULL,
    words         text COLLATE "C" NOT NULL, -- those of search, each once, with spaces between
    PRIMARY KEY (action_id, number)
);

CREATE UNIQUE INDEX revisions_twin ON revisions (fingerprint, twin);
CREATE INDEX revisions_agent ON revisions (agent, action_id);
CREATE INDEX revisions_tool ON revisions (tool, action_id);
CREATE INDEX revisions_target ON revisions (target, action_id) WHERE target <> '';

CREATE INDEX revisions_words ON revisions USING gin (string_to_array(words, ' ')) WITH (gin_pending_list_limit = 512);

-- The exact output, when the excerpt in actions.result is not.
CREATE TABLE outputs (
    action_id text COLLATE "C" PRIMARY KEY,
    output    bytea NOT NULL
);

-- The ended state that the agent has been told of, for join. As a column it would cost a new copy of the action's row.
CREATE TABLE deliveries (
    action_id text COLLATE "C" PRIMARY KEY,
    state     text COLLATE "C" NOT NULL
);

CREATE TABLE pauses (
    agent     text COLLATE "C" PRIMARY KEY, -- empty for all agents
    paused_by text NOT NULL,
    paused_at timestamptz NOT NULL DEFAULT now()
);

-- Each time a policy with a limit allowed an action.
CREATE TABLE allowances (
    policy   text COLLATE "C" NOT NULL,
    number   bigint NOT NULL,
    taken_at timestamptz NOT NULL,
    PRIMARY KEY (policy, number)
);

CREATE FUNCTION take_allowance(policy_name text, most bigint, span interval) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    next_number bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('yesonce allowance'), hashtext(policy_name));
    SELECT coalesce(max(number), 0) + 1 INTO next_number FROM allowances WHERE policy = policy_name;
    IF most < 1 OR EXISTS (SELECT FROM allowances WHERE policy = policy_name
                           AND number = next_number - most AND taken_at > clock_timestamp() - span) THEN
        RAISE 'policy is past its limit' USING ERRCODE = 'YO001', DETAIL = policy_name;
    END IF;
    INSERT INTO allowances VALUES (policy_name, next_number, clock_timestamp());
END $$;

CREATE FUNCTION can_become(old_state text, new_state text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE old_state
        WHEN 'draft'     THEN new_state IN ('pending', 'approved', 'rejected', 'cancelled', 'expired')
        WHEN 'pending'   THEN new_state IN ('approved', 'rejected', 'cancelled', 'expired')
        WHEN 'approved'  THEN new_state IN ('running', 'pending', 'rejected', 'failed', 'cancelled', 'expired')
        WHEN 'running'   THEN new_state IN ('succeeded', 'failed', 'uncertain')
        WHEN 'failed'    THEN new_state IN ('succeeded', 'failed', 'pending')
        WHEN 'uncertain' THEN new_state IN ('succeeded', 'failed', 'pending')
        ELSE false
    END
$$;

CREATE FUNCTION check_moves() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    here text := coalesce(OLD.state, 'draft');
    step text;
BEGIN
    NEW.ever_started := coalesce(OLD.ever_started, false);
    IF TG_OP = 'INSERT' OR NEW.version <> OLD.version THEN
        FOREACH step IN ARRAY NEW.path LOOP
            -- A late success may follow any state, once something was sent.
            IF NOT (can_become(here, step) OR step = 'succeeded' AND NEW.ever_started) THEN
                RAISE 'action % cannot go from % to %', NEW.id, here, step USING ERRCODE = 'check_violation';
            END IF;
            NEW.ever_started := NEW.ever_started OR step = 'running';
            here := step;
        END LOOP;
    END IF;
    IF here <> NEW.state THEN
        RAISE 'action % cannot go from % to %', NEW.id, here, NEW.state USING ERRCODE = 'check_violation';
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER check_moves BEFORE INSERT OR UPDATE OF state, ever_started ON actions
    FOR EACH ROW EXECUTE FUNCTION check_moves();

-- What keeps an approved action from starting; empty if nothing does.
CREATE FUNCTION obstacle(own_id text, own_agent text, own_target text, awaited_id text, earliest timestamptz, approved_at timestamptz)
RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    awaited text := 'succeeded';
BEGIN
    IF awaited_id IS NOT NULL THEN
        SELECT state INTO awaited FROM actions WHERE id = awaited_id COLLATE "C";
        IF awaited IN ('failed', 'rejected', 'expired', 'cancelled') THEN
            RETURN 'after_failed';
        END IF;
    END IF;
    IF EXISTS (SELECT FROM pauses WHERE agent IN ('', own_agent COLLATE "C")) THEN
        RETURN 'paused';
    ELSIF earliest > now() THEN
        RETURN 'delayed';
    ELSIF awaited IS DISTINCT FROM 'succeeded' THEN
        RETURN 'after';
    ELSIF own_target = '' THEN
        RETURN '';
    ELSIF EXISTS (SELECT FROM actions WHERE holds_target AND target = own_target COLLATE "C" AND id <> own_id COLLATE "C") THEN
        RETURN 'target';
    -- After a restore several uncertain actions may share a target, and only one of them can be its holder.
    ELSIF EXISTS (SELECT FROM actions WHERE state = 'uncertain' AND target = own_target COLLATE "C" AND id <> own_id COLLATE "C") THEN
        RETURN 'target';
    -- Those that are ready take a target in the order of their yes.
    ELSIF EXISTS (SELECT FROM actions WHERE state = 'approved' AND target <> '' AND target = own_target COLLATE "C"
                  AND updated_at < approved_at AND id <> own_id COLLATE "C" AND due_at <= now() AND after_id IS NULL
                  AND agent NOT IN (SELECT agent FROM pauses)) THEN
        RETURN 'target';
    END IF;
    RETURN '';
END $$;

-- Makes a read answer only once the synchronous standby has all that it saw. A commit whose own wait was cut short
-- is visible here though the standby may lack it. The lock blocks no change; it gives the read a commit to wait for.
CREATE FUNCTION await_standby(own_id text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_standby_names') <> '' THEN
        PERFORM FROM actions WHERE id = own_id COLLATE "C" FOR KEY SHARE;
    END IF;
    RETURN true;
END $$;

-- Ranks the answers to "did this happen?": 0 no, 1 in_progress, 2 maybe, 3 yes.
CREATE FUNCTION happened_rank(state text, not_applied boolean) RETURNS integer LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN state = 'succeeded' THEN 3
        WHEN state = 'uncertain' OR state = 'failed' AND NOT not_applied THEN 2
        WHEN state IN ('pending', 'approved', 'running') THEN 1
        ELSE 0
    END
$$;

-- A twin that was submitted later and has run first. It makes a repeat of an action that is still pending.
CREATE FUNCTION overtaking_twin(own_fingerprint text, own_twin bigint) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT a.id FROM revisions r JOIN actions a ON a.id = r.action_id
            WHERE r.fingerprint = own_fingerprint COLLATE "C" AND r.twin > own_twin AND happened_rank(a.state, a.not_applied) >= 2
            ORDER BY r.twin DESC LIMIT 1);
END $$;

CREATE TABLE events (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at        timestamptz NOT NULL DEFAULT now(),
    version   bigint NOT NULL DEFAULT 0, -- the action's, after the change; 0 if nothing changed
    action_id text COLLATE "C",
    agent     text COLLATE "C",
    actor     text NOT NULL,
    type      text NOT NULL,
    data      json NOT NULL
);

CREATE INDEX events_action ON events (action_id) WHERE action_id IS NOT NULL;

-- Ids commit out of order, so a reader that followed them would skip events. Each event waits in the
-- backlog until sequence_events gives it the next position in the log, which has no gaps.
CREATE TABLE event_backlog (
    first_id  bigint PRIMARY KEY,
    event_ids bigint[] NOT NULL -- those that one statement added
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, vacuum_truncate = false);

CREATE TABLE event_log (
    position bigint PRIMARY KEY,
    event_id bigint NOT NULL UNIQUE
);

CREATE FUNCTION queue_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO event_backlog SELECT min(id), array_agg(id) FROM added HAVING count(*) > 0;
    RETURN NULL;
END $$;

CREATE TRIGGER queue_events AFTER INSERT ON events REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION queue_events();

-- Takes up to most rows of the backlog, and returns how many events it numbered.
-- The lock lasts for this one statement, and no request takes it to write.
CREATE FUNCTION sequence_events(most integer) RETURNS integer LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    first_free bigint;
    numbered   integer;
BEGIN
    IF NOT EXISTS (SELECT FROM event_backlog ORDER BY first_id OFFSET 0) THEN
        RETURN 0;
    END IF;
    PERFORM pg_advisory_xact_lock(hashtext('yesonce sequencer'), 0);
    SELECT coalesce(max(position) + 1, 0) INTO first_free FROM event_log;
    WITH taken AS (
        DELETE FROM event_backlog
        WHERE ctid = ANY (ARRAY(SELECT ctid FROM event_backlog ORDER BY first_id LIMIT most))
        RETURNING event_ids
    )
    INSERT INTO event_log SELECT first_free + row_number() OVER (ORDER BY event_id) - 1, event_id FROM taken, unnest(event_ids) event_id;
    GET DIAGNOSTICS numbered = ROW_COUNT;
    IF numbered > 0 THEN
        PERFORM pg_notify('yesonce', '');
    END IF;
    RETURN numbered;
END $$;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE '% is append-only', TG_TABLE_NAME USING ERRCODE = 'insufficient_privilege';
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON event_log
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
-- A key is kept for ever.
CREATE TRIGGER keep_keys BEFORE DELETE OR TRUNCATE ON actions
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- What a serving process knows and a command needs, such as the address for sign-in links.
CREATE TABLE facts (
    name  text PRIMARY KEY,
    value text NOT NULL
);
