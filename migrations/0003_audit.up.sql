-- The latest signed checkpoint. Each writer names the one it replaces, so signers need no lock.
CREATE TABLE audit_head (
    single     boolean PRIMARY KEY DEFAULT true CHECK (single),
    size       bigint NOT NULL,
    checkpoint text NOT NULL,
    public_key text NOT NULL,
    handovers  text[] NOT NULL
);

-- The Merkle tree's hashes, 256 to a row. Level 0 holds leaves, and each level above the roots of the full tiles below.
CREATE TABLE audit_tiles (
    level  integer NOT NULL,
    number bigint NOT NULL,
    hashes bytea NOT NULL,
    PRIMARY KEY (level, number)
);

-- Hashes do not compress.
ALTER TABLE audit_tiles ALTER hashes SET STORAGE EXTERNAL;

CREATE INDEX actions_retained ON actions (updated_at)
    WHERE NOT erased AND state IN ('succeeded', 'failed', 'rejected', 'expired', 'cancelled');
