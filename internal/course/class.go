package course

import (
	"context"
	"time"

	"github.com/sqlgate/sqlgate/internal/names"
	"github.com/sqlgate/sqlgate/internal/registry"
)

// stuckAfter is how many graded attempts without a solution suggest that a learner needs help.
const stuckAfter = 3

// A Status says how far a learner has come with an exercise, or with all of an assignment.
type Status string

// The statuses.
const (
	NotStarted Status = "not_started"
	Working    Status = "working"
	Stuck      Status = "stuck"
	Done       Status = "done"
)

// ClassProgress is a page of the grid of a course's learners by an assignment's exercises.
type ClassProgress struct {
	Exercises []ExerciseProgress `json:"exercises" nullable:"false" doc:"Counted over the whole course, whatever the search and the status."`
	Counts    StatusCounts       `json:"counts" doc:"How many of the whole course's learners have each status."`
	Total     int                `json:"total" doc:"How many learners the search and the status match, on all pages."`
	Pending   int                `json:"pending" doc:"How many submissions still wait for a verdict."`
	Failed    int                `json:"failed" doc:"How many could not be graded, and need grading again."`
	Learners  []LearnerProgress  `json:"learners" nullable:"false" doc:"In the natural order of their ids."`
}

// ExerciseProgress is one column of ClassProgress.
type ExerciseProgress struct {
	ID     string  `json:"id"`
	Points float64 `json:"points" doc:"What it is worth."`
	Solved int     `json:"solved" doc:"How many learners have all of its points."`
	Tried  int     `json:"tried" doc:"How many have submitted an answer, including those who have solved it or are stuck."`
	Stuck  int     `json:"stuck"`
}

// StatusCounts count learners.
type StatusCounts struct {
	All        int `json:"all"`
	NotStarted int `json:"not_started"`
	Working    int `json:"working"`
	Stuck      int `json:"stuck"`
	Done       int `json:"done"`
}

// LearnerProgress is one row of ClassProgress.
type LearnerProgress struct {
	Learner
	Sandbox       string         `json:"sandbox,omitempty" format:"uuid" doc:"The id of their sandbox that best fits the assignment's engine and dataset, if they have any in the course."`
	Status        Status         `json:"status" enum:"not_started,working,stuck,done" doc:"A learner is stuck if any cell is, and done or not started if all are."`
	Total         float64        `json:"total" doc:"Their points, as in the grades."`
	Due           time.Time      `json:"due,omitzero" required:"false" doc:"Their extension, if they have one."`
	LastSubmitted time.Time      `json:"last_submitted_at,omitzero" required:"false"`
	Cells         []ProgressCell `json:"cells" nullable:"false" doc:"One for each exercise."`
}

// A ProgressCell is how one learner is doing at one exercise.
type ProgressCell struct {
	Status   Status  `json:"status" enum:"not_started,working,stuck,done" doc:"It is stuck if it is unsolved after 3 graded attempts, or after the last one allowed."`
	Points   float64 `json:"points" doc:"The best score times the exercise's points."`
	Attempts int     `json:"attempts" doc:"The attempts used."`
}

// A ProgressFilter selects a page of learners. An empty Status matches all.
type ProgressFilter struct {
	Search        names.Search
	Status        Status
	Offset, Limit int
}

// ClassProgress shows who has not started an assignment, and who is stuck.
func (s *Service) ClassProgress(ctx context.Context, key Key, filter ProgressFilter) (ClassProgress, error) {
	book, err := s.gradebook(ctx, key)
	if err != nil {
		return ClassProgress{}, err
	}
	class := ClassProgress{Pending: book.Pending, Failed: book.Failed}
	for i, id := range book.Exercises {
		class.Exercises = append(class.Exercises, ExerciseProgress{ID: id, Points: book.Worth[i]})
	}
	matches := []LearnerProgress{}
	for _, grades := range book.Learners {
		row := book.progressOf(grades)
		class.Counts.add(row.Status)
		for i, cell := range row.Cells {
			class.Exercises[i].add(cell.Status)
		}
		if (filter.Status == "" || filter.Status == row.Status) && filter.Search.Matches(row.ID, row.Name) {
			matches = append(matches, row)
		}
	}
	class.Total, class.Learners = len(matches), names.Page(matches, filter.Offset, filter.Limit)
	return class, s.addSandboxesAndExtensions(ctx, &book, class.Learners)
}

func (b *gradebook) progressOf(grades LearnerGrades) LearnerProgress {
	row := LearnerProgress{Learner: grades.Learner, Total: grades.Total, Cells: make([]ProgressCell, len(b.Exercises))}
	var cells StatusCounts
	var last int64
	for i, exercise := range b.Exercises {
		work := b.work(grades.ID, exercise)
		row.Cells[i] = ProgressCell{b.assignment.statusOf(work), grades.Points[i], grades.Attempts[i]}
		cells.add(row.Cells[i].Status)
		last = max(last, work.LastAt)
	}
	if last != 0 {
		row.LastSubmitted = time.UnixMilli(last).UTC()
	}
	row.Status = cells.overall()
	return row
}

// statusOf does not hold an answer against a learner while it waits for its verdict.
func (a Assignment) statusOf(work registry.Progress) Status {
	switch {
	case work.LastAt == 0:
		return NotStarted
	case work.Best != nil && *work.Best >= 1:
		return Done
	case work.Graded >= stuckAfter || a.attemptsLeft(work.Graded) == 0:
		return Stuck
	}
	return Working
}

func (c *StatusCounts) add(status Status) {
	c.All++
	switch status {
	case NotStarted:
		c.NotStarted++
	case Working:
		c.Working++
	case Stuck:
		c.Stuck++
	case Done:
		c.Done++
	}
}

// overall is the status of a learner whose cells were counted.
func (c *StatusCounts) overall() Status {
	switch {
	case c.Stuck > 0:
		return Stuck
	case c.Done == c.All:
		return Done
	case c.NotStarted == c.All:
		return NotStarted
	}
	return Working
}

func (e *ExerciseProgress) add(status Status) {
	switch status {
	case NotStarted:
		return
	case Working:
	case Stuck:
		e.Stuck++
	case Done:
		e.Solved++
	}
	e.Tried++
}

func (s *Service) addSandboxesAndExtensions(ctx context.Context, book *gradebook, rows []LearnerProgress) error {
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	sandboxes, err := s.Registry.SummariesOf(ctx, ids)
	if err != nil {
		return err
	}
	best := map[string]registry.Summary{}
	for _, sb := range sandboxes {
		if other, seen := best[sb.Learner]; sb.Course == book.key.Course && (!seen || book.assignment.fit(sb) > book.assignment.fit(other)) {
			best[sb.Learner] = sb
		}
	}
	extensions, err := s.Registry.Extensions(ctx, registry.Work{Course: book.key.Course, Assignment: book.key.Name})
	due := map[string]time.Time{}
	for _, e := range extensions {
		due[e.Learner] = time.UnixMilli(e.Due).UTC()
	}
	for i, id := range ids {
		rows[i].Sandbox, rows[i].Due = best[id].ID, due[id]
	}
	return err
}

// fit ranks a sandbox as the place where a learner would work on the assignment. The engine counts for more than the dataset.
func (a Assignment) fit(sb registry.Summary) (rank int) {
	if sb.Engine == a.Engine {
		rank += 2
	}
	if sb.Dataset == a.Dataset {
		rank++
	}
	return rank
}
