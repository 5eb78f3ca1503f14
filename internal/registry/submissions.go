package registry

import (
	"context"
	"database/sql"
	"fmt"
)

// A Work is one learner's work on one exercise. As a filter, an empty field other than Course matches all.
type Work struct{ Course, Assignment, Exercise, Learner string }

// condition names only the fields that are set, so that an index can serve it.
func (w Work) condition() (condition string, args []any) {
	condition, args = `course = $1`, []any{w.Course}
	for _, f := range []struct{ column, value string }{{"assignment", w.Assignment}, {"exercise", w.Exercise}, {"learner", w.Learner}} {
		if f.value != "" {
			args = append(args, f.value)
			condition += fmt.Sprintf(` AND %s = $%d`, f.column, len(args))
		}
	}
	return condition, args
}

// A SubmissionStatus says how far a submission has come.
type SubmissionStatus string

// The statuses. A submission that is graded again is Pending, and keeps its verdict meanwhile.
const (
	Pending SubmissionStatus = "pending"
	Graded  SubmissionStatus = "graded"
	Failed  SubmissionStatus = "failed"
)

// A Submission records an answer and its verdict. Times are Unix milliseconds.
type Submission struct {
	ID string
	Work
	SubmittedAt int64
	Status      SubmissionStatus
	// Holder is the step that is grading it, if one is. Tries counts the holders that it has had.
	Holder  string
	Tries   int
	RetryAt int64
	// Score and Verdict, which is JSON, are empty before the first verdict. Fault says why the latest try gave none.
	Score                  *float64
	Answer, Verdict, Fault []byte
}

const submissionColumns = `id, course, assignment, exercise, learner, submitted_at, status, holder, tries, retry_at, score, answer, verdict, fault`

func (s *Submission) fields() []any {
	return []any{&s.ID, &s.Course, &s.Assignment, &s.Exercise, &s.Learner, &s.SubmittedAt, &s.Status, &s.Holder, &s.Tries, &s.RetryAt, &s.Score, &s.Answer, &s.Verdict, &s.Fault}
}

// A Usage is what decides whether a learner may submit once more.
type Usage struct {
	// Extension is their own due time, or 0.
	Extension int64
	// Attempts and Stored count their submissions for the exercise, and Pending those in the course that have no verdict yet.
	Attempts, Stored, Pending int
}

// AddSubmission stores a pending submission, unless admit refuses it. One learner's calls take
// turns, on all gates. It gives ErrNotFound if the course has no such learner.
func (r *Registry) AddSubmission(ctx context.Context, s Submission, admit func(Usage) error) error {
	return r.transact(ctx, func(tx *sql.Tx) error {
		if err := lockLearner(ctx, tx, s.Course, s.Learner); err != nil {
			return err
		}
		usage, err := first(ctx, tx, func(t *Usage) []any { return []any{&t.Extension, &t.Attempts, &t.Stored, &t.Pending} }, `SELECT
			coalesce((SELECT due FROM extensions WHERE course = $1 AND learner = $2 AND assignment = $3), 0),
			count(*) FILTER (WHERE assignment = $3 AND exercise = $4 AND uses_attempt), count(*) FILTER (WHERE assignment = $3 AND exercise = $4),
			count(*) FILTER (WHERE status = 'pending' AND score IS NULL)
			FROM submissions WHERE course = $1 AND learner = $2`, s.Course, s.Learner, s.Assignment, s.Exercise)
		if err != nil {
			return err
		}
		if err := admit(usage); err != nil {
			return err
		}
		return exec(ctx, tx, `INSERT INTO submissions (id, course, assignment, exercise, learner, submitted_at, status, uses_attempt, holder, tries, retry_at, answer)
			VALUES ($1, $2, $3, $4, $5, $6, 'pending', TRUE, $7, $8, 0, $9)`, s.ID, s.Course, s.Assignment, s.Exercise, s.Learner, s.SubmittedAt, s.Holder, s.Tries, s.Answer)
	})
}

// SubmissionHolders returns the holders of pending submissions, with "" if any has none.
func (r *Registry) SubmissionHolders(ctx context.Context) ([]string, error) {
	return all(ctx, r.reads, column[string], `SELECT DISTINCT holder FROM submissions WHERE status = 'pending'`)
}

// FreeSubmissions takes from a holder what it has abandoned.
func (r *Registry) FreeSubmissions(ctx context.Context, holder string) error {
	return exec(ctx, r.writes, `UPDATE submissions SET holder = '' WHERE status = 'pending' AND holder = $1`, holder)
}

