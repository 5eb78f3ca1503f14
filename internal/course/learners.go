package course

import (
	"cmp"
	"context"
	"time"

	"github.com/sqlgate/sqlgate/internal/names"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// A Course exists once a sandbox, an assignment, a dataset or a token names it.
type Course struct {
	Name        string `json:"name"`
	Learners    int    `json:"learners"`
	Assignments int    `json:"assignments"`
}

// A Learner is someone who has, or has had, a sandbox in a course.
type Learner struct {
	ID   string `json:"learner"`
	Name string `json:"name"`
}

// An Extension is one learner's own due time for an assignment.
type Extension struct {
	Learner string    `json:"learner"`
	Due     time.Time `json:"due"`
}

// Courses returns all courses, by name.
func (s *Service) Courses(ctx context.Context) ([]Course, error) {
	records, err := s.Registry.Courses(ctx)
	courses := make([]Course, len(records))
	for i, record := range records {
		courses[i] = Course(record)
	}
	return courses, err
}

// Learners returns a course's, by id.
func (s *Service) Learners(ctx context.Context, course string) ([]Learner, error) {
	records, err := s.Registry.Learners(ctx, course)
	learners := make([]Learner, len(records))
	for i, record := range records {
		learners[i] = Learner(record)
	}
	names.Sort(learners, func(l Learner) string { return l.ID })
	return learners, err
}

func orNoLearner(err error, course, learner string) error {
	return orMissing(err, "course %q has no learner %q", course, learner)
}

// EraseLearner deletes a learner's submissions, extensions and history in a course. It leaves their sandboxes.
func (s *Service) EraseLearner(ctx context.Context, course, learner string) error {
	if err := sandbox.CheckText("learner", learner, false); err != nil {
		return err
	}
	return orNoLearner(s.Registry.EraseRecords(ctx, course, learner), course, learner)
}

// EraseCourse is EraseLearner for all of a course's learners.
func (s *Service) EraseCourse(ctx context.Context, course string) error {
	return orMissing(s.Registry.EraseRecords(ctx, course, ""), "course %q has no learners", course)
}

// Extend gives a learner a later due time, in place of any extension that they had.
func (s *Service) Extend(ctx context.Context, key Key, e Extension) error {
	a, err := s.Assignment(ctx, key)
	switch err := cmp.Or(err, sandbox.CheckText("learner", e.Learner, false), checkTime(e.Due)); {
	case err != nil:
		return err
	case a.Due.IsZero():
		return sandbox.Errorf(sandbox.ErrInvalid, "assignment %q has no due time to extend", key.Name)
	case !e.Due.After(a.Due):
		return sandbox.Errorf(sandbox.ErrInvalid, "an extension must end after the assignment's own due time, %s", a.Due.Format(time.RFC3339))
	}
	err = s.Registry.PutExtension(ctx, key.Course, registry.Extension{Assignment: key.Name, Learner: e.Learner, Due: e.Due.UnixMilli()})
	return orNoLearner(err, key.Course, e.Learner)
}

// RemoveExtension puts a learner back on an assignment's own due time. What they submitted meanwhile stays.
func (s *Service) RemoveExtension(ctx context.Context, key Key, learner string) error {
	if err := cmp.Or(key.validate(), sandbox.CheckText("learner", learner, false)); err != nil {
		return err
	}
	return orMissing(s.Registry.DeleteExtension(ctx, key.Course, key.Name, learner), "learner %q has no extension for assignment %q", learner, key.Name)
}

// Extensions returns an assignment's, by learner.
func (s *Service) Extensions(ctx context.Context, key Key) ([]Extension, error) {
	if _, err := s.Assignment(ctx, key); err != nil {
		return nil, err
	}
	records, err := s.Registry.Extensions(ctx, registry.Work{Course: key.Course, Assignment: key.Name})
	extensions := make([]Extension, len(records))
	for i, record := range records {
		extensions[i] = Extension{record.Learner, time.UnixMilli(record.Due).UTC()}
	}
	return extensions, err
}
