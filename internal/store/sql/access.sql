-- name: lock_access
-- It answers with the time at which the lock was got.
SELECT clock_timestamp() FROM pg_advisory_xact_lock(hashtext('yesonce access'));

-- name: list_members
SELECT name, role, groups, teams, teams_mapped, may_have_grants(name, grant_expected_at),
       owner, coalesce(identity, ''), created_at, revoked_by, version FROM members ORDER BY folded;

-- name: find_member
-- One of @name, @folded and @identity is given.
SELECT name, role, groups, teams, teams_mapped, may_have_grants(name, grant_expected_at),
       owner, coalesce(identity, ''), created_at, revoked_by, version
FROM members WHERE name = @name OR folded = @folded OR identity = @identity;

-- name: list_people
SELECT name, role, teams FROM members WHERE role <> 'agent' ORDER BY folded;

-- name: is_agent
SELECT EXISTS (SELECT FROM members WHERE name = @name AND role = 'agent');

-- name: save_member
INSERT INTO members (name, folded, role, groups, teams, teams_mapped, owner, identity, revoked_by)
VALUES (@name, @folded, @role, coalesce(@groups::text[], '{}'), coalesce(@teams::text[], '{}'), @teams_mapped, @owner, nullif(@identity, ''), @revoked_by)
ON CONFLICT (name) DO UPDATE
SET role = excluded.role, groups = excluded.groups, teams = excluded.teams, teams_mapped = excluded.teams_mapped, owner = excluded.owner,
    identity = excluded.identity, revoked_by = excluded.revoked_by,
    revoked_at = CASE WHEN excluded.revoked_by = '' THEN members.revoked_at ELSE clock_timestamp() END;

-- name: advance_member_version
-- It answers with the version before.
WITH advanced AS (UPDATE members SET version = (SELECT max(version) + 1 FROM members) WHERE name = @name)
SELECT version FROM members WHERE name = @name;

-- name: any_admin_can_sign_in
SELECT EXISTS (SELECT FROM members m
               WHERE role = 'admin' AND revoked_by = ''
                 AND (@oidc_on AND identity IS NOT NULL OR EXISTS (SELECT FROM credentials WHERE name = m.name AND kind = 'token')));

-- name: find_holder
SELECT name, role, groups, teams, teams_mapped, may_have_grants(name, grant_expected_at),
       owner, coalesce(identity, ''), m.created_at, revoked_by, version,
       now() - CASE WHEN kind = 'token' THEN confirmed_at
                    ELSE coalesce((SELECT confirmed_at FROM credentials WHERE id = c.parent), now()) END
FROM credentials c JOIN members m USING (name)
WHERE hash = @hash AND kind = @kind AND (expires_at IS NULL OR expires_at > now()) AND revoked_by = '';

-- name: list_credentials
SELECT id, kind, name, created_by, created_at FROM credentials WHERE expires_at IS NULL OR expires_at > now() ORDER BY created_at, id;

-- name: add_credential
WITH cleared AS (DELETE FROM credentials WHERE expires_at <= now())
INSERT INTO credentials (hash, id, kind, name, parent, created_by, expires_at)
VALUES (@hash, @id, @kind, @name, nullif(@parent, ''), @created_by, now() + nullif(@seconds::float8, 0) * interval '1 second');

-- name: end_credential
DELETE FROM credentials WHERE id = @id AND kind = @kind RETURNING name;

-- name: end_credentials_of
DELETE FROM credentials WHERE name = @name;

-- name: confirm_tokens_of
UPDATE credentials SET confirmed_at = now() WHERE name = @name AND kind = 'token';
