-- Whether the learner has ever connected, run or submitted anything. Until then, last_used is when it was made.
ALTER TABLE sandboxes ADD COLUMN used BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE sandboxes SET used = last_used > created_at;
