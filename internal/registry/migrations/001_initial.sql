-- The same text runs on SQLite and PostgreSQL. Times are Unix milliseconds.

CREATE TABLE facts (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- The gates that are alive. Work held by any other is abandoned.
CREATE TABLE gates (
    id      TEXT PRIMARY KEY,
    seen_at BIGINT NOT NULL
);

-- Every account and database that exists, or may exist, on an upstream.
CREATE TABLE databases (
    name     TEXT PRIMARY KEY,
    engine   TEXT NOT NULL,
    upstream TEXT NOT NULL,
    number   INTEGER NOT NULL,
    role     TEXT NOT NULL,
    version  TEXT NOT NULL, -- of the dataset that it holds; '' for none
    grants   TEXT NOT NULL, -- a digest of the policy that its rights follow
    holder   TEXT NOT NULL, -- the step that is working on it; '' at rest
    UNIQUE (engine, upstream, number)
);
CREATE INDEX databases_by_role ON databases (engine, role, version, upstream);
CREATE INDEX databases_held ON databases (engine) WHERE holder <> '';
CREATE UNIQUE INDEX one_template ON databases (engine, version, upstream) WHERE role = 'template';

CREATE TABLE sandboxes (
    id         TEXT PRIMARY KEY,
    learner    TEXT NOT NULL,
    engine     TEXT NOT NULL,
    dataset    TEXT NOT NULL,
    profile    TEXT NOT NULL,
    db         TEXT NOT NULL UNIQUE REFERENCES databases (name),
    generation INTEGER NOT NULL, -- of its password and token
    created_at BIGINT NOT NULL,
    last_used  BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    fixed_life BOOLEAN NOT NULL, -- use does not move expires_at
    storage    BIGINT NOT NULL,
    UNIQUE (learner, engine, dataset)
);
CREATE INDEX sandboxes_by_expiry ON sandboxes (expires_at);
CREATE INDEX sandboxes_by_dataset ON sandboxes (engine, dataset);

CREATE TABLE datasets (
    engine     TEXT NOT NULL,
    name       TEXT NOT NULL,
    version    TEXT NOT NULL UNIQUE,
    manifest   TEXT NOT NULL, -- JSON
    created_at BIGINT NOT NULL,
    PRIMARY KEY (engine, name)
);

-- A dataset's files as a tar archive, so that any gate can load it on any upstream.
CREATE TABLE chunks (
    version TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    data    BYTEA NOT NULL,
    PRIMARY KEY (version, seq)
);

-- The databases of an embedded engine.
CREATE TABLE images (
    db      TEXT PRIMARY KEY REFERENCES databases (name) ON DELETE CASCADE,
    version BIGINT NOT NULL,
    data    BYTEA NOT NULL
);

-- Learners' saved scripts.
CREATE TABLE files (
    sandbox    TEXT NOT NULL REFERENCES sandboxes (id) ON DELETE CASCADE,
    path       TEXT NOT NULL,
    content    BYTEA NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (sandbox, path)
);
