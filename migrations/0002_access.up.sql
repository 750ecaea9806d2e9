-- A name is kept for ever, revoked or not: keys and decisions refer to it.
CREATE TABLE members (
    name       text PRIMARY KEY,
    folded     text NOT NULL UNIQUE, -- the name in lower case, so that "Ana" cannot pass for "ana"
    role       text NOT NULL CHECK (role IN ('agent', 'reviewer', 'auditor', 'admin')),
    groups     text[] NOT NULL DEFAULT '{}',
    owner      text NOT NULL DEFAULT '',
    identity   text UNIQUE, -- the issuer and subject of the person's account at an identity provider
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_by text NOT NULL DEFAULT '',
    CHECK (role <> 'agent' OR identity IS NULL)
);

CREATE FUNCTION agents_stay_agents() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'an agent never becomes a person, nor a person an agent: %', OLD.name;
END
$$;

CREATE TRIGGER agents_stay_agents BEFORE UPDATE OF role ON members
    FOR EACH ROW WHEN ((OLD.role = 'agent') <> (NEW.role = 'agent'))
    EXECUTE FUNCTION agents_stay_agents();

-- Tokens, one-time links and web sessions. Ending one deletes its row, so nothing can revive it.
CREATE TABLE credentials (
    hash       bytea PRIMARY KEY,
    id         text NOT NULL UNIQUE,
    kind       text NOT NULL CHECK (kind IN ('token', 'link', 'session')),
    name       text NOT NULL REFERENCES members,
    parent     text REFERENCES credentials (id) ON DELETE CASCADE, -- the token that a session was opened with
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    CHECK ((kind = 'token') = (expires_at IS NULL))
);

CREATE INDEX credentials_by_name ON credentials (name);
CREATE INDEX credentials_by_parent ON credentials (parent) WHERE parent IS NOT NULL;
CREATE INDEX credentials_by_expiry ON credentials (expires_at) WHERE expires_at IS NOT NULL;
