package course

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"github.com/sqlgate/sqlgate/internal/grade"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

const (
	// maxPending bounds one learner's answers that wait for a verdict. It lets them hand in a whole assignment at once.
	maxPending = 200
	// maxStored bounds one learner's answers to one exercise, with those that used no attempt.
	maxStored = 2 * maxAttempts
)

// An Answer is what a learner hands in.
type Answer struct {
	Assignment string `json:"assignment"`
	Exercise   string `json:"exercise"`
	Text       string `json:"answer" minLength:"1"`
}

// A Submission is a stored Answer and, once it has been graded, its verdict.
type Submission struct {
	ID      string `json:"id"`
	Learner string `json:"learner"`
	Answer
	SubmittedAt time.Time                 `json:"submitted_at"`
	Status      registry.SubmissionStatus `json:"status" enum:"pending,graded,failed" doc:"A failed one could not be graded, and has used no attempt."`
	Fault       string                    `json:"fault,omitempty" doc:"For staff only, why the latest try gave no verdict."`
	*grade.Verdict
}

// A Receipt says that an Answer is stored.
type Receipt struct {
	Submission
	AttemptsLeft int `json:"attempts_left"`
	// Settled is closed once this gate has done what it can for now, and gives the Submission as it is then, if that has changed.
	Settled <-chan Submission `json:"-"`
}

func submission(r registry.Submission) (Submission, error) {
	s := Submission{
		ID: r.ID, Learner: r.Learner, Answer: Answer{r.Assignment, r.Exercise, string(r.Answer)},
		SubmittedAt: time.UnixMilli(r.SubmittedAt).UTC(), Status: r.Status, Fault: string(r.Fault),
	}
	if len(r.Verdict) == 0 {
		return s, nil
	}
	err := json.Unmarshal(r.Verdict, &s.Verdict)
	return s, err
}

// Submit stores the answer of a sandbox's learner, as of the time that it came, and has it
// graded in the background. A late one, or one without an attempt left, gives ErrConflict.
func (s *Service) Submit(ctx context.Context, sb sandbox.Sandbox, answer Answer, came time.Time) (Receipt, error) {
	a, err := s.assignmentFor(ctx, sb, answer, came)
	if err != nil {
		return Receipt{}, err
	}
	record := registry.Submission{
		ID: uuid.Must(uuid.NewV7()).String(), SubmittedAt: came.UnixMilli(), Status: registry.Pending, Answer: []byte(answer.Text),
		Work: registry.Work{Course: sb.Course, Assignment: answer.Assignment, Exercise: answer.Exercise, Learner: sb.Learner},
	}
	done := func() {}
	if s.fresh.TryAcquire(1) {
		record.Tries = 1
		record.Holder, done = s.beginStep(s.fresh)
	}
	settled := make(chan Submission, 1)
	receipt := Receipt{Settled: settled}
	// An answer that came in time counts, even if its client does not wait.
	err = s.Registry.AddSubmission(context.WithoutCancel(ctx), record, func(t registry.Usage) error {
		receipt.AttemptsLeft = a.attemptsLeft(t.Attempts + 1)
		return a.admit(t, came)
	})
	if err != nil {
		done()
		return Receipt{}, orNoLearner(err, sb.Course, sb.Learner)
	}
	s.spawn(func() {
		defer close(settled)
		defer done()
		s.putOffExpiry(sb)
		if record.Holder == "" {
			return
		}
		if graded, ok := s.grade(record); ok {
			settled <- graded
		}
	})
	receipt.Submission, err = submission(record)
	return receipt, err
}

// putOffExpiry counts a submission as a use of the sandbox, whose token its learner needs even if they never run a statement in it.
func (s *Service) putOffExpiry(sb sandbox.Sandbox) {
	if !sb.Used || time.Since(sb.LastUsed) > time.Minute {
		_ = s.Manager.Used(s.life, sb, sb.Storage) // The next submission tries again.
	}
}

func (s *Service) assignmentFor(ctx context.Context, sb sandbox.Sandbox, answer Answer, at time.Time) (Assignment, error) {
	if sb.Course == "" {
		return Assignment{}, sandbox.Errorf(sandbox.ErrNotFound, "this sandbox is in no course, so it has no assignments")
	}
	key := Key{sb.Course, answer.Assignment}
	a, err := s.Assignment(ctx, key)
	if err == nil && !a.opened(at) {
		err = key.orMissing(registry.ErrNotFound)
	}
	if _, ok := a.Exercise(answer.Exercise); err == nil && !ok {
		err = errNoExercise(answer.Assignment, answer.Exercise)
	}
	return a.Assignment, err
}

func errNoExercise(assignment, exercise string) error {
	return sandbox.Errorf(sandbox.ErrNotFound, "assignment %q has no exercise %.70q", assignment, exercise)
}

func (a Assignment) admit(t registry.Usage, came time.Time) error {
	switch due := a.dueFor(t.Extension); {
	case late(came, due):
		return sandbox.Errorf(sandbox.ErrConflict, "the assignment was due at %s; the course's instructor can extend that", due.Format(time.RFC3339))
	case a.attemptsLeft(t.Attempts) == 0 || t.Stored >= maxStored:
		return sandbox.Errorf(sandbox.ErrConflict, "you have no attempts left at this exercise; the limit is %d, and your best score counts", cmp.Or(a.Attempts, maxAttempts))
	case t.Pending >= maxPending:
		return sandbox.Errorf(sandbox.ErrBusy, "%d of your answers are still being graded; send this one again in a moment", t.Pending)
	}
	return nil
}

// Submissions returns a page of those that a filter picks, newest first.
// before is "", or the next of the page before. The last page has no next.
func (s *Service) Submissions(ctx context.Context, filter registry.Work, before string, limit int) (page []Submission, next string, err error) {
	err = cmp.Or(sandbox.CheckText("assignment", filter.Assignment, true), sandbox.CheckText("exercise", filter.Exercise, true), sandbox.CheckText("learner", filter.Learner, true))
	if err != nil {
		return nil, "", err
	}
	records, next, err := s.Registry.Submissions(ctx, filter, before, limit)
	if err != nil {
		return nil, "", err
	}
	page = make([]Submission, len(records))
	for i, record := range records {
		if page[i], err = submission(record); err != nil {
			return nil, "", err
		}
	}
	return page, next, nil
}
