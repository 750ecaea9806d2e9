-- name: list_steps
SELECT id FROM actions WHERE changeset_id = ANY (@ids::text[]) AND step > 0 ORDER BY changeset_id, step;

-- name: number_steps
-- It follows insert_actions, which so takes nothing that a plain action does not need.
UPDATE actions SET changeset_id = @changeset, step = array_position(@ids::text[], id::text COLLATE "default") WHERE id = ANY (@ids);

-- name: require_saved
SELECT require_saved(@ids::text[]);
