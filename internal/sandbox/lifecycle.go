package sandbox

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/validator"
)

// A Request asks for a sandbox. All but Learner and Engine are optional, and with From so is Engine.
type Request struct {
	Learner, Engine, Dataset, Profile, Name string
	// Course is part of the sandbox's identity. A copy has that of its source by default, and is then a staff copy.
	Course string
	// OwnDataset keeps Dataset from meaning a shared one, if the Course has none of that name.
	OwnDataset bool
	// staffCopy is set by followSource.
	staffCopy bool
	TTL       time.Duration
	OnExpiry  OnExpiry
	From      Source
}

// CheckProfile gives ErrInvalid unless there is a profile of the name.
func (m *Manager) CheckProfile(name string) error {
	if profiles := m.Config().Profiles; profiles[name] == nil {
		return Errorf(ErrInvalid, "there is no profile %.40q; there are %s", name, strings.Join(slices.Sorted(maps.Keys(profiles)), ", "))
	}
	return nil
}

// resolve checks a request's engine, dataset and profile, and fills in the default profile.
func (m *Manager) resolve(ctx context.Context, r *Request) (*fleet, Dataset, error) {
	f, err := m.fleet(r.Engine)
	if err != nil {
		return nil, Dataset{}, err
	}
	r.Profile = cmp.Or(r.Profile, validator.Default)
	if err := m.CheckProfile(r.Profile); err != nil {
		return nil, Dataset{}, err
	}
	from, err := m.source(ctx, r.Course, r.Engine, r.Dataset)
	if err == nil && r.OwnDataset && from.Course != r.Course {
		return nil, Dataset{}, errNoDataset(r.Engine, r.Dataset)
	}
	// The built-in dataset is missing until a server has answered, which is the cause to name.
	if errors.Is(err, ErrNotFound) && r.Dataset == dataset.BuiltinName && len(m.open(f)) == 0 {
		err = errNoServer(f)
	}
	return f, from, err
}

// prepare is resolve for a sandbox that a learner will get, which may be a copy.
func (m *Manager) prepare(ctx context.Context, r *Request) (*fleet, Dataset, error) {
	if err := CheckCourse(r.Course); err != nil {
		return nil, Dataset{}, err
	}
	if r.From != (Source{}) {
		if err := m.followSource(ctx, r); err != nil {
			return nil, Dataset{}, err
		}
	}
	f, from, err := m.resolve(ctx, r)
	if err == nil && from.Hidden {
		err = errHidden(from)
	}
	return f, from, err
}

func checkLearner(id, name string) error {
	return cmp.Or(CheckText("learner", id, false), CheckText("name", name, true))
}

// Create makes a sandbox, or returns the one that the learner already has in that
// course on that engine and dataset, with created false. A request for a copy then gives ErrConflict.
func (m *Manager) Create(ctx context.Context, r Request) (sb Sandbox, created bool, err error) {
	if err := checkLearner(r.Learner, r.Name); err != nil {
		return sb, false, err
	}
	asked, copies := r.Profile, r.From != Source{}
	f, from, err := m.prepare(ctx, &r)
	if err != nil {
		return sb, false, err
	}
	if sb, err = m.existing(ctx, r, asked); !errors.Is(err, registry.ErrNotFound) {
		return sb, false, err
	}

	var d registry.Database
	var done func()
	if copies {
		d, done, err = m.copySource(ctx, f, r)
	} else {
		var holder string
		holder, done = m.beginStep(f)
		d, err = m.obtain(ctx, f, holder, r, from)
	}
	defer done()
	if err != nil {
		return sb, false, err
	}
	ctx, cancel := m.uninterrupted()
	defer cancel()
	now := time.Now()
	record := registry.Sandbox{
		ID: uuid.Must(uuid.NewV7()).String(), Learner: r.Learner, Dataset: r.Dataset, Profile: r.Profile, Database: d,
		CreatedAt: now.UnixMilli(), LastUsed: now.UnixMilli(), FixedLife: r.TTL > 0, AskedLife: r.TTL.Milliseconds(),
		Course: r.Course, StaffCopy: r.staffCopy, Name: r.Name, FreezeOnExpiry: r.OnExpiry == Freeze,
		ExpiresAt: now.Add(cmp.Or(r.TTL, m.Config().Profile(r.Profile).Limits.SandboxLife)).UnixMilli(),
	}
	record.Storage = m.freshSize(ctx, record, copies)
	switch err := m.Registry.AddSandbox(ctx, record); {
	case errors.Is(err, registry.ErrExists):
		if sb, err = m.existing(ctx, r, asked); errors.Is(err, registry.ErrNotFound) {
			err = Errorf(ErrConflict, "other requests made and deleted this sandbox meanwhile; try again")
		}
		return sb, false, err
	case err != nil:
		return sb, false, m.dropIfLost(ctx, f, d, err)
	}
	m.audit("sandbox.created", record)
	return m.sandbox(record), true, nil
}

