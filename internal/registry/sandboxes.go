package registry

import (
	"context"
	"database/sql"
	"errors"
)

// ErrExists means that the learner already has a sandbox in that course on that engine and dataset, or that a side database's name is taken.
var ErrExists = errors.New("the record exists")

// A Sandbox records whose a database is. Times are Unix milliseconds.
type Sandbox struct {
	ID, Learner, Dataset, Profile  string
	Generation                     int
	CreatedAt, LastUsed, ExpiresAt int64
	// Used is set once its learner has used it. It is only read.
	Used bool
	// FixedLife is set if use does not move ExpiresAt.
	FixedLife bool
	// AskedLife is the fixed life that it was last created with, or 0.
	AskedLife int64
	// Name is the learner's, to show.
	Name           string
	FreezeOnExpiry bool
	// FrozenAt is 0 unless it is frozen.
	FrozenAt int64
	Storage  int64
	// Course may be empty. Its Learner is enrolled there, unless the sandbox is a StaffCopy.
	Course    string
	StaffCopy bool
	// HasSides is only read: it says whether any side database is recorded.
	HasSides bool
	Database Database
}

const selectSandboxes = `SELECT s.id, s.learner, s.dataset, s.profile, s.generation, s.created_at, s.last_used, s.expires_at,
	s.fixed_life, s.storage, s.name, s.freeze_on_expiry, s.frozen_at, s.asked_life, s.course, s.staff_copy, s.used,
	EXISTS (SELECT 1 FROM side_databases o WHERE o.db = s.db), ` + databaseColumns + ` FROM sandboxes s JOIN databases d ON d.name = s.db WHERE `

func (s *Sandbox) fields() []any {
	return append([]any{
		&s.ID, &s.Learner, &s.Dataset, &s.Profile, &s.Generation, &s.CreatedAt, &s.LastUsed, &s.ExpiresAt, &s.FixedLife, &s.Storage,
		&s.Name, &s.FreezeOnExpiry, &s.FrozenAt, &s.AskedLife, &s.Course, &s.StaffCopy, &s.Used, &s.HasSides,
	}, s.Database.fields()...)
}

// AddSandbox records a sandbox and releases its held database to it, as one step.
// It gives ErrNotFound if the hold was lost or the dataset has been removed.
func (r *Registry) AddSandbox(ctx context.Context, s Sandbox) error {
	d := s.Database
	d.Role = RoleSandbox
	return r.transact(ctx, func(tx *sql.Tx) error {
		if s.Dataset != "" {
			// Writing the row keeps DeleteDataset from passing between this check and the commit.
			err := change(ctx, tx, `UPDATE datasets SET created_at = created_at WHERE engine = $1 AND name = $2 AND course IN ('', $3)`, d.Engine, s.Dataset, s.Course)
			if err != nil {
				return err
			}
		}
		err := change(ctx, tx, `INSERT INTO sandboxes VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, FALSE) ON CONFLICT DO NOTHING`,
			s.ID, s.Learner, d.Engine, s.Dataset, s.Profile, d.Name, s.Generation, s.CreatedAt, s.LastUsed, s.ExpiresAt, s.FixedLife, s.Storage,
			s.Name, s.FreezeOnExpiry, s.FrozenAt, s.AskedLife, s.Course, s.StaffCopy)
		if errors.Is(err, ErrNotFound) {
			return ErrExists
		}
		if err != nil {
			return err
		}
		if err := enrolOwner(ctx, tx, s); err != nil {
			return err
		}
		return release(ctx, tx, d)
	})
}

// Sandbox returns the sandbox with the id.
func (r *Registry) Sandbox(ctx context.Context, id string) (Sandbox, error) {
	return first(ctx, r.reads, (*Sandbox).fields, selectSandboxes+`s.id = $1`, id)
}

// SandboxOn returns the sandbox that has the named database.
func (r *Registry) SandboxOn(ctx context.Context, database string) (Sandbox, error) {
	return first(ctx, r.reads, (*Sandbox).fields, selectSandboxes+`s.db = $1`, database)
}

// SandboxOf returns a learner's sandbox in a course, or in none, on an engine and dataset.
func (r *Registry) SandboxOf(ctx context.Context, course, learner, engine, dataset string) (Sandbox, error) {
	return first(ctx, r.reads, (*Sandbox).fields, selectSandboxes+`s.course = $1 AND s.learner = $2 AND s.engine = $3 AND s.dataset = $4`,
		course, learner, engine, dataset)
}

// A Filter selects a page of sandboxes. An empty field matches all.
type Filter struct {
	Course, Learner, Engine, Dataset string
	// Frozen leaves out those that are not.
	Frozen bool
	// After is the last id of the page before.
	After string
	Limit int
}

// filtered takes a Filter's args.
const filtered = `s.id > $1 AND $2 IN ('', s.learner) AND $3 IN ('', s.engine) AND $4 IN ('', s.dataset) AND (s.frozen_at > 0 OR NOT $6)
	AND $7 IN ('', s.course) ORDER BY s.id LIMIT $5`

