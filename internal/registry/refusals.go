package registry

import "context"

// A RuleTotal sums up the refusal counts of one rule.
type RuleTotal struct {
	Rule     string
	Count    int64
	Learners int
}

// RuleTotals returns those of a course, or for the empty one of all, with the rule that has refused the most learners first.
func (r *Registry) RuleTotals(ctx context.Context, course string) ([]RuleTotal, error) {
	return all(ctx, r.reads, func(t *RuleTotal) []any { return []any{&t.Rule, &t.Count, &t.Learners} },
		`SELECT rule, CAST(sum(count) AS BIGINT), count(*) FROM refusal_counts WHERE $1 IN ('', course) GROUP BY rule ORDER BY 3 DESC, 2 DESC, 1`, course)
}

// A RefusedLearner sums up the refusal counts of one learner in one course.
type RefusedLearner struct {
	Course, Learner, Name string
	// LastAt is in Unix nanoseconds.
	Count, LastAt int64
}

// RefusedLearners returns those of a course, or for the empty one of all, with the latest refused first.
func (r *Registry) RefusedLearners(ctx context.Context, course string) ([]RefusedLearner, error) {
	// Outside courses, only a sandbox records a learner's name.
	return all(ctx, r.reads, func(l *RefusedLearner) []any { return []any{&l.Course, &l.Learner, &l.Name, &l.Count, &l.LastAt} }, `SELECT course, learner,
		coalesce((SELECT name FROM learners l WHERE l.course = c.course AND l.learner = c.learner),
			(SELECT max(name) FROM sandboxes s WHERE s.course = c.course AND s.learner = c.learner), ''),
		CAST(sum(count) AS BIGINT), max(last_at) FROM refusal_counts c WHERE $1 IN ('', course) GROUP BY course, learner ORDER BY 5 DESC, 1, 2`, course)
}

// RefusalCountsOf returns the counts of some learners in any course or in none, the latest first.
func (r *Registry) RefusalCountsOf(ctx context.Context, learners []string) ([]RefusalCount, error) {
	list, args := valueList(learners)
	return all(ctx, r.reads, (*RefusalCount).fields, selectRefusalCounts+`learner IN `+list+` ORDER BY last_at DESC, rule`, args...)
}
