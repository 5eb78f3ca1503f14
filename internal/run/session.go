package run

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/proxy"
)

// handOver is how long a request waits for the one before it in the same session,
// which its client may have given up on just now.
const handOver = 2 * time.Second

// A Session is a connection that lasts from one request to the next.
type Session struct {
	connection
	openedBy Caller
	// inUse is full while a request, or closing, has the connection.
	inUse chan struct{}

	mu sync.Mutex
	// cancel stops the latest request.
	cancel        context.CancelFunc
	inTransaction bool
	// closing is why the session is being ended. A request that waits for the connection then runs nothing.
	closing string
}

// Open starts a session. It ends by Close, or as a wire connection does: when it has
// been idle too long, when its sandbox is reset, and when the gate or the server stops.
func (r *Runner) Open(ctx context.Context, caller Caller) (*Session, error) {
	s := r.newSession(caller, r.Proxy.LastingLink(caller.Sandbox, caller.Address))
	if err := r.sessions.add(s); err != nil {
		return nil, err
	}
	return s.logIn(ctx)
}

// OpenPrivate is Open for a session that nobody else can find, and that max_http_sessions
// does not count. The caller bounds their number, and closes each.
func (r *Runner) OpenPrivate(ctx context.Context, caller Caller) (*Session, error) {
	return r.newSession(caller, r.Proxy.LastingLink(caller.Sandbox, caller.Address)).logIn(ctx)
}

// newSession returns a session that is in use until logIn.
func (r *Runner) newSession(caller Caller, link *proxy.Link) *Session {
	s := &Session{connection: *r.connectionOn(link, caller), openedBy: caller, inUse: make(chan struct{}, 1), cancel: func() {}}
	s.inUse <- struct{}{}
	return s
}

func (s *Session) logIn(ctx context.Context) (*Session, error) {
	if err := s.request(ctx, func(context.Context) {}, s.free); err != nil {
		err = s.busy(ctx, err)
		go s.end("It could not be opened.")
		return nil, err
	}
	context.AfterFunc(s.link.Context(), func() { s.end(context.Cause(s.link.Context()).Error()) })
	return s, nil
}

// ID returns the session's id, which is also that of its connection.
func (s *Session) ID() string { return s.link.ID() }

func (s *Session) free() { <-s.inUse }

// admit keeps a tutor out of others' sessions. Their connections may write, and their transactions are theirs to end.
func (s *Session) admit(caller Caller) error {
	if caller.Tutor != "" && caller.TokenID != s.openedBy.TokenID || caller.ReadOnly && !s.openedBy.ReadOnly {
		return errorf(ErrDenied, "a tutor's token can use only the sessions that it opened")
	}
	return nil
}

// Run is RunAs for whoever opened the session.
func (s *Session) Run(ctx context.Context, text string, limit query.Budget) (Result, error) {
	return s.RunAs(ctx, s.openedBy, text, limit)
}

// RunAs runs a text in the session, under the caller's name. A text that fails is still a Result. With an
// error, which is ErrSessionEnded, ErrConflict or ErrDenied, nothing has run.
func (s *Session) RunAs(ctx context.Context, caller Caller, text string, limit query.Budget) (Result, error) {
	if err := s.admit(caller); err != nil {
		return Result{}, err
	}
	select {
	case s.inUse <- struct{}{}:
	case <-s.link.Context().Done():
		return Result{}, errEnded(s.link.Ended().Message)
	case <-time.After(handOver):
		return Result{}, errorf(ErrConflict, "the session is running another request; wait for its answer, or cancel it")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := s.begin(cancel); err != nil {
		s.free()
		return Result{}, err
	}

	s.actFor(caller)
	result := s.run(ctx, text, limit, func() {
		s.mu.Lock()
		s.inTransaction = s.conn.InTransaction()
		s.mu.Unlock()
		s.free()
	})
	if why := s.link.Ended(); why != nil {
		result.InTransaction, result.Notices = false, append(result.Notices, sessionEnded)
		return result, nil
	}
	// A request can fail before any statement runs, and so without a look at the connection.
	s.mu.Lock()
	defer s.mu.Unlock()
	result.InTransaction = s.inTransaction
	return result, nil
}

// begin makes cancel the way to stop the session's request, unless the session has ended.
func (s *Session) begin(cancel context.CancelFunc) error {
	if why := s.link.Ended(); why != nil {
		return errEnded(why.Message)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing != "" {
		return errEnded(s.closing)
	}
	s.cancel = cancel
	return nil
}

// Cancel stops the request that is running or waiting for its turn, if there is one.
func (s *Session) Cancel() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel()
}

// Close stops what the session runs, rolls back its transaction and ends it.
func (s *Session) Close() { s.end("It was closed.") }

// end may be called more than once. The first reason is the one that later requests hear.
func (s *Session) end(reason string) {
	s.sessions.remove(s, reason)
	s.mu.Lock()
	s.closing = cmp.Or(s.closing, reason)
	s.cancel()
	s.mu.Unlock()
	select {
	case s.inUse <- struct{}{}:
	case <-time.After(handOver):
		s.link.Terminate(reason)
		s.inUse <- struct{}{}
	}
	defer s.free()
	s.close()
}
