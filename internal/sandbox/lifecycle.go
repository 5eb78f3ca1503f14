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
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/validator"
)

const maxLearner = 200

// A Request asks for a sandbox. Dataset, Profile and TTL are optional.
type Request struct {
	Learner, Engine, Dataset, Profile string
	TTL                               time.Duration
}

// resolve checks a request's engine, dataset and profile, and fills in the default profile.
func (m *Manager) resolve(ctx context.Context, r *Request) (*fleet, Dataset, error) {
	f, err := m.fleet(r.Engine)
	if err != nil {
		return nil, Dataset{}, err
	}
	r.Profile = cmp.Or(r.Profile, validator.Default)
	if profiles := m.Config().Profiles; profiles[r.Profile] == nil {
		return nil, Dataset{}, errorf(ErrInvalid, "there is no profile %.40q; there are %s", r.Profile, strings.Join(slices.Sorted(maps.Keys(profiles)), ", "))
	}
	from, err := m.source(ctx, r.Engine, r.Dataset)
	// The built-in dataset is missing until a server has answered, which is the cause to name.
	if errors.Is(err, ErrNotFound) && r.Dataset == dataset.BuiltinName && len(m.open(f)) == 0 {
		err = errNoServer(f)
	}
	return f, from, err
}

// Create makes a sandbox, or returns the one that the learner already has on that
// engine and dataset, with created false.
func (m *Manager) Create(ctx context.Context, r Request) (sb Sandbox, created bool, err error) {
	if strings.TrimSpace(r.Learner) == "" || len(r.Learner) > maxLearner || !utf8.ValidString(r.Learner) || strings.ContainsFunc(r.Learner, unicode.IsControl) {
		return sb, false, errorf(ErrInvalid, "learner must be text of 1 to %d bytes, without control characters", maxLearner)
	}
	asked := r.Profile
	f, from, err := m.resolve(ctx, &r)
	if err != nil {
		return sb, false, err
	}
	if from.Hidden {
		return sb, false, errHidden(from)
	}
	if sb, err = m.existing(ctx, r, asked); !errors.Is(err, registry.ErrNotFound) {
		return sb, false, err
	}

	holder, done := m.beginStep(f)
	defer done()
	d, err := m.obtain(ctx, f, holder, r, from)
	if err != nil {
		return sb, false, err
	}
	ctx, cancel := m.uninterrupted()
	defer cancel()
	now := time.Now()
	record := registry.Sandbox{
		ID: uuid.Must(uuid.NewV7()).String(), Learner: r.Learner, Dataset: r.Dataset, Profile: r.Profile, Database: d,
		CreatedAt: now.UnixMilli(), LastUsed: now.UnixMilli(), FixedLife: r.TTL > 0,
		ExpiresAt: now.Add(cmp.Or(r.TTL, m.Config().Profile(r.Profile).Limits.SandboxLife)).UnixMilli(),
	}
	switch err := m.Registry.AddSandbox(ctx, record); {
	case errors.Is(err, registry.ErrExists):
		if sb, err = m.existing(ctx, r, asked); errors.Is(err, registry.ErrNotFound) {
			err = errorf(ErrConflict, "other requests made and deleted this sandbox meanwhile; try again")
		}
		return sb, false, err
	case err != nil:
		return sb, false, m.dropIfLost(ctx, f, d, err)
	}
	m.audit("sandbox.created", record)
	return m.sandbox(record), true, nil
}

func errHidden(d Dataset) error {
	return errorf(ErrInvalid, "dataset %q is hidden: it is for grading, and learners cannot have a copy", d.Name)
}

func (m *Manager) existing(ctx context.Context, r Request, profile string) (Sandbox, error) {
	record, err := m.Registry.SandboxOf(ctx, r.Learner, r.Engine, r.Dataset)
	if err != nil {
		return Sandbox{}, err
	}
	if expired(record) {
		return Sandbox{}, cmp.Or(m.remove(ctx, record, "sandbox.expired", record.ExpiresAt), registry.ErrNotFound)
	}
	if profile != "" && profile != record.Profile {
		return Sandbox{}, errorf(ErrConflict, "the learner already has this sandbox with the profile %q; delete it to change the profile", record.Profile)
	}
	return m.sandbox(record), nil
}

// Scratch makes a sandbox that nothing but the returned value can reach, until
// release. r.Learner is only for the audit log, and hidden datasets are allowed.
// An embedded engine's forgets its changes after each run, unless lasting is set.
func (m *Manager) Scratch(ctx context.Context, r Request, lasting bool) (sb Sandbox, release func(), err error) {
	f, from, err := m.resolve(ctx, &r)
	if err != nil {
		return sb, nil, err
	}
	record := registry.Sandbox{ID: uuid.NewString(), Learner: r.Learner, Dataset: r.Dataset, Profile: r.Profile}
	if f.embedded && !lasting {
		record.Database = registry.Database{Name: newName(), Engine: f.engine, Upstream: embeddedUpstream}
		sb = m.sandbox(record)
		sb.Database.Scratch = true
		template, err := m.template(ctx, f, embeddedUpstream, from)
		if template != nil {
			sb.Database.Template = template.Name
		}
		return sb, func() { m.connections.Evict(sb.ID, "The sandbox was deleted.") }, err
	}
	holder, done := m.beginStep(f)
	if record.Database, err = m.obtain(ctx, f, holder, r, from); err != nil {
		done()
		return sb, nil, err
	}
	return m.sandbox(record), func() {
		m.connections.Evict(record.ID, "The sandbox was deleted.")
		done()
	}, nil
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

// Delete removes a sandbox and ends its connections. Its database is dropped in the background.
func (m *Manager) Delete(ctx context.Context, id string) error {
	record, err := m.find(ctx, id)
	if err != nil {
		return err
	}
	ctx, cancel := m.uninterrupted()
	defer cancel()
	return orNoSandbox(m.remove(ctx, record, "sandbox.deleted", math.MaxInt64))
}

func (m *Manager) remove(ctx context.Context, record registry.Sandbox, event string, latest int64) error {
	if err := m.Registry.DeleteSandbox(ctx, record.ID, latest); err != nil {
		return err
	}
	m.evict(ctx, record.ID, "The sandbox was deleted.")
	m.audit(event, record)
	if f, ok := m.fleets[record.Database.Engine]; ok {
		f.wakeJanitor()
	}
	return nil
}

func (m *Manager) expire(ctx context.Context) {
	now := time.Now().UnixMilli()
	records, err := m.Registry.Expired(ctx, now)
	for _, record := range records {
		// Another gate may have got there first.
		if failed := m.remove(ctx, record, "sandbox.expired", now); !errors.Is(failed, registry.ErrNotFound) {
			err = errors.Join(err, failed)
		}
	}
	m.warn(ctx, "cannot expire sandboxes", err)
}

func (m *Manager) audit(event string, s registry.Sandbox) {
	m.Audit.Record(audit.Entry{Event: event, Engine: s.Database.Engine, Sandbox: s.ID, Learner: s.Learner, Dataset: s.Dataset})
}
