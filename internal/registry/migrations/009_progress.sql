-- It holds all that a class's progress is summed from, in the order of the groups, so that no answer is read and nothing is sorted.
CREATE INDEX submissions_progress ON submissions (course, assignment, learner, exercise, status, uses_attempt, score, submitted_at, (fault IS NOT NULL));
