-- A tutor token's secret is derived from its id and its sandbox's token.
CREATE TABLE tutor_tokens (
    id         TEXT PRIMARY KEY,
    sandbox    TEXT NOT NULL REFERENCES sandboxes (id) ON DELETE CASCADE,
    name       TEXT NOT NULL,
    read_only  BOOLEAN NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX tutor_tokens_by_sandbox ON tutor_tokens (sandbox);
