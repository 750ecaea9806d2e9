-- These tables hold no content and no secret: a message is written when it is sent, from the action as it is then.

CREATE TABLE notify_channels (
    id         text COLLATE "C" PRIMARY KEY,
    position   bigint NOT NULL, -- the first in event_log that has not been read
    holder     text NOT NULL DEFAULT '', -- the one process that sends
    held_until timestamptz NOT NULL DEFAULT now(),
    problem    text NOT NULL DEFAULT ''
);

CREATE TABLE notify_outbox (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel   text COLLATE "C" NOT NULL REFERENCES notify_channels ON DELETE CASCADE,
    kind      text COLLATE "C" NOT NULL,
    position  bigint NOT NULL, -- of the event that caused it, which the next four describe
    at        timestamptz NOT NULL,
    action_id text COLLATE "C" NOT NULL,
    revision  integer NOT NULL,
    state     text COLLATE "C" NOT NULL,
    failures  integer NOT NULL DEFAULT 0,
    due_at    timestamptz NOT NULL
);

CREATE INDEX notify_outbox_due ON notify_outbox (channel, due_at, id);
CREATE INDEX notify_outbox_failed ON notify_outbox (channel) WHERE failures > 0;

-- Messages that were sent and can still be rewritten.
CREATE TABLE notify_posts (
    channel   text COLLATE "C" NOT NULL REFERENCES notify_channels ON DELETE CASCADE,
    action_id text COLLATE "C" NOT NULL,
    handle    text COLLATE "C" NOT NULL,
    revision  integer NOT NULL,
    PRIMARY KEY (channel, action_id, handle)
);