// HoldSubmission gives a holder the pending submission whose turn it is by now, or ErrNotFound.
func (r *Registry) HoldSubmission(ctx context.Context, holder string, now int64) (Submission, error) {
	next := `SELECT id FROM submissions WHERE status = 'pending' AND holder = '' AND retry_at <= $2 ORDER BY retry_at LIMIT 1`
	if r.shared != nil {
		next += ` FOR UPDATE SKIP LOCKED`
	}
	return first(ctx, r.writes, (*Submission).fields, `UPDATE submissions SET holder = $1, tries = tries + 1 WHERE id = (`+next+`) RETURNING `+submissionColumns, holder, now)
}

// SettleSubmission records the outcome of a try, and releases the submission. One that
// has Failed gives its attempt back. It gives ErrNotFound if the hold was lost.
func (r *Registry) SettleSubmission(ctx context.Context, s Submission) error {
	return change(ctx, r.writes, `UPDATE submissions SET holder = '', status = $3, uses_attempt = uses_attempt AND $4, retry_at = $5, score = $6, verdict = $7, fault = $8
		WHERE id = $1 AND holder = $2`, s.ID, s.Holder, string(s.Status), s.Status != Failed, s.RetryAt, s.Score, s.Verdict, s.Fault)
}

// Regrade makes all of an assignment's submissions pending, after those that have had no try yet, and counts them.
func (r *Registry) Regrade(ctx context.Context, course, assignment string) (int, error) {
	changed, err := all(ctx, r.writes, column[int], `UPDATE submissions SET status = 'pending', holder = '', tries = 0, retry_at = 1
		WHERE course = $1 AND assignment = $2 RETURNING 1`, course, assignment)
	return len(changed), err
}

// pageBytes bounds the answers and verdicts of a page with more than one submission, whose sizes are up to a learner.
const pageBytes = 1 << 20

// Submissions returns a page of those that a filter picks, newest first.
// before is "", or the next of the page before. The last page has no next.
func (r *Registry) Submissions(ctx context.Context, filter Work, before string, limit int) (page []Submission, next string, err error) {
	condition, args := filter.condition()
	if before != "" {
		args = append(args, before)
		condition += fmt.Sprintf(` AND id < $%d`, len(args))
	}
	type sized struct {
		id    string
		bytes int
	}
	candidates, err := all(ctx, r.reads, func(s *sized) []any { return []any{&s.id, &s.bytes} },
		fmt.Sprintf(`SELECT id, length(answer) + coalesce(length(verdict), 0) FROM submissions WHERE %s ORDER BY id DESC LIMIT %d`, condition, limit+1), args...)
	if err != nil || len(candidates) == 0 {
		return nil, "", err
	}
	n, bytes := 1, candidates[0].bytes
	for ; n < min(limit, len(candidates)) && bytes+candidates[n].bytes <= pageBytes; n++ {
		bytes += candidates[n].bytes
	}
	oldest := candidates[n-1].id
	if n < len(candidates) {
		next = oldest
	}
	args = append(args, oldest, candidates[0].id)
	page, err = all(ctx, r.reads, (*Submission).fields,
		fmt.Sprintf(`SELECT %s FROM submissions WHERE %s AND id BETWEEN $%d AND $%d ORDER BY id DESC`, submissionColumns, condition, len(args)-1, len(args)), args...)
	return page, next, err
}

// Progress sums up the submissions of one Work.
type Progress struct {
	Work
	// Best is nil until one has a verdict.
	Best *float64
	// Failed counts those whose last try was given up, even if they have an older verdict.
	Attempts, Pending, Failed int
	// Graded counts the attempts that have a verdict.
	Graded int
	// LastAt is when the latest was submitted.
	LastAt int64
}

// Progress returns that of each Work that a filter picks, and that has a submission.
func (r *Registry) Progress(ctx context.Context, filter Work) ([]Progress, error) {
	condition, args := filter.condition()
	fields := func(p *Progress) []any {
		return []any{&p.Course, &p.Assignment, &p.Exercise, &p.Learner, &p.Best, &p.Attempts, &p.Pending, &p.Failed, &p.Graded, &p.LastAt}
	}
	return all(ctx, r.reads, fields, `SELECT course, assignment, exercise, learner, max(score), count(*) FILTER (WHERE uses_attempt),
		count(*) FILTER (WHERE status = 'pending'), count(*) FILTER (WHERE status <> 'pending' AND fault IS NOT NULL),
		count(score) FILTER (WHERE uses_attempt), max(submitted_at)
		FROM submissions WHERE `+condition+` GROUP BY course, assignment, learner, exercise`, args...)
}
