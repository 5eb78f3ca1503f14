package course

import (
	"context"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/names"
	"github.com/sqlgate/sqlgate/internal/registry"
)

// Grades are the points that each learner has for each exercise of an assignment.
type Grades struct {
	Exercises []string        `json:"exercises" nullable:"false" doc:"Their ids."`
	Worth     []float64       `json:"worth" nullable:"false" doc:"The points that each is worth."`
	Learners  []LearnerGrades `json:"learners" nullable:"false"`
	Pending   int             `json:"pending" doc:"How many submissions still wait for a verdict, so that the grades may change."`
	Failed    int             `json:"failed" doc:"How many could not be graded, and need grading again."`
}

// LearnerGrades are one row of Grades.
type LearnerGrades struct {
	Learner
	Points   []float64 `json:"points" nullable:"false" doc:"For each exercise, the best score times its points, or 0 without an answer."`
	Attempts []int     `json:"attempts" nullable:"false" doc:"For each exercise, the attempts used."`
	Total    float64   `json:"total"`
}

// An Outcome is how a learner has done at one exercise.
type Outcome struct {
	Score    float64
	Attempts int
}

// NewGrades returns an assignment's Grades, with no learner yet.
func NewGrades(a Assignment) Grades {
	g := Grades{Learners: []LearnerGrades{}}
	for _, e := range a.Exercises {
		g.Exercises, g.Worth = append(g.Exercises, e.ID), append(g.Worth, e.Worth())
	}
	return g
}

// Add appends a learner's row. The total is that of the rounded cells, as a spreadsheet would add them.
func (g *Grades) Add(learner Learner, outcome func(exercise string) Outcome) {
	row := LearnerGrades{Learner: learner}
	for i, id := range g.Exercises {
		o := outcome(id)
		points := rounded(o.Score * g.Worth[i])
		row.Points, row.Attempts, row.Total = append(row.Points, points), append(row.Attempts, o.Attempts), rounded(row.Total+points)
	}
	g.Learners = append(g.Learners, row)
}

// Sort puts the rows in the order of a course's learners.
func (g *Grades) Sort() { names.Sort(g.Learners, func(l LearnerGrades) string { return l.ID }) }

func rounded(points float64) float64 { return math.Round(points*1e4) / 1e4 }

// WriteCSV writes the columns learner, one for each exercise, and total.
func (g *Grades) WriteCSV(w io.Writer) error {
	rows := [][]string{slices.Concat([]string{"learner"}, g.Exercises, []string{"total"})}
	for _, l := range g.Learners {
		row := []string{l.ID}
		for _, points := range append(slices.Clip(l.Points), l.Total) {
			row = append(row, strconv.FormatFloat(points, 'f', -1, 64))
		}
		rows = append(rows, row)
	}
	return dataset.WriteCSV(w, rows)
}

// A gradebook is an assignment's Grades, with what they were worked out from.
type gradebook struct {
	Grades
	key        Key
	assignment Assignment
	progress   map[registry.Work]registry.Progress
}

// work is the zero Progress where nothing has been submitted.
func (b *gradebook) work(learner, exercise string) registry.Progress {
	return b.progress[registry.Work{Course: b.key.Course, Assignment: b.key.Name, Exercise: exercise, Learner: learner}]
}

// Grades has a row for every learner of the course, whether or not they have submitted anything.
func (s *Service) Grades(ctx context.Context, key Key) (Grades, error) {
	book, err := s.gradebook(ctx, key)
	return book.Grades, err
}

func (s *Service) gradebook(ctx context.Context, key Key) (gradebook, error) {
	a, err := s.Assignment(ctx, key)
	if err != nil {
		return gradebook{}, err
	}
	book := gradebook{Grades: NewGrades(a.Assignment), key: key, assignment: a.Assignment}
	if book.progress, err = s.progress(ctx, registry.Work{Course: key.Course, Assignment: key.Name}); err != nil {
		return gradebook{}, err
	}
	learners, err := s.Learners(ctx, key.Course)
	for _, learner := range learners {
		book.Add(learner, func(exercise string) Outcome {
			p := book.work(learner.ID, exercise)
			book.Pending += p.Pending
			book.Failed += p.Failed
			if p.Best == nil {
				return Outcome{Attempts: p.Attempts}
			}
			return Outcome{*p.Best, p.Attempts}
		})
	}
	return book, err
}
