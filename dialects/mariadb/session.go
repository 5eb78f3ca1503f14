package mariadb

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"

	syntax "github.com/sqlgate/sqlgate/internal/syntax/mariadb"
	"github.com/sqlgate/sqlgate/proxy"
	"github.com/sqlgate/sqlgate/validator"
	rules "github.com/sqlgate/sqlgate/validator/mariadb"
)

// A session is one learner's connection. The protocol is half-duplex, so one
// goroutine serves it, a command at a time. The round trips have these shapes:
//
//	query, execute      -> results: each an OK, or columns, rows and an EOF; or an error
//	                       a result can first ask for a file, which the client then sends
//	prepare             -> an OK, then parameter and column definitions; or an error
//	fetch, field list   -> rows or definitions, and an EOF; or an error
//	long data, close    -> nothing
//	the rest            -> one packet
type session struct {
	*proxy.Session
	engine   *instance
	upstream *upstream
	front    *proxy.Client
	client   peer
	server   *client
	greeting greeting

	multiStatements bool
	// reading is how the server now reads text, and settings are the values behind it.
	reading  rules.Connection
	settings settings

	prepared     map[uint32]*prepared
	lastPrepared uint32
	longData     int // of all of them

	// grows is set if the current command can add to storage.
	grows bool
	// continued is set while more of the client's packet waits behind the part that is running.
	continued bool
	// dropped is why the rest of the current reply is being thrown away.
	dropped *proxy.Denial
	// torn is set while the client has part of a packet, so no other can follow.
	torn bool
	// note is nil unless the current command is recorded.
	note *note

	// cancelling is held while a KILL QUERY is on its way, so that it cannot hit the next statement.
	cancelling sync.Mutex
}

// relay serves commands until the connection ends. An error that is a
// *proxy.Denial is for the client to hear.
func (s *session) relay(ctx context.Context) error {
	err := s.Relay(s.server.Conn, s, func() error {
		s.client.In.Feeds(s.client.Out)
		return s.commands(ctx)
	}, nil)
	s.abandonNote()
	if denial := s.Stopped(); denial != nil && !s.torn {
		return denial
	}
	return err
}

func (s *session) mode() syntax.Mode {
	return syntax.Mode{Version: s.reading.Version, ANSIQuotes: s.reading.ANSIQuotes, NoBackslashEscapes: s.reading.NoBackslashEscapes}
}

// begin starts the clock for a command. conclude stops it.
func (s *session) begin(grows bool) {
	s.cancelling.Lock()
	defer s.cancelling.Unlock()
	s.grows = grows
	s.Begin(grows)
}

// Cancel implements proxy.Backend.
func (s *session) Cancel(ctx context.Context) error {
	s.cancelling.Lock()
	defer s.cancelling.Unlock()
	if s.Stopped() == nil { // it has ended by itself
		return nil
	}
	return s.killOwn(ctx, true)
}

// Kill implements proxy.Backend.
func (s *session) Kill(ctx context.Context) error { return s.killOwn(ctx, false) }

func (s *session) killOwn(ctx context.Context, onlyQuery bool) error {
	_, err := s.upstream.kill(ctx, s.Sandbox.Database.Name, uint64(s.server.server.id), onlyQuery)
	return err
}

// killKey holds the sandbox's id, so a learner can name only their own connections.
func (s *session) killKey(k syntax.Kill) string {
	return fmt.Sprintf("mariadb/%s/%d/%t", s.Sandbox.ID, k.ID, k.Query)
}

// acceptKills lets the learner's other connections, on any gate, stop this one by the id in its greeting.
func (s *session) acceptKills() {
	id := uint64(s.greeting.id)
	s.OnCancel(s.killKey(syntax.Kill{ID: id, Query: true}), func(ctx context.Context) error { return s.killOwn(ctx, true) })
	s.OnCancel(s.killKey(syntax.Kill{ID: id}), func(ctx context.Context) error {
		s.Terminate("Connection was killed")
		return s.Kill(ctx)
	})
}

// kill serves a learner's KILL. The id is a greeting's, or else what CONNECTION_ID() gave.
func (s *session) kill(ctx context.Context, k syntax.Kill) error {
	if s.ReadOnlyLink() { // It would undo the work of a connection that can write.
		var v validator.Verdict
		s.Policy().Write(&v, "KILL")
		return s.deny(s.Enforce(v, []byte("KILL")))
	}
	var found bool
	if k.ID >= firstGateID {
		// Whether another gate had the connection is not reported back.
		found = s.front.Cancel(ctx, s.killKey(k)) || s.engine.config().Registry != ""
	} else {
		var err error
		if found, err = s.upstream.kill(ctx, s.Sandbox.Database.Name, k.ID, k.Query); err != nil {
			return s.deny(s.Unavailable(err))
		}
	}
	if !found {
		return s.fail(mysql.NewError(mysql.ER_NO_SUCH_THREAD, fmt.Sprint("Unknown thread id: ", k.ID)))
	}
	return s.simple(mysql.COM_PING, nil)
}
