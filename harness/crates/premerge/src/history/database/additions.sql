-- What was added since the first release. That release ignores these tables and can still use the
-- file, so its version stays 1. SCHEMA is `main` for a writer. For a reader it is `temp`, which
-- leaves the file as it is.
CREATE TABLE SCHEMA.run_details (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    -- Bits, as in `runs`.
    unsupported BLOB NOT NULL,
    failed_reruns BLOB NOT NULL,
    is_whole INTEGER NOT NULL
);
CREATE TABLE SCHEMA.quarantines (
    test TEXT NOT NULL,
    -- Empty for all.
    platform TEXT NOT NULL,
    until TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (test, platform)
);
