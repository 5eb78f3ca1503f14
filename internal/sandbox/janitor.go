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
		f.releaseKept((*Scratch).stale)
		// Filling comes first, as a learner may be waiting for it, and nobody waits for a drop.
		err := errors.Join(m.fill(ctx, f), m.settleSides(ctx, f), m.settle(ctx, f))
		if sweeper, ok := f.Provisioner.(Sweeper); ok {
			err = errors.Join(err, sweeper.Sweep(ctx))
		}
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

// settle drops trash and what abandoned steps were making, and finishes their restores.
func (m *Manager) settle(ctx context.Context, f *fleet) error {
	unsettled, err := m.Registry.Unsettled(ctx, f.engine)
	if err != nil || len(unsettled) == 0 {
		return err
	}
	gates, err := m.Registry.Gates(ctx)
	if err != nil {
		return err
	}
	unsettled = resetsFirst(unsettled)
	until := time.Now().Add(sweepPause)
	for _, d := range unsettled {
		// A held snapshot is the undo of a restore, and is settled with its sandbox.
		if ctx.Err() != nil || d.Role == registry.RoleSnapshot || !f.state(d.Upstream).healthy || m.atWork(d.Holder, gates) {
			continue
		}
		err = errors.Join(err, m.settleOne(f, d))
		// A long backlog must not keep the pool empty. The step has woken the janitor for the rest.
		if err == nil && time.Now().After(until) {
			break
		}
	}
	return err
}

// resetsFirst puts the resets that were cut off, for which learners wait, before
// all but the spares that they hold, which must be out of their way.
func resetsFirst(unsettled []registry.Database) []registry.Database {
	resetting := map[string]bool{}
	for _, d := range unsettled {
		resetting[d.Holder] = resetting[d.Holder] || d.Role == registry.RoleSandbox
	}
	var spares, resets, rest []registry.Database
	for _, d := range unsettled {
		switch {
		case d.Role == registry.RoleSandbox:
			resets = append(resets, d)
		case resetting[d.Holder]:
			spares = append(spares, d)
		default:
			rest = append(rest, d)
		}
	}
	return slices.Concat(spares, resets, rest)
}

func (m *Manager) settleOne(f *fleet, d registry.Database) error {
	ctx, cancel := m.uninterrupted()
	defer cancel()
	holder, done := m.beginStep(f)
	defer done()
	err := m.Registry.Hold(ctx, &d, holder)
	if err == nil && d.Role == registry.RoleSandbox {
		err = m.settleSandbox(ctx, f, d)
		if !errors.Is(err, registry.ErrNotFound) {
			return err
		}
	}
	if errors.Is(err, registry.ErrNotFound) {
		return nil // Its step finished after all, or another gate took it.
	}
	if err != nil {
		return err
	}
	return m.drop(ctx, f, d)
}

// settleSandbox finishes a held sandbox's restore, or releases it if none was begun.
func (m *Manager) settleSandbox(ctx context.Context, f *fleet, d registry.Database) error {
	restore, err := m.Registry.ResumeRestore(ctx, d)
	if errors.Is(err, registry.ErrNotFound) {
		return m.Registry.Hold(ctx, &d, "")
	}
	if err != nil {
		return err
	}
	record, err := m.Registry.SandboxOn(ctx, d.Name)
	if err != nil {
		return err
	}
	return m.finishRestore(f, record, restore, false, Staff)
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
	datasets = append(slices.DeleteFunc(datasets, func(d Dataset) bool { return d.Engine != f.engine }), f.emptyDataset())

	type shelf struct{ upstream, version string }
	spares, pooled, config := map[shelf]int{}, map[string]int{}, m.Config()
	for _, d := range stock {
		wanted := slices.ContainsFunc(datasets, func(from Dataset) bool { return from.version == d.Version })
		if d.Role == registry.RoleSpare {
			at := shelf{d.Upstream, d.Version}
			spares[at]++
			pooled[d.Upstream]++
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
			if ctx.Err() == nil && spares[shelf{upstream, from.version}] < config.PoolSize && u.capacity-u.load-pooled[upstream] > spareFloor {
				pooled[upstream]++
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
	ctx, cancel := m.uninterrupted()
	defer cancel()
	return m.dropIfLost(ctx, f, d, m.Registry.Release(ctx, d))
}
