CREATE TABLE checkpoints (
    size bigint PRIMARY KEY,
    note text NOT NULL
);
