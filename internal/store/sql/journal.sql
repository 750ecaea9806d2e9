-- name: add_forgotten_starts
INSERT INTO forgotten_starts
SELECT request, id FROM unnest(@requests::text[], @ids::text[]) AS started (request, id)
WHERE (SELECT a.id FROM actions a WHERE a.id = started.id COLLATE "C") IS NULL
ORDER BY request, id ON CONFLICT DO NOTHING;

-- name: find_forgotten_start
SELECT action_id FROM forgotten_starts WHERE request = @request AND (SELECT id FROM actions WHERE id = action_id) IS NULL
ORDER BY action_id DESC LIMIT 1;

-- name: skip_versions_of_recalled
-- As skip_versions, for an action that is stored anew. It comes last in its commit.
UPDATE actions SET version = (extract(epoch FROM clock_timestamp()) * 1000)::bigint
WHERE id = (SELECT id FROM saved_actions WHERE id = @id AND version = 1);

-- name: lacks_revoke
-- A revoke by the identity provider stands in for no other, since a sign-in can lift it.
SELECT EXISTS (SELECT FROM members WHERE name = @name AND revoked_by IN ('', 'system:oidc') AND coalesce(revoked_at, '-infinity') < @since);
