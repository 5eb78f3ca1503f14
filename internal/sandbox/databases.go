package sandbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/validator"
)

func (m *Manager) database(d registry.Database) Database {
	return Database{Name: d.Name, Engine: d.Engine, Upstream: d.Upstream, Number: d.Number, Password: m.Key.AccountPassword(d.Name)}
}

func (m *Manager) policy(engine, profile string) *validator.Policy {
	return m.Config().Profile(profile).Policies[engine]
}

// digest changes whenever the rights that a policy calls for may have.
func digest(p *validator.Policy) string {
	sum := sha256.Sum256(fmt.Append(nil, p.Enforced(), p.Commands()))
	return fmt.Sprintf("%x", sum[:8])
}

// create writes down a database and then makes it, passing over numbers that are someone else's.
func (m *Manager) create(ctx context.Context, f *fleet, d registry.Database, template *Database, policy *validator.Policy) (registry.Database, error) {
	for {
		d.Name, d.Engine = newName(), f.engine
		err := m.Registry.AddDatabase(ctx, &d, f.state(d.Upstream).capacity)
		if errors.Is(err, registry.ErrFull) {
			return d, errorf(ErrBusy, "the %s server is full (max_sandboxes); delete some sandboxes or add an upstream", f.engine)
		}
		if err != nil {
			return d, err
		}
		if err = f.Create(ctx, m.database(d), template, policy); !errors.Is(err, ErrConflict) {
			return d, m.upstreamError(f, err)
		}
		m.Log.Warn("a database number is passed over", "engine", f.engine, "upstream", d.Upstream, "error", err)
		if err := m.Registry.Release(ctx, registry.Database{Name: d.Name, Holder: d.Holder, Role: registry.RoleForeign}); err != nil {
			return d, err
		}
	}
}

// uninterrupted returns the context for work on an upstream. A client that gives
// up does not stop it: the server could then finish making what was already dropped.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), stepTime)
}

// clone records and makes a copy of a dataset. d gives its upstream, role and holder.
func (m *Manager) clone(ctx context.Context, f *fleet, d registry.Database, from Dataset, policy *validator.Policy) (registry.Database, error) {
	template, err := m.template(ctx, f, d.Upstream, from)
	if err != nil {
		return d, err
	}
	done, err := f.turn(ctx)
	if err != nil {
		return d, err
	}
	defer done()
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	d.Version, d.Grants = from.version, digest(policy)
	return m.create(ctx, f, d, template, policy)
}

// obtain returns a held copy of a dataset, from the warm pool if it has one.
func (m *Manager) obtain(ctx context.Context, f *fleet, holder string, from Dataset, policy *validator.Policy) (registry.Database, error) {
	upstream, err := m.place(ctx, f)
	if err != nil {
		return registry.Database{}, err
	}
	d, err := m.Registry.TakeSpare(ctx, f.engine, upstream, from.version, holder)
	if errors.Is(err, registry.ErrNotFound) {
		return m.clone(ctx, f, registry.Database{Upstream: upstream, Role: registry.RoleWork, Holder: holder}, from, policy)
	}
	if err == nil && d.Grants != digest(policy) {
		d.Grants = digest(policy)
		err = m.upstreamError(f, f.Grant(ctx, m.database(d), policy))
	}
	return d, err
}

// upstreamError logs a failure, whose text may name the server, and returns one fit for a client.
func (m *Manager) upstreamError(f *fleet, err error) error {
	if err == nil {
		return nil
	}
	m.Log.Warn("an upstream failed", "engine", f.engine, "error", err)
	return errorf(ErrUnavailable, "the %s server could not do that right now; the gate's log has the cause", f.engine)
}

// dropIfLost deals with a step whose hold was taken while this gate was cut off
// from the registry: another gate has dropped and forgotten d, perhaps before it was whole.
func (m *Manager) dropIfLost(ctx context.Context, f *fleet, d registry.Database, err error) error {
	if !errors.Is(err, registry.ErrNotFound) {
		return err
	}
	m.warn(ctx, "cannot drop a database", f.Drop(ctx, m.database(d)), "database", d.Name)
	return errorf(ErrConflict, "the registry changed while the database was being made; try again")
}
