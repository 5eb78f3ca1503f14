package course

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/sqlgate/sqlgate/internal/names"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// A PublishedAssignment is an Assignment in its course.
type PublishedAssignment struct {
	Course    string    `json:"course"`
	Name      string    `json:"name"`
	UpdatedAt time.Time `json:"updated_at"`
	Assignment
}

func (k Key) validate() error {
	return cmp.Or(sandbox.CheckName("a course's name", k.Course), sandbox.CheckName("an assignment's name", k.Name))
}

func (k Key) orMissing(err error) error {
	return orMissing(err, "course %q has no assignment %.70q", k.Course, k.Name)
}

// Publish checks an assignment and, unless that finds an error, puts it in
// place of any of its name. The submissions and their verdicts stay.
func (s *Service) Publish(ctx context.Context, key Key, a Assignment) ([]Finding, error) {
	found, err := s.Check(ctx, key, a)
	if err != nil || Failed(found) {
		return found, err
	}
	definition, err := json.Marshal(a)
	if err != nil {
		return nil, err
	}
	return found, s.Registry.PutAssignment(ctx, registry.Assignment{Course: key.Course, Name: key.Name, Definition: string(definition), UpdatedAt: time.Now().UnixMilli()})
}

func published(record registry.Assignment) (PublishedAssignment, error) {
	p := PublishedAssignment{Course: record.Course, Name: record.Name, UpdatedAt: time.UnixMilli(record.UpdatedAt).UTC()}
	err := json.Unmarshal([]byte(record.Definition), &p.Assignment)
	return p, err
}

// Assignment returns one that is published, whether or not it has opened.
func (s *Service) Assignment(ctx context.Context, key Key) (PublishedAssignment, error) {
	if key.validate() != nil {
		return PublishedAssignment{}, key.orMissing(registry.ErrNotFound)
	}
	record, err := s.Registry.Assignment(ctx, key.Course, key.Name)
	if err != nil {
		return PublishedAssignment{}, key.orMissing(err)
	}
	return published(record)
}

// Assignments returns a course's, or for the empty course those of all, by course and name.
func (s *Service) Assignments(ctx context.Context, course string) ([]PublishedAssignment, error) {
	records, err := s.Registry.Assignments(ctx, course)
	if err != nil {
		return nil, err
	}
	all := make([]PublishedAssignment, len(records))
	for i, record := range records {
		if all[i], err = published(record); err != nil {
			return nil, err
		}
	}
	names.Sort(all, func(a PublishedAssignment) string { return a.Name })
	names.Sort(all, func(a PublishedAssignment) string { return a.Course })
	return all, nil
}

// Remove withdraws an assignment. Its submissions stay, and count again if it is published again.
func (s *Service) Remove(ctx context.Context, key Key) error {
	if _, err := s.Assignment(ctx, key); err != nil {
		return err
	}
	return key.orMissing(s.Registry.DeleteAssignment(ctx, key.Course, key.Name))
}

// CheckUnneeded gives ErrConflict if an assignment is graded on a dataset.
func (s *Service) CheckUnneeded(ctx context.Context, d sandbox.Dataset) error {
	assignments, err := s.Assignments(ctx, d.Course)
	if err != nil {
		return err
	}
	for _, a := range assignments {
		if a.Engine != d.Engine || !slices.Contains(a.Datasets(), d.Name) {
			continue
		}
		meant, err := s.Manager.Dataset(ctx, a.Course, d.Engine, d.Name)
		if err != nil {
			return err
		}
		if meant.Course == d.Course {
			return sandbox.Errorf(sandbox.ErrConflict, "assignment %q of course %q is graded on dataset %q; remove the assignment first", a.Name, a.Course, d.Name)
		}
	}
	return nil
}
