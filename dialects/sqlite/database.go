package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sqlgate/sqlgate/dialects/sqlite/internal/memdb"
	"github.com/sqlgate/sqlgate/dialects/sqlite/internal/overlay"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// A database is a copy of a sandbox, open in memory.
type database struct {
	*memdb.DB
	limits memdb.Limits
	origin
	// start is the State that the image in the registry holds.
	start memdb.State
	// revision is the DB's when it last matched that image.
	revision uint64
}

// An origin says which image in the registry a database came from, and what that stands on.
type origin struct {
	version int64
	base    string
}

var errConflict = errors.New("another gate saved first")

// checkOut gives the connection the sandbox's current data, unless its transaction has seen earlier data.
func (c *conn) checkOut(ctx context.Context) (err error) {
	c.held.release(c)
	if c.db != nil {
		if c.db.Access() == memdb.Untouched {
			_, err = c.refresh(ctx)
		}
		return err
	}
	limits := c.memoryLimits(c.link.Limits())
	limits.ReadOnly = c.link.Policy().ReadOnly()
	if c.db, err = c.current(ctx, c.link.Sandbox.Database, limits); err != nil {
		return err
	}
	return c.db.SetState(*cmp.Or(c.state, &c.db.start))
}

// checkIn ends a request. What the next one sees does not depend on whether it finds the database open.
func (c *conn) checkIn() error {
	if c.db.Access() != memdb.Writing {
		c.unlock()
	}
	private := c.db.InTransaction() || c.db.Altered() || c.link.Sandbox.Database.Scratch
	switch {
	case private && c.link.Lasting():
		c.hold()
	case private:
		c.discard()
	default:
		state, err := c.db.State()
		if err != nil {
			return err
		}
		c.db.Yield = nil
		c.idle.put(c.link.Sandbox.Database.Name, c.db, c.db.MemoryUsed())
		c.db, c.state = nil, &state
	}
	return nil
}

func (in *instance) current(ctx context.Context, of sandbox.Database, limits memdb.Limits) (db *database, err error) {
	if db, ok := in.idle.take(of.Name); ok {
		if version, err := in.Images.ImageVersion(ctx, of.Name); err == nil && version == db.version && limits == db.limits {
			return db, nil
		}
		db.Close()
	}
	db = &database{limits: limits}
	var image overlay.Image
	if of.Scratch {
		image, err = in.template(ctx, of.Template)
	} else {
		image, db.origin, err = in.image(ctx, of.Name)
	}
	if err != nil {
		return nil, err
	}
	if db.DB, err = memdb.Open(limits, image); err != nil {
		return nil, fmt.Errorf("open %s: %w", of.Name, err)
	}
	db.revision = db.Revision()
	if db.start, err = db.State(); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// refresh takes in what other connections have saved, and reports whether there was any.
func (c *conn) refresh(ctx context.Context) (bool, error) {
	if c.link.Sandbox.Database.Scratch {
		return false, nil
	}
	name := c.link.Sandbox.Database.Name
	if version, err := c.Images.ImageVersion(ctx, name); err != nil || version == c.db.version {
		return false, err
	}
	if c.db.Access() != memdb.Untouched {
		return false, errLocked("SQLITE_BUSY_SNAPSHOT", "Another connection has written since this transaction first read.")
	}
	image, from, err := c.image(ctx, name)
	if err == nil {
		c.db.start, err = c.db.Reload(image)
	}
	if err != nil {
		return false, fmt.Errorf("reload %s: %v", name, err) //nolint:errorlint // It must not pass for a statement's error.
	}
	c.db.origin, c.db.revision = from, c.db.Revision()
	return true, nil
}

// catchUp follows the end of a transaction. Nobody else has written while the connection has had the lock.
func (c *conn) catchUp() error {
	if c.locked || !c.link.Lasting() || c.db.Revision() != c.db.revision {
		return nil
	}
	_, err := c.refresh(c.link.Context())
	return err
}

// beginWrite takes the lock, and reports whether the data has changed since the connection last looked.
func (c *conn) beginWrite(ctx context.Context) (changed bool, err error) {
	if c.locked || c.link.Sandbox.Database.Scratch {
		return false, nil
	}
	if err := c.lock(ctx); err != nil {
		return false, err
	}
	if changed, err = c.refresh(c.link.Context()); err != nil {
		c.unlock()
	}
	return changed, err
}

// save stores what the request has committed.
// It writes all the changed pages, so its time grows with them.
func (c *conn) save(ctx context.Context) error {
	if err := context.Cause(c.link.Context()); err != nil || c.link.Sandbox.Database.Scratch || c.db.limits.ReadOnly {
		return err
	}
	if c.db.InTransaction() && !c.link.Lasting() {
		if err := c.db.Rollback(); err != nil {
			return err
		}
	}
	// Leaving a State to later requests is not worth waiting for a session's transaction.
	if !c.link.Lasting() && c.db.Revision() == c.db.revision && c.locks.heldBySession(c.link.Sandbox.Database.Name) {
		return nil
	}
	// A connection for one request leaves its State to later ones; a lasting one keeps it to itself.
	start := c.db.start
	if !c.link.Lasting() {
		var err error
		if start, err = c.db.State(); err != nil {
			return err
		}
	}
	if c.db.Revision() == c.db.revision && start.SameSnapshot(c.db.start) {
		return nil
	}
	// A change of State, or a write inside a function, has not taken the lock yet.
	if err := c.lock(ctx); err != nil {
		return fmt.Errorf("lock: %v", err) //nolint:errorlint // It must not pass for a statement's error.
	}
	return c.store(c.link.Context(), start)
}

func (c *conn) store(ctx context.Context, start memdb.State) error {
	db := c.db
	image := registry.Image{Base: db.base, Data: db.Snapshot(start), Size: db.BaseSize() + db.Changed()}
	if stored, err := c.Images.SaveImage(ctx, c.link.Sandbox.Database.Name, image, db.version); err != nil || !stored {
		return cmp.Or(err, errConflict)
	}
	db.version++
	db.start, db.revision = start, db.Revision()
	return nil
}

var errNoImage = errors.New("the registry has no image of it")

func (in *instance) stored(ctx context.Context, name string) (registry.Image, int64, error) {
	image, version, err := in.Images.Image(ctx, name)
	if err == nil && version == 0 {
		err = errNoImage
	}
	if err != nil {
		return image, 0, fmt.Errorf("read %s: %w", name, err)
	}
	return image, version, nil
}

// image returns a database's stored image together with its base.
func (in *instance) image(ctx context.Context, name string) (overlay.Image, origin, error) {
	stored, version, err := in.stored(ctx, name)
	if err != nil {
		return overlay.Image{}, origin{}, err
	}
	base, err := in.base(ctx, stored.Base)
	return overlay.Image{Base: base, Data: stored.Data}, origin{version, stored.Base}, err
}

// template returns the image that a scratch database starts as, which is empty if name is.
// A dataset's is the base of the same name and nothing else, so it needs no look at the registry.
func (in *instance) template(ctx context.Context, name string) (overlay.Image, error) {
	if base := in.bases.get(name); base != nil || name == "" {
		return overlay.Image{Base: base}, nil
	}
	image, _, err := in.image(ctx, name)
	return image, err
}
