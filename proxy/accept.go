package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"runtime/debug"
	"slices"
	"time"

	"github.com/pires/go-proxyproto"

	"github.com/sqlgate/sqlgate/internal/wire"
)

const (
	// acceptPause is the wait after a failed accept, as when descriptors have run out.
	acceptPause = 50 * time.Millisecond
	// anonymousPerClient allows for the connections that MongoDB drivers keep
	// beside their own and never log in on.
	anonymousPerClient = 2
	minAnonymous       = 256
)

// Accept serves an engine's clients until the listener is closed.
func (g *Gate) Accept(ctx context.Context, engine string, listener net.Listener) {
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			g.Log.Warn("cannot accept a connection", "engine", engine, "error", err)
			time.Sleep(acceptPause)
			continue
		}
		g.serve(ctx, &Client{Conn: wire.NewConn(socket), engine: engine, address: hostOf(socket.RemoteAddr())})
	}
}

func (g *Gate) serve(ctx context.Context, c *Client) {
	c.gate = g
	c.extendLogin(g.Config().LoginTimeout)

	g.mu.Lock()
	defer g.mu.Unlock()
	if g.draining.Load() {
		_ = c.Close()
		return
	}
	// Dropping the oldest, not the newest, keeps stalled connections from locking everyone out.
	if g.anonymous.Len() >= max(minAnonymous, anonymousPerClient*g.Config().MaxClients) {
		oldest, _ := g.anonymous.Remove(g.anonymous.Front()).(*Client)
		_ = oldest.Close()
	}
	c.waiting = g.anonymous.PushBack(c)
	handler := g.handlers[c.engine]
	g.running.Go(func() {
		defer c.finish()
		if err := g.guard(func() error { return c.run(ctx, handler) }); err != nil {
			g.Log.Debug("connection ended", "engine", c.engine, "client", c.address, "error", err)
		}
	})
}

// guard keeps a panic to the connection that caused it.
func (g *Gate) guard(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			g.metrics.panics.Inc()
			g.Log.Error("panic in a connection", "panic", p, "stack", string(debug.Stack()))
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return f()
}

func (c *Client) run(ctx context.Context, handler Handler) error {
	if c.link == nil && c.gate.Trusts(c.Socket.RemoteAddr()) {
		if err := c.readProxyHeader(); err != nil {
			return fmt.Errorf("PROXY header: %w", err)
		}
	}
	return handler.Serve(ctx, c)
}

func (c *Client) finish() {
	c.gate.mu.Lock()
	c.gate.anonymous.Remove(c.waiting)
	c.gate.mu.Unlock()
	if c.session != nil {
		c.session.Close()
	}
	_ = c.Socket.SetWriteDeadline(time.Now().Add(farewellTime))
	_ = c.Out.Flush() // The client may be gone.
	_ = c.Close()
}

// Trusts reports whether connections from the address start with a PROXY protocol header.
func (g *Gate) Trusts(addr net.Addr) bool {
	tcp, ok := addr.(*net.TCPAddr)
	return ok && slices.ContainsFunc(g.Config().TrustedProxies, func(p netip.Prefix) bool {
		return p.Contains(tcp.AddrPort().Addr().Unmap())
	})
}

// readProxyHeader consumes exactly the header, so the socket can still be read directly.
func (c *Client) readProxyHeader() error {
	peeker := &peeker{in: c.In}
	buffered := bufio.NewReader(peeker)
	header, err := proxyproto.Read(buffered)
	if err != nil {
		return err
	}
	if err := c.In.Discard(peeker.seen - buffered.Buffered()); err != nil {
		return err
	}
	if header.Command.IsProxy() && header.SourceAddr != nil {
		c.address = hostOf(header.SourceAddr)
	}
	return nil
}

// A peeker reads ahead in a wire.Reader without consuming anything.
type peeker struct {
	in   *wire.Reader
	seen int
}

func (p *peeker) Read(to []byte) (int, error) {
	if _, err := p.in.Peek(p.seen + 1); err != nil {
		return 0, err
	}
	n := copy(to, p.in.Buffered()[p.seen:])
	p.seen += n
	return n, nil
}

func hostOf(addr net.Addr) string {
	host, _, _ := net.SplitHostPort(addr.String()) // Only TCP addresses have one.
	return host
}
