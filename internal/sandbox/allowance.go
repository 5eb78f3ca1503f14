package sandbox

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sqlgate/sqlgate/internal/registry"
)

// A learner's storage allowance is on top of the dataset. Every database records the version of the
// dataset that it began as, through resets, restores and copies, and each version's size is that of its template
// or of a fresh copy, whichever is larger: MariaDB fills a copy's indexes row by row, which can take half as much again.

// settleTime is how long a server may take to count all of a load: MongoDB gives
// its index files' size, and writes the last of them at a checkpoint, which comes every minute.
const settleTime = 90 * time.Second

// datasetSizes are the registry's, as this gate last read them.
type datasetSizes struct {
	byVersion atomic.Pointer[map[string]int64]
	// reading keeps an earlier read from replacing a later one.
	reading   sync.Mutex
	measuring singleflight.Group

	mu sync.Mutex
	// copied has the versions of which this gate has measured a fresh copy.
	copied []string
}

func (s *datasetSizes) of(version string) (size int64, known bool) {
	if sizes := s.byVersion.Load(); sizes != nil {
		size, known = (*sizes)[version]
	}
	return size, known
}

func (s *datasetSizes) hasCopied(version string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.copied, version)
}

// addCopied also forgets the versions that are gone.
func (s *datasetSizes) addCopied(version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.copied = slices.DeleteFunc(append(s.copied, version), func(v string) bool {
		_, known := s.of(v)
		return !known
	})
}

func (m *Manager) readDatasetSizes(ctx context.Context) error {
	m.sizes.reading.Lock()
	defer m.sizes.reading.Unlock()
	records, err := m.Registry.DatasetSizes(ctx)
	if err != nil {
		return err
	}
	sizes := make(map[string]int64, len(records))
	for _, record := range records {
		sizes[record.Version] = record.Bytes
	}
	m.sizes.byVersion.Store(&sizes)
	return nil
}

// learnDatasetSize sees to it that the gate knows the size of what a database began as, and costs nothing
// once it does. If that fails, the dataset counts against the allowance until a later try succeeds.
func (m *Manager) learnDatasetSize(ctx context.Context, d registry.Database, course, dataset string) {
	if _, known := m.sizes.of(d.Version); known || dataset == "" {
		return
	}
	select {
	case <-ctx.Done():
	case <-m.sizes.measuring.DoChan(d.Version, func() (any, error) {
		ctx, cancel := m.uninterrupted()
		defer cancel()
		m.warn(ctx, "cannot measure a dataset", m.findDatasetSize(ctx, d, course, dataset), "engine", d.Engine, "dataset", dataset)
		return nil, nil
	}):
	}
}

func (m *Manager) findDatasetSize(ctx context.Context, d registry.Database, course, dataset string) error {
	if err := m.readDatasetSizes(ctx); err != nil {
		return err
	}
	if _, known := m.sizes.of(d.Version); known {
		return nil
	}
	template, err := m.Registry.Template(ctx, d.Engine, d.Upstream, d.Version)
	if errors.Is(err, registry.ErrNotFound) {
		// The version was replaced before anything measured it, so the current one stands in.
		var current registry.Dataset
		if current, err = m.Registry.Dataset(ctx, course, d.Engine, dataset); err == nil {
			template, err = m.Registry.Template(ctx, d.Engine, d.Upstream, current.Version)
		}
	}
	switch {
	case errors.Is(err, registry.ErrNotFound):
		return nil
	case err != nil:
		return err
	}
	return m.measureDataset(ctx, template, d.Version)
}

// measureCopy measures the first copy that the gate makes of a version, before anyone can write to it.
func (m *Manager) measureCopy(d registry.Database) {
	if !m.sizes.hasCopied(d.Version) && m.measureUntouched(d) {
		m.sizes.addCopied(d.Version)
	}
}

// measureUntouched measures a template or a fresh copy for its own version, and reports whether it could.
func (m *Manager) measureUntouched(d registry.Database) bool {
	ctx, cancel := m.uninterrupted()
	defer cancel()
	err := m.measureDataset(ctx, d, d.Version)
	m.warn(ctx, "cannot measure a dataset", err, "engine", d.Engine, "database", d.Name)
	return err == nil
}

// measureDataset raises a version's size to that of a database which holds nothing else.
func (m *Manager) measureDataset(ctx context.Context, d registry.Database, version string) error {
	size, err := m.fleets[d.Engine].Size(ctx, m.database(d))
	if err != nil {
		return err
	}
	if err := m.Registry.RaiseDatasetSize(ctx, registry.DatasetSize{Version: version, Bytes: size}); err != nil {
		return err
	}
	return m.readDatasetSizes(ctx)
}

// watchDatasetSizes takes in what other gates have measured, and has this one's templates measured.
func (m *Manager) watchDatasetSizes(ctx context.Context) {
	var settling schedule
	every(ctx, probePause, nil, func() {
		templates, err := m.reachableTemplates(ctx)
		if err != nil || m.readDatasetSizes(ctx) != nil {
			return // The janitor reports an unreachable registry.
		}
		settling, templates = settling.advance(time.Now(), templates, &m.sizes)
		for _, d := range templates {
			m.measureUntouched(d)
		}
	})
}

func (m *Manager) reachableTemplates(ctx context.Context) (templates []registry.Database, err error) {
	for _, f := range m.fleets {
		stock, err := m.Registry.Stock(ctx, f.engine)
		if err != nil {
			return nil, err
		}
		for _, d := range stock {
			if d.Role == registry.RoleTemplate && f.state(d.Upstream).healthy {
				templates = append(templates, d)
			}
		}
	}
	return templates, nil
}

// A schedule says, by name, when each template will have settled. It holds the zero time once that has been acted on.
type schedule map[string]time.Time

// advance returns the next schedule and the templates to measure: a new one unless
// its size is known, and each once more when it has settled.
func (s schedule) advance(now time.Time, templates []registry.Database, sizes *datasetSizes) (next schedule, due []registry.Database) {
	next = schedule{}
	for _, d := range templates {
		at, seen := s[d.Name]
		_, known := sizes.of(d.Version)
		settled := !at.IsZero() && now.After(at)
		if !seen && !known || settled {
			due = append(due, d)
		}
		switch {
		case !seen:
			at = now.Add(settleTime)
		case settled:
			at = time.Time{}
		}
		next[d.Name] = at
	}
	return next, due
}

// added returns how much of a held sandbox's storage, or of a copy's, counts against its limit.
func (h *hold) added(ctx context.Context, storage int64) int64 {
	h.m.learnDatasetSize(ctx, h.Database, h.Course, h.Dataset)
	dataset, _ := h.m.sizes.of(h.Database.Version)
	return storage - dataset
}

// freshSize returns the storage of a sandbox that has just been given its data. Only a copy of
// another sandbox or of a snapshot has to be measured for that.
func (m *Manager) freshSize(ctx context.Context, s registry.Sandbox, copied bool) int64 {
	m.learnDatasetSize(ctx, s.Database, s.Course, s.Dataset)
	if copied {
		size, err := m.fleets[s.Database.Engine].Size(ctx, m.database(s.Database))
		if err == nil {
			return size
		}
		m.warn(ctx, "cannot measure a sandbox", err, "sandbox", s.ID)
	}
	size, _ := m.sizes.of(s.Database.Version)
	return size
}
