package sqlite

import (
	"context"
	"errors"
	"runtime/debug"
	"sync"

	"github.com/sqlgate/sqlgate/dialects/sqlite/internal/memdb"
	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/proxy"
)

// A conn is an engine.EmbeddedConn. It works on a view of the sandbox's saved image, and
// writes only while it has the sandbox's lock. Connections therefore behave as those
// to a file in WAL mode do: readers never wait, a transaction keeps seeing what it
// first read, and there is one writer at a time.
type conn struct {
	*instance
	link         *proxy.Link
	session      *proxy.Session
	closeSession func()

	// db is kept between requests only while it has a transaction, temporary objects or settings,
	// or is a scratch database. Otherwise state is all that a lasting connection has of its own.
	db    *database
	state *memdb.State
	// turn is the current request's.
	turn engine.Turn
	// locked is set while the connection has the lock.
	locked bool
	// behind is set if the last statement began in a transaction, which saw no other connection's commits.
	behind bool

	mu       sync.Mutex
	cancel   context.CancelFunc
	activity proxy.Activity
}

func (in *instance) Connect(_ context.Context, link *proxy.Link) (engine.Conn, error) {
	session, denial := link.Open()
	if denial != nil {
		return nil, denial
	}
	c := &conn{instance: in, link: link, session: session, closeSession: sync.OnceFunc(session.Close), cancel: func() {}}
	session.Attach(c)
	return c, nil
}

func (c *conn) InTransaction() bool { return c.db != nil && c.db.InTransaction() }

func (c *conn) Close() {
	c.discard()
	c.closeSession()
}

// discard lets go of the database, and of all that was not saved.
func (c *conn) discard() {
	if db := c.db; db != nil {
		c.db = nil
		db.Close()
	}
	c.unlock()
	c.held.release(c)
}

// Request is one statement to the watchdog, since it is saved as a whole.
func (c *conn) Request(ctx context.Context, turn engine.Turn, work func(context.Context)) (err error) {
	// SQLite's memory is not Go's, so a fault in it would otherwise end the process.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.link.Context(), cancel)()
	c.mu.Lock()
	c.turn, c.cancel, c.activity = turn, cancel, proxy.Activity{Memory: 1}
	c.mu.Unlock()

	c.session.Begin(false)
	defer func() { c.session.End(c.InTransaction()) }()
	for {
		// What only this connection has would be lost in starting again.
		repeatable := c.db == nil
		if err = c.attempt(ctx, work); err == nil {
			return nil
		}
		c.discard()
		switch {
		case !errors.Is(err, errConflict):
			return err
		case !repeatable:
			c.session.Terminate("Another gate changed the database first, so nothing of this request was saved.")
			return err
		}
	}
}

func (c *conn) attempt(ctx context.Context, work func(context.Context)) error {
	// Cancelling stops a statement, after which what came before is still saved. Only the session's end abandons that.
	if err := c.checkOut(c.link.Context()); err != nil {
		return err
	}
	c.db.Yield = func() { c.yield(ctx) }
	work(ctx)
	if err := c.save(ctx); err != nil {
		return err
	}
	return c.checkIn()
}

// yield lets other requests compute if this one has had its slice. If ctx ends meanwhile, the statement stops by itself.
func (c *conn) yield(ctx context.Context) {
	if c.turn.Due() {
		_ = c.aside(ctx, proxy.Activity{}, nil)
	}
}

// aside gives up the request's turn, waits for wake unless that is nil, and then waits for the turn again.
func (c *conn) aside(ctx context.Context, waiting proxy.Activity, wake <-chan struct{}) error {
	c.hold()
	defer c.held.release(c)
	c.turn.Pause()
	if wake != nil {
		c.report(waiting)
		select {
		case <-wake:
		case <-ctx.Done():
		}
	}
	c.report(proxy.Activity{})
	return c.turn.Resume(ctx)
}

func (c *conn) report(a proxy.Activity) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.activity, c.activity.Memory = a, c.db.MemoryUsed()
}

// Cancel implements proxy.Backend.
func (c *conn) Cancel(context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// If the request has ended meanwhile, this would stop the next one.
	if c.session.Stopped() != nil {
		c.cancel()
	}
	return nil
}

// Kill implements proxy.Backend. It does not wait for SQLite, which may be somewhere that it cannot be stopped.
// One long FTS5 operation is such a place. The request is answered and nothing is saved, but a CPU stays busy until
// SQLite returns.
func (c *conn) Kill(context.Context) error {
	c.closeSession()
	return nil
}

// ServerID implements proxy.Examiner.
func (*conn) ServerID() string { return "" }

// Examine implements proxy.Examiner.
func (*conn) Examine(_ context.Context, sessions []proxy.Examiner) ([]proxy.Activity, error) {
	activities := make([]proxy.Activity, len(sessions))
	for i, s := range sessions {
		c := s.(*conn)
		c.mu.Lock()
		activities[i] = c.activity
		c.mu.Unlock()
	}
	return activities, nil
}