func (f Filter) args() []any {
	return []any{f.After, f.Learner, f.Engine, f.Dataset, f.Limit, f.Frozen, f.Course}
}

// Sandboxes returns a page of sandboxes, in the order of their ids.
func (r *Registry) Sandboxes(ctx context.Context, f Filter) ([]Sandbox, error) {
	return all(ctx, r.reads, (*Sandbox).fields, selectSandboxes+filtered, f.args()...)
}

// Expired returns some of the sandboxes whose life ended before now, or that were frozen before frozenBefore.
func (r *Registry) Expired(ctx context.Context, now, frozenBefore int64) ([]Sandbox, error) {
	return all(ctx, r.reads, (*Sandbox).fields, selectSandboxes+`s.frozen_at = 0 AND s.expires_at < $1
		UNION ALL `+selectSandboxes+`s.frozen_at > 0 AND s.frozen_at < $2 LIMIT 1000`, now, frozenBefore)
}

// UpdateSandbox lets edit change a sandbox's profile, name, life and freezing, as one step.
func (r *Registry) UpdateSandbox(ctx context.Context, id string, edit func(*Sandbox)) (before, after Sandbox, err error) {
	err = r.transact(ctx, func(tx *sql.Tx) (err error) {
		// Writing the row first keeps others from changing it after it is read.
		if err := change(ctx, tx, `UPDATE sandboxes SET storage = storage WHERE id = $1`, id); err != nil {
			return err
		}
		if before, err = first(ctx, tx, (*Sandbox).fields, selectSandboxes+`s.id = $1`, id); err != nil {
			return err
		}
		after = before
		edit(&after)
		if after.Name != before.Name {
			if err := enrolOwner(ctx, tx, after); err != nil {
				return err
			}
		}
		return exec(ctx, tx, `UPDATE sandboxes SET profile = $2, name = $3, expires_at = $4, fixed_life = $5, asked_life = $6, freeze_on_expiry = $7, frozen_at = $8
			WHERE id = $1`, id, after.Profile, after.Name, after.ExpiresAt, after.FixedLife, after.AskedLife, after.FreezeOnExpiry, after.FrozenAt)
	})
	return before, after, err
}

// Touch records a use and the storage, and moves the expiry unless the life is fixed or has ended in a freeze. own is set if the use is the learner's.
func (r *Registry) Touch(ctx context.Context, id string, now, expiresAt, storage int64, own bool) error {
	return exec(ctx, r.writes, `UPDATE sandboxes SET last_used = $2, storage = $4, used = used OR $5,
		expires_at = CASE WHEN fixed_life OR freeze_on_expiry AND expires_at < $2 THEN expires_at ELSE $3 END WHERE id = $1`,
		id, now, expiresAt, storage, own)
}

// SetStorage is Touch that leaves the last use and the expiry alone.
func (r *Registry) SetStorage(ctx context.Context, id string, storage int64) error {
	return exec(ctx, r.writes, `UPDATE sandboxes SET storage = $2 WHERE id = $1`, id, storage)
}

// Rotate moves a sandbox on to its next generation of credentials.
func (r *Registry) Rotate(ctx context.Context, id string) error {
	return r.transact(ctx, func(tx *sql.Tx) error {
		if err := change(ctx, tx, `UPDATE sandboxes SET generation = generation + 1 WHERE id = $1`, id); err != nil {
			return err
		}
		// Their secrets came from the old token.
		return exec(ctx, tx, `DELETE FROM tutor_tokens WHERE sandbox = $1`, id)
	})
}

// DeleteSandbox forgets a sandbox and its snapshots, and makes their databases trash. It gives
// ErrNotFound if the sandbox now expires after latest, or differs from s in how it freezes.
func (r *Registry) DeleteSandbox(ctx context.Context, s Sandbox, latest int64) error {
	return r.transact(ctx, func(tx *sql.Tx) error {
		// The sandbox's own database comes first, as in the steps that add snapshots.
		if err := trash(ctx, tx, s.Database.Name); err != nil {
			return err
		}
		err := exec(ctx, tx, `UPDATE databases SET role = 'trash'
			WHERE name IN (SELECT db FROM snapshots WHERE sandbox = $1 UNION SELECT source FROM restores WHERE db = $2)`, s.ID, s.Database.Name)
		if err != nil {
			return err
		}
		if err := exec(ctx, tx, `DELETE FROM snapshots WHERE sandbox = $1`, s.ID); err != nil {
			return err
		}
		return change(ctx, tx, `DELETE FROM sandboxes WHERE id = $1 AND expires_at <= $2 AND frozen_at = $3 AND freeze_on_expiry = $4`,
			s.ID, latest, s.FrozenAt, s.FreezeOnExpiry)
	})
}
