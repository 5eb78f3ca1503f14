-- Whether the learner has ever connected, run or submitted anything. Until then, last_used is when it was made.
ALTER TABLE sandboxes ADD COLUMN used BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE sandboxes SET used = last_used > created_at;

-- One that has never been measured holds its dataset.
UPDATE sandboxes SET storage = coalesce((SELECT z.size FROM dataset_sizes z JOIN databases d ON d.version = z.version WHERE d.name = sandboxes.db), 0)
    WHERE storage = 0 AND NOT used;
