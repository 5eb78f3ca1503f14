package sandbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/validator"
)

const (
	sweepPause = 2 * time.Second
	// spareFloor keeps the pool from taking an upstream's last free numbers.
	spareFloor = 2
)

// tend is an engine's janitor: it settles what steps left behind, and keeps the pool full.
func (m *Manager) tend(ctx context.Context, f *fleet) {
	f.wakeJanitor()
	every(ctx, sweepPause, f.wake, func() {
		// Filling comes first, as a learner may be waiting for it, and nobody waits for a drop.
		err := errors.Join(m.fill(ctx, f), m.settle(ctx, f))
		m.warn(ctx, "background work failed, and will be tried again", err, "engine", f.engine)
		if err != nil {
			// A failed step wakes the janitor, which must not spin on it.
			select {
			case <-ctx.Done():
			case <-time.After(sweepPause):
			}
		}
	})
}

// settle drops trash and what abandoned steps were making, and finishes their resets.
func (m *Manager) settle(ctx context.Context, f *fleet) error {
	unsettled, err := m.Registry.Unsettled(ctx, f.engine)
	if err != nil || len(unsettled) == 0 {
		return err
	}
	gates, err := m.Registry.Gates(ctx)
	if err != nil {
		return err
	}
	// A reset that was cut off is finished last, when its spare is out of the way.
	isReset := func(d registry.Database) bool { return d.Role == registry.RoleSandbox }
	ordered := slices.DeleteFunc(slices.Clone(unsettled), isReset)
	ordered = append(ordered, slices.DeleteFunc(unsettled, func(d registry.Database) bool { return !isReset(d) })...)
	for _, d := range ordered {
		if ctx.Err() == nil && f.state(d.Upstream).healthy && !m.atWork(d.Holder, gates) {
			err = errors.Join(err, m.settleOne(ctx, f, d))
		}
	}
	return err
}

func (m *Manager) settleOne(ctx context.Context, f *fleet, d registry.Database) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	holder, done := m.beginStep(f)
	defer done()
	err := m.Registry.Hold(ctx, &d, holder)
	if err == nil && d.Role == registry.RoleSandbox {
		var record registry.Sandbox
		if record, err = m.Registry.SandboxOn(ctx, d.Name); err == nil {
			return m.reset(ctx, f, record, false)
		}
	}
	if errors.Is(err, registry.ErrNotFound) {
		return nil // Its step finished after all, or another gate took it.
	}
	if err != nil {
		return err
	}
	if err := f.Drop(ctx, m.database(d)); err != nil {
		return err
	}
	if err := m.Registry.DeleteDatabase(ctx, d); err != nil || d.Version == "" {
		return err
	}
	return m.Registry.PruneArchives(ctx)
}

// fill brings each dataset's pool on each open upstream one spare nearer to its
// size, and discards the spares and templates that are no longer wanted.
func (m *Manager) fill(ctx context.Context, f *fleet) error {
	// In this order, a template is never seen without the dataset that came with it.
	stock, err := m.Registry.Stock(ctx, f.engine)
	if err != nil {
		return err
	}
	datasets, err := m.Datasets(ctx)
	if err != nil {
		return err
	}
	datasets = append(slices.DeleteFunc(datasets, func(d Dataset) bool { return d.Engine != f.engine }), Dataset{})

	type shelf struct{ upstream, version string }
	spares, config := map[shelf]int{}, m.Config()
	for _, d := range stock {
		wanted := slices.ContainsFunc(datasets, func(from Dataset) bool { return from.version == d.Version })
		if d.Role == registry.RoleSpare {
			at := shelf{d.Upstream, d.Version}
			spares[at]++
			wanted = wanted && spares[at] <= config.PoolSize && !slices.Contains(config.Drain, d.Upstream)
		}
		if !wanted {
			err = errors.Join(err, m.Registry.Discard(ctx, d))
		}
	}
	if f.embedded {
		return err
	}
	for _, upstream := range m.open(f) {
		for _, from := range datasets {
			u := f.state(upstream)
			if ctx.Err() == nil && spares[shelf{upstream, from.version}] < config.PoolSize && u.capacity-u.load > spareFloor {
				err = errors.Join(err, m.addSpare(ctx, f, upstream, from))
			}
		}
	}
	return err
}

func (m *Manager) addSpare(ctx context.Context, f *fleet, upstream string, from Dataset) error {
	holder, done := m.beginStep(f)
	defer done()
	d, err := m.clone(ctx, f, registry.Database{Upstream: upstream, Role: registry.RoleSpare, Holder: holder}, from, m.policy(f.engine, validator.Default))
	if err != nil {
		return err
	}
	f.mu.Lock()
	f.upstreams[upstream].load++
	f.mu.Unlock()
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	return m.dropIfLost(ctx, f, d, m.Registry.Release(ctx, d))
}
