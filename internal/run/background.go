package run

import (
	"context"

	"github.com/sqlgate/sqlgate/internal/query"
)

// Connect starts a session for the gate's own work on a throw-away sandbox. Nobody else can
// find it, and its statements count against no rate. The caller closes it.
func (r *Runner) Connect(ctx context.Context, caller Caller) (*Session, error) {
	return r.newSession(caller, r.Proxy.BackgroundLink(caller.Sandbox, caller.Address)).logIn(ctx)
}

// Schema lists at most limit objects. It fails only with ErrBusy. No other request may be under way.
func (s *Session) Schema(ctx context.Context, limit int) (query.Schema, error) {
	s.inUse <- struct{}{}
	if err := s.begin(func() {}); err != nil {
		s.free()
		return query.Schema{}, errorf(ErrBusy, "the connection to the database server was closed")
	}
	return s.schema(ctx, limit, s.free)
}
