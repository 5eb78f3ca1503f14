package sandbox

import (
	"context"
	"errors"

	"github.com/sqlgate/sqlgate/internal/registry"
)

// A Restore asks for a sandbox's data to be replaced.
type Restore struct {
	// Snapshot names one of the sandbox's. Without one, this is a reset to the dataset's current version.
	Snapshot string
	// NoUndo lets the old data go.
	NoUndo bool
	By     Actor
}

// Reset is Restore from the dataset.
func (m *Manager) Reset(ctx context.Context, id string) (Sandbox, error) {
	sb, _, err := m.Restore(ctx, id, Restore{})
	return sb, err
}

// Restore replaces a sandbox's data under the same credentials, and ends its connections. It
// first keeps the old data as the snapshot Undo. The notes say what that lacks, or why there is none.
func (m *Manager) Restore(ctx context.Context, id string, r Restore) (sb Sandbox, notes []string, err error) {
	h, err := m.hold(ctx, id, r.By)
	if err != nil {
		return sb, nil, err
	}
	defer h.end()
	source, err := h.restoreSource(ctx, r.Snapshot)
	if err != nil {
		return sb, nil, err
	}
	reason := "The sandbox was reset. Connect again."
	if r.Snapshot != "" {
		reason = "The sandbox was restored from a snapshot. Connect again."
	}
	m.evict(ctx, h.ID, reason)
	var undo *registry.Snapshot
	if !r.NoUndo {
		if undo, notes, err = h.keepUndo(ctx, r.Snapshot == ""); err != nil {
			return sb, nil, err
		}
	}
	recording, cancel := m.uninterrupted()
	defer cancel()
	// From here the janitor decides: a commit whose answer is lost may still have happened.
	h.replacing = true
	restore, err := m.Registry.BeginRestore(recording, h.Database, source, undo)
	if err != nil {
		return sb, nil, orHeld(err)
	}
	if err := m.finishRestore(h.fleet, h.Sandbox, restore, true, r.By); err != nil {
		return sb, nil, err
	}
	sb, err = m.Get(ctx, id)
	return sb, notes, err
}

// restoreSource returns the name of a snapshot's database, or "" for a dataset that may be copied.
func (h *hold) restoreSource(ctx context.Context, snapshot string) (string, error) {
	if snapshot != "" {
		s, err := h.m.findSnapshot(ctx, h.ID, snapshot)
		// Once recorded, the restore could never be finished.
		if err == nil && h.m.lost(ctx, h.fleet, s.Database) {
			err = errLost(s)
		}
		return s.Database.Name, err
	}
	from, err := h.m.resetSource(ctx, h.Sandbox)
	if err == nil && from.Hidden {
		err = errHidden(from)
	}
	return "", err
}

// keepUndo copies the held sandbox, or only records a name for it if its engine can rename it.
// A reset is the way out for a sandbox that is far too large, or whose server is full, so its undo is optional.
func (h *hold) keepUndo(ctx context.Context, optional bool) (*registry.Snapshot, []string, error) {
	none := func(because string) (*registry.Snapshot, []string, error) {
		if !optional {
			return nil, nil, Errorf(ErrConflict, "nothing was changed: no undo can be kept, because %s; ask for no undo to restore without one", because)
		}
		return nil, []string{"No undo was kept, because " + because + ". Any snapshot called undo is older."}, nil
	}
	undo, err := h.describe(ctx, Undo)
	switch _, renames := h.fleet.Provisioner.(Renamer); {
	case err != nil:
	case h.added(ctx, undo.Storage) > 2*h.limits().MaxStorage:
		return none("the sandbox has more than twice its storage limit")
	case renames:
		undo.Database = h.Database
		undo.Database.Name, undo.Database.Role, undo.Database.Grants = newName(), registry.RoleWork, ""
		err = h.m.record(ctx, h.fleet, &undo.Database)
	default:
		undo.Database, err = h.copy(ctx, h.Profile)
	}
	switch {
	case err == nil:
		return &undo, snapshotOf(undo).LeftOut, nil
	case errors.Is(err, ErrNoRoom):
		return none("the server is full")
	case !errors.Is(err, ErrUnavailable):
		return nil, nil, err
	case h.m.lost(ctx, h.fleet, h.Database):
		optional = true // There is nothing left to lose.
		return none("the server had lost the sandbox's database")
	}
	return nil, nil, Errorf(ErrUnavailable, "nothing was changed, because the old data could not be kept as an undo: %v; try again, or ask for no undo", err)
}

// lost reports whether the server is known not to have a database.
func (m *Manager) lost(ctx context.Context, f *fleet, d registry.Database) bool {
	finder, ok := f.Provisioner.(Finder)
	if !ok {
		return false
	}
	exists, err := finder.Exists(ctx, m.database(d), d.Name)
	return err == nil && !exists
}

// finishRestore carries out a recorded restore of a held sandbox. It can be repeated, but then the sandbox is not intact.
func (m *Manager) finishRestore(f *fleet, record registry.Sandbox, restore registry.Restore, intact bool, by Actor) error {
	ctx, cancel := m.uninterrupted()
	defer cancel()
	d, policy := record.Database, m.policyOf(m.sandbox(record))
	if !intact {
		m.evict(ctx, record.ID, "The sandbox's data was replaced. Connect again.")
	}
	if err := m.dropSides(ctx, f, d); err != nil {
		return m.upstreamError(f, err)
	}
	refill := refill{m, f, d, policy, intact, false}
	if renamer, ok := f.Provisioner.(Renamer); ok && restore.Undo != "" {
		undo := m.database(registry.Database{Name: restore.Undo, Engine: d.Engine, Upstream: d.Upstream})
		if err := renamer.Rename(ctx, m.database(d), undo, m.policy(f.engine, record.Profile)); err != nil {
			return m.upstreamError(f, err)
		}
		refill.vacant = intact
	}
	var err error
	event := "sandbox.reset"
	if restore.Source == "" {
		d.Version, err = refill.fromDataset(ctx, record)
	} else {
		event = "sandbox.restored"
		d.Version, err = refill.fromSnapshot(ctx, restore.Source)
	}
	if err != nil {
		return err
	}
	d.Grants = policy.Digest()
	record.Database = d
	m.warn(ctx, "cannot record a sandbox's use", m.recordUse(ctx, m.sandbox(record), m.freshSize(ctx, record, restore.Source != ""), by))
	if err := m.Registry.FinishRestore(ctx, d, restore); err != nil {
		return orHeld(err)
	}
	m.audit(event, record)
	return nil
}
