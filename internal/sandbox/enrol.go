package sandbox

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/registry"
)

const (
	concurrentEnrolments = 8
	// One moment in which a server is busy should not stop a whole class.
	enrolTries, enrolPause = 3, time.Second
)

// An Enrolled is one learner's sandbox, which they had already unless it was Created.
type Enrolled struct {
	Sandbox
	Created bool
}

// Enrol is Create for each learner of a roster, in whose order it returns their sandboxes. A learner
// who has a sandbox keeps it, even in place of a copy, so it can be repeated after an error.
// progress is first called, with 0, once the request and every row have been found valid.
func (m *Manager) Enrol(ctx context.Context, r Request, learners []dataset.Learner, progress func(done int)) ([]Enrolled, error) {
	for _, l := range learners {
		if err := checkLearner(l.ID, l.Name); err != nil {
			return nil, &dataset.Error{Line: l.Line, Err: err}
		}
	}
	prepared := r
	if _, _, err := m.prepare(ctx, &prepared); err != nil {
		return nil, err
	}
	// Copies that name no course would be the staff's.
	r.Course, r.Engine, r.Dataset = prepared.Course, prepared.Engine, prepared.Dataset
	progress(0)

	var mu sync.Mutex
	class, done := make([]Enrolled, len(learners)), 0
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentEnrolments)
	for i, l := range learners {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() (err error) {
			own := r
			own.Learner, own.Name = l.ID, l.Name
			if class[i], err = m.enrolPatiently(groupCtx, own); err != nil {
				return fmt.Errorf("line %d: %w", l.Line, err)
			}
			mu.Lock()
			defer mu.Unlock()
			done++
			progress(done)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return class, ctx.Err()
}

func (m *Manager) enrolPatiently(ctx context.Context, r Request) (Enrolled, error) {
	for try := 1; ; try++ {
		enrolled, err := m.enrol(ctx, r)
		passing := errors.Is(err, ErrBusy) || errors.Is(err, ErrUnavailable) || errors.Is(err, registry.ErrUnavailable)
		if !passing || try == enrolTries {
			return enrolled, err
		}
		select {
		case <-time.After(enrolPause):
		case <-ctx.Done():
			return enrolled, err
		}
	}
}

func (m *Manager) enrol(ctx context.Context, r Request) (Enrolled, error) {
	sb, created, err := m.Create(ctx, r)
	if errors.Is(err, ErrConflict) && r.From != (Source{}) {
		if had, missing := m.alive(m.Registry.SandboxOf(ctx, r.Course, r.Learner, r.Engine, r.Dataset)); missing == nil && !had.StaffCopy {
			return Enrolled{Sandbox: m.sandbox(had)}, nil
		}
	}
	return Enrolled{sb, created}, err
}
