package sandbox

import (
	"context"
	"crypto/hmac"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/validator"
)

func (m *Manager) sandbox(s registry.Sandbox) Sandbox {
	name, onExpiry := s.Database.Name, Delete
	if s.FreezeOnExpiry {
		onExpiry = Freeze
	}
	datasetSize, _ := m.sizes.of(s.Database.Version)
	return Sandbox{
		ID: s.ID, Learner: s.Learner, Engine: s.Database.Engine, Dataset: s.Dataset, Profile: s.Profile,
		Course: s.Course, StaffCopy: s.StaffCopy, Name: s.Name, Frozen: frozen(s), OnExpiry: onExpiry,
		Password: m.Key.password(name, s.Generation), Token: m.Key.token(name, s.Generation),
		CreatedAt: time.UnixMilli(s.CreatedAt).UTC(), LastUsed: time.UnixMilli(s.LastUsed).UTC(), ExpiresAt: m.expiry(s).UTC(),
		Used: s.Used, Storage: s.Storage, DatasetSize: datasetSize, HasSides: s.HasSides, Database: m.database(s.Database),
	}
}

func errNoSandbox() error { return Errorf(ErrNotFound, "there is no such sandbox") }

func orNoSandbox(err error) error {
	if errors.Is(err, registry.ErrNotFound) {
		return errNoSandbox()
	}
	return err
}

// alive hides a sandbox that has expired but has not been swept yet.
func (m *Manager) alive(s registry.Sandbox, err error) (registry.Sandbox, error) {
	if err == nil && m.expired(s) {
		err = registry.ErrNotFound
	}
	return s, orNoSandbox(err)
}

func (m *Manager) find(ctx context.Context, id string) (registry.Sandbox, error) {
	parsed, err := uuid.Parse(id)
	if err != nil {
		return registry.Sandbox{}, Errorf(ErrInvalid, "a sandbox's id is a UUID, which %.40q is not", id)
	}
	return m.alive(m.Registry.Sandbox(ctx, parsed.String()))
}

func (m *Manager) findByName(ctx context.Context, name string) (registry.Sandbox, error) {
	if !isName(name) {
		return registry.Sandbox{}, errNoSandbox()
	}
	return m.alive(m.Registry.SandboxOn(ctx, name))
}

// Get returns a sandbox by its id, to show it.
func (m *Manager) Get(ctx context.Context, id string) (Sandbox, error) {
	record, err := m.find(ctx, id)
	if err != nil {
		return Sandbox{}, err
	}
	return m.sandbox(record), nil
}

// List returns a page of sandboxes, oldest first.
func (m *Manager) List(ctx context.Context, filter registry.Filter) ([]Sandbox, error) {
	if err := checkFilter(filter); err != nil {
		return nil, err
	}
	records, err := m.Registry.Sandboxes(ctx, filter)
	return m.sandboxes(records), err
}

// checkFilter refuses what PostgreSQL would fail on, where a file finds nothing.
func checkFilter(filter registry.Filter) error {
	for _, text := range []string{filter.Course, filter.Learner, filter.Engine, filter.Dataset, filter.After} {
		if !utf8.ValidString(text) {
			return Errorf(ErrInvalid, "%.40q is not UTF-8 text", text)
		}
	}
	return nil
}

func (m *Manager) sandboxes(records []registry.Sandbox) []Sandbox {
	sandboxes := make([]Sandbox, len(records))
	for i, record := range records {
		sandboxes[i] = m.sandbox(record)
	}
	return sandboxes
}

// Find returns a sandbox by its user name, to run statements in it: it waits for a
// hold to end, and first brings the account's rights in line with a changed profile or a freeze.
func (m *Manager) Find(ctx context.Context, engine, user string) (Sandbox, error) {
	record, err := m.settled(ctx, loginPatience, func() (registry.Sandbox, error) { return m.findByName(ctx, user) })
	if err != nil {
		return Sandbox{}, err
	}
	if record.Database.Engine != engine {
		return Sandbox{}, errNoSandbox()
	}
	f, err := m.fleet(engine)
	if err != nil {
		return Sandbox{}, err
	}
	if !f.serves(record.Database.Upstream) {
		m.Log.Warn("a sandbox is on an upstream that is not configured, or is unsupported", "sandbox", record.ID, "upstream", record.Database.Upstream)
		return Sandbox{}, Errorf(ErrUnavailable, "the sandbox's %s server is not available on this gate", engine)
	}
	m.learnDatasetSize(ctx, record.Database, record.Course, record.Dataset)
	sb := m.sandbox(record)
	if record.Database.Grants != m.policyOf(sb).Digest() {
		err = m.grant(ctx, f, sb)
	}
	return sb, err
}

