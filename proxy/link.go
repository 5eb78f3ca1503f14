package proxy

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"syscall"

	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/internal/wire"
)

// A Link is the way into the gate from inside the process, for one connection to one
// sandbox. What goes through it meets the same rules, limits and audit as the wire.
// Only max_connections does not count it, so that a learner whose program has used up
// every connection can still get in. Whoever makes links must bound their number.
type Link struct {
	origin
	id      string
	lasting bool
	// background is set if the link lasts only for one piece of the gate's own work.
	background bool
	readOnly   bool

	session atomic.Pointer[Session]
	denial  atomic.Pointer[Denial]
	// unmetered is set while the link's client sends statements of its own.
	unmetered atomic.Bool
	// staff names who makes the current request. It is nil for the sandbox's own user.
	staff atomic.Pointer[string]
	// agent names a program that makes it for that user.
	agent atomic.Pointer[string]

	// life ends with the link's session. Its cause is a *Denial.
	life context.Context
	end  context.CancelCauseFunc
}

// Link returns a Link to a sandbox for one request, on behalf of the client at address.
func (g *Gate) Link(sb sandbox.Sandbox, address string) *Link {
	l := &Link{id: newConnectionID()}
	l.origin = g.origin(sb, address, l)
	l.life, l.end = context.WithCancelCause(context.Background())
	return l
}

// LastingLink is Link for a connection that serves one request after another.
func (g *Gate) LastingLink(sb sandbox.Sandbox, address string) *Link {
	l := g.Link(sb, address)
	l.lasting = true
	return l
}

// BackgroundLink is LastingLink for one piece of the gate's own work, on a sandbox that may be a
// throw-away one. statement_rate does not count it.
func (g *Gate) BackgroundLink(sb sandbox.Sandbox, address string) *Link {
	l := g.LastingLink(sb, address)
	l.background = true
	l.unmetered.Store(true)
	return l
}

// ActAs names the member of staff whose statements follow, or with "" says that they are the sandbox's own user's.
func (l *Link) ActAs(staff string) {
	if staff == "" {
		l.staff.Store(nil)
	} else {
		l.staff.Store(&staff)
	}
}

// staffName may be called on the nil Link of a wire connection.
func (l *Link) staffName() string {
	if l != nil {
		if name := l.staff.Load(); name != nil {
			return *name
		}
	}
	return ""
}

// ActThrough names the program that sends the following statements for the sandbox's own user, or with "" says that none does.
func (l *Link) ActThrough(agent string) { l.agent.Store(&agent) }

// agentName may be called on the nil Link of a wire connection.
func (l *Link) agentName() string {
	if l != nil {
		if name := l.agent.Load(); name != nil {
			return *name
		}
	}
	return ""
}

// OnlyRead puts the link under the read-only form of its policy. Call it before any other method.
// The upstream account keeps its rights, so what a routine writes is for the link's client to stop.
func (l *Link) OnlyRead() { l.readOnly = true }

// ReadOnlyLink reports whether this connection may only read, whatever its sandbox's others may.
func (o *origin) ReadOnlyLink() bool { return o.link != nil && o.link.readOnly }

// ID returns the id under which Connections lists the link.
func (l *Link) ID() string { return l.id }

// Lasting reports whether the link serves one request after another.
func (l *Link) Lasting() bool { return l.lasting }

// ForOneRequest reports whether the session is that of a Link that ends with the request it serves.
func (s *Session) ForOneRequest() bool {
	return s.link != nil && (!s.link.lasting || s.link.background)
}

// Dial connects to the engine's Handler. The caller logs in as a learner would,
// with Sandbox.Database.Name and Sandbox.Password, and without TLS.
func (l *Link) Dial(ctx context.Context) (net.Conn, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	l.gate.serve(context.WithoutCancel(ctx), &Client{Conn: wire.NewConn(theirs), engine: l.Sandbox.Engine, address: l.address, link: l})
	return ours, nil
}

// Open starts a session with no connection, for an engine that runs inside the
// gate. The caller calls Attach first and Close last.
func (l *Link) Open() (*Session, *Denial) { return l.gate.open(l.origin, nil) }

// Denial returns the latest denial on the link's connections, or nil. When a query
// fails, it gives what the protocol's error could not carry.
func (l *Link) Denial() *Denial { return l.denial.Load() }

// ClearDenial forgets the latest denial, so that it is not taken for the next statement's.
// The reason for the session's end stays.
func (l *Link) ClearDenial() {
	if d := l.denial.Load(); l.life.Err() == nil {
		l.denial.CompareAndSwap(d, nil)
	}
}

// Unmetered runs f, whose statements are not the learner's and so do not count against statement_rate.
func (l *Link) Unmetered(f func()) {
	l.unmetered.Store(true)
	defer l.unmetered.Store(l.background)
	f()
}

// Interrupt cancels the statement that is running, if one is, which then fails for that reason.
func (l *Link) Interrupt(why *Denial) {
	if l.life.Err() != nil { // The statement fails for the reason that the session ended.
		return
	}
	if s := l.session.Load(); s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.pending > 0 && s.stopped == nil {
			s.interrupt(l.note(why))
		}
	}
}

// Terminate ends the link's session, if it has one yet, for the reason given.
func (l *Link) Terminate(reason string) {
	if s := l.session.Load(); s != nil {
		s.Terminate(reason)
	}
}

// Context returns a context that ends when the link's session does.
func (l *Link) Context() context.Context { return l.life }

// Ended returns why the link's session has ended, or nil. Call it between statements.
func (l *Link) Ended() *Denial {
	if s := l.session.Load(); s != nil {
		s.mu.Lock()
		// Nothing reads from the server while a half-duplex session is idle.
		if s.halfDuplex && s.upstream.HungUp() {
			s.end(connectionLost())
		}
		s.mu.Unlock()
	}
	why, _ := errors.AsType[*Denial](context.Cause(l.life))
	return why
}

func connectionLost() *Denial {
	return &Denial{Kind: Ended, Message: "The connection to the database server was closed."}
}

func (l *Link) note(d *Denial) *Denial {
	if l != nil {
		l.denial.Store(d)
	}
	return d
}

// socketPair is used in place of net.Pipe, which has no buffer and so would
// deadlock a client that is still writing when its error is sent.
func socketPair() (a, b net.Conn, err error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	fileA, fileB := os.NewFile(uintptr(fds[0]), "link"), os.NewFile(uintptr(fds[1]), "link")
	defer fileA.Close()
	defer fileB.Close()
	if a, err = net.FileConn(fileA); err != nil {
		return nil, nil, err
	}
	if b, err = net.FileConn(fileB); err != nil {
		return nil, nil, errors.Join(err, a.Close())
	}
	return a, b, nil
}
