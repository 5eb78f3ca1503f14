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

// A Link is the way into the gate from inside the process, for one request on one
// sandbox. What goes through it meets the same rules, limits and audit as the wire.
type Link struct {
	origin
	denial atomic.Pointer[Denial]
}

// Link returns a Link to a sandbox, on behalf of the client at address.
func (g *Gate) Link(sb sandbox.Sandbox, address string) *Link {
	l := &Link{}
	l.origin = g.origin(sb, address, l)
	return l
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
