-- Version 1. A later version migrates this one; none may refuse it.
CREATE TABLE tests (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE commits (id TEXT PRIMARY KEY, first_parent TEXT NOT NULL);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    platform TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    digest TEXT NOT NULL,
    recorded_at INTEGER NOT NULL,
    -- Bit N, from the first byte's lowest, is the test whose id is N. A row for each pass would
    -- take a hundred times the room.
    passed BLOB NOT NULL,
    passed_on_retry BLOB NOT NULL,
    UNIQUE (platform, commit_id, digest)
);
CREATE TABLE failures (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    test INTEGER NOT NULL,
    -- Empty where there is none.
    signature TEXT NOT NULL,
    source_digest TEXT NOT NULL,
    PRIMARY KEY (run, test, signature, source_digest)
) WITHOUT ROWID;