// Repair applies a sandbox's upstream password and grants again.
func (m *Manager) Repair(ctx context.Context, sb Sandbox) error {
	// A sandbox that was deleted or is being reset must not get its account back.
	d, err := m.Registry.Database(ctx, sb.Database.Name)
	if err != nil {
		return orNoSandbox(err)
	}
	if d.Role == registry.RoleTrash || (d.Role == registry.RoleSandbox && d.Holder != "") {
		return errNoSandbox()
	}
	if d.Role == registry.RoleSandbox { // It may have been frozen since the caller's login.
		if sb, err = m.Get(ctx, sb.ID); err != nil {
			return err
		}
	}
	return m.grant(ctx, m.fleets[sb.Engine], sb)
}

// grant is shared by the connections that a sandbox opens at once, whose changes to one account would collide.
func (m *Manager) grant(ctx context.Context, f *fleet, sb Sandbox) error {
	policy := m.policyOf(sb)
	for {
		select {
		case result := <-f.grants.DoChan(sb.Database.Name, func() (any, error) { return policy.Digest(), m.applyGrant(f, sb, policy) }):
			if result.Err != nil || result.Val == policy.Digest() { // Otherwise it was of other rights, from before a change.
				return result.Err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (m *Manager) applyGrant(f *fleet, sb Sandbox, policy *validator.Policy) error {
	ctx, cancel := m.uninterrupted()
	defer cancel()
	if err := f.Grant(ctx, sb.Database, policy); err != nil {
		return m.upstreamError(f, err)
	}
	if err := m.grantSides(ctx, sb, policy); err != nil {
		return m.upstreamError(f, err)
	}
	err := m.Registry.SetGrants(ctx, sb.Database.Name, policy.Digest())
	if errors.Is(err, registry.ErrNotFound) {
		// It was deleted meanwhile, and the grant may have made its account again.
		m.warn(ctx, "cannot drop a database", f.Drop(ctx, sb.Database), "database", sb.Database.Name)
	}
	return orNoSandbox(err)
}

// ByToken returns the sandbox whose token it is, or ErrNotFound.
func (m *Manager) ByToken(ctx context.Context, token string) (Sandbox, error) {
	record, err := m.findByName(ctx, TokenOwner(token))
	if err != nil {
		return Sandbox{}, err
	}
	if sb := m.sandbox(record); hmac.Equal([]byte(token), []byte(sb.Token)) {
		return sb, nil
	}
	return Sandbox{}, errNoSandbox()
}

// Size measures a sandbox's storage, with that of its side databases.
func (m *Manager) Size(ctx context.Context, sb Sandbox) (int64, error) {
	if sb.Database.Scratch {
		return 0, nil
	}
	size, err := m.fleets[sb.Engine].Size(ctx, sb.Database)
	if err != nil {
		return 0, err
	}
	sides, err := m.sizeOfSides(ctx, sb)
	return size + sides, err
}

// Used records that a sandbox is in use, which puts off its expiry, and its storage.
func (m *Manager) Used(ctx context.Context, sb Sandbox, storage int64) error {
	return m.recordUse(ctx, sb, storage, Learner)
}

// UsedByStaff is Used for a time in which only staff ran statements.
func (m *Manager) UsedByStaff(ctx context.Context, sb Sandbox, storage int64) error {
	return m.recordUse(ctx, sb, storage, Staff)
}

// recordUse does not take what staff do for the learner's use. Outside a course it still keeps
// the sandbox alive, since a platform may run all of its learners' statements with its own token.
func (m *Manager) recordUse(ctx context.Context, sb Sandbox, storage int64, by Actor) error {
	own := by == Learner || sb.StaffCopy
	switch {
	case sb.Database.Scratch:
		return nil
	case !own && sb.Course != "":
		return m.Registry.SetStorage(ctx, sb.ID, storage)
	}
	now := time.Now()
	return m.Registry.Touch(ctx, sb.ID, now.UnixMilli(), now.Add(m.Config().Profile(sb.Profile).Limits.SandboxLife).UnixMilli(), storage, own)
}