func errHidden(d Dataset) error {
	return Errorf(ErrInvalid, "dataset %q is hidden: it is for grading, and learners cannot have a copy", d.Name)
}

// existing returns the sandbox that a request names, with whatever the request newly asks of its life and name.
func (m *Manager) existing(ctx context.Context, r Request, profile string) (Sandbox, error) {
	record, err := m.Registry.SandboxOf(ctx, r.Course, r.Learner, r.Engine, r.Dataset)
	switch {
	case err != nil:
		return Sandbox{}, err
	case m.expired(record):
		return Sandbox{}, cmp.Or(m.removeExpired(ctx, record), registry.ErrNotFound)
	case r.From != Source{}:
		return Sandbox{}, Errorf(ErrConflict, "the learner already has a sandbox on this engine and dataset; delete it first, or give the copy another learner")
	case record.StaffCopy:
		return Sandbox{}, Errorf(ErrConflict, "a staff copy has the learner %q in this course; delete sandbox %s first", r.Learner, record.ID)
	case profile != "" && profile != record.Profile:
		return Sandbox{}, Errorf(ErrConflict, "the learner already has this sandbox with the profile %q; change that with PATCH /v1/sandboxes/%s or `sqlgate sandbox change`", record.Profile, record.ID)
	}
	var c Change
	// A platform that repeats its request must not move the expiry each time, nor undo an extension.
	if r.TTL.Milliseconds() != record.AskedLife {
		c.TTL = r.TTL
	}
	if r.Name != "" && r.Name != record.Name {
		c.Name = &r.Name
	}
	sb := m.sandbox(record)
	if r.OnExpiry != sb.OnExpiry {
		c.OnExpiry = r.OnExpiry
	}
	if c == (Change{}) {
		return sb, nil
	}
	return m.update(record.ID, func(s *registry.Sandbox) {
		m.apply(c, s)
		s.AskedLife = cmp.Or(c.TTL.Milliseconds(), s.AskedLife)
	})
}

// Rotate gives a sandbox a new password and token, and ends its connections.
func (m *Manager) Rotate(ctx context.Context, id string) (Sandbox, error) {
	record, err := m.find(ctx, id)
	if err != nil {
		return Sandbox{}, err
	}
	// Once it is recorded, the connections must end, whether or not the client waits.
	ctx, cancel := m.uninterrupted()
	defer cancel()
	if err := m.Registry.Rotate(ctx, record.ID); err != nil {
		return Sandbox{}, orNoSandbox(err)
	}
	m.evict(ctx, record.ID, "The sandbox's password was changed.")
	m.audit("sandbox.rotated", record)
	return m.Get(ctx, id)
}

// Delete removes a sandbox and ends its connections. Its database and snapshots are dropped in the background.
func (m *Manager) Delete(ctx context.Context, id string) error { return m.DeleteAs(ctx, id, Staff) }

// DeleteAs is Delete for any actor.
func (m *Manager) DeleteAs(ctx context.Context, id string, by Actor) error {
	record, err := m.find(ctx, id)
	if err != nil {
		return err
	}
	if err := by.mayChange(record); err != nil {
		return err
	}
	ctx, cancel := m.uninterrupted()
	defer cancel()
	return orNoSandbox(m.remove(ctx, record, "sandbox.deleted", math.MaxInt64))
}

func (m *Manager) remove(ctx context.Context, record registry.Sandbox, event string, latest int64) error {
	if err := m.Registry.DeleteSandbox(ctx, record, latest); err != nil {
		return err
	}
	m.evict(ctx, record.ID, "The sandbox was deleted.")
	m.audit(event, record)
	m.wakeJanitorOf(record)
	return nil
}

func (m *Manager) wakeJanitorOf(record registry.Sandbox) {
	if f, ok := m.fleets[record.Database.Engine]; ok {
		f.wakeJanitor()
	}
}

func (m *Manager) audit(event string, s registry.Sandbox) {
	m.Audit.Record(audit.Entry{Event: event, Course: s.Course, Engine: s.Database.Engine, Sandbox: s.ID, Learner: s.Learner, Dataset: s.Dataset})
}
