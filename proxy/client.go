package proxy

import (
	"container/list"
	"context"
	"crypto/tls"
	"errors"
	"time"

	"github.com/sqlgate/sqlgate/internal/wire"
)

// A Client is a connection to a listener. Until it logs in, the login deadline
// applies, and its handler should read only what In.Next can return.
type Client struct {
	*wire.Conn

	gate    *Gate
	engine  string
	address string
	link    *Link // set if the client is the HTTP API
	secure  bool
	waiting *list.Element
	session *Session
}

// OffersTLS reports whether StartTLS can be called.
func (c *Client) OffersTLS() bool {
	return c.link == nil && !c.secure && c.gate.Config().Certificate != nil
}

// StartTLS runs the server's side of a TLS handshake, offering the given ALPN protocols.
func (c *Client) StartTLS(ctx context.Context, protocols ...string) error {
	if !c.OffersTLS() {
		return errors.New("the client started TLS, which is not on offer")
	}
	err := c.Conn.StartTLS(ctx, tls.Server, c.gate.TLSConfig(protocols...))
	c.secure = err == nil
	return err
}

// SniffTLS starts TLS if the client opens with a TLS handshake record. It waits
// for the first three bytes, so it is for protocols in which the client speaks first.
func (c *Client) SniffTLS(ctx context.Context, protocols ...string) error {
	const handshakeRecord, versionMajor, highestMinor = 0x16, 3, 4
	first, err := c.In.Peek(1)
	if err != nil || first[0] != handshakeRecord {
		return err
	}
	// A MongoDB message can start with these bytes only if it is far longer than any hello.
	start, err := c.In.Peek(3)
	if err != nil || start[1] != versionMajor || start[2] == 0 || start[2] > highestMinor {
		return err
	}
	return c.StartTLS(ctx, protocols...)
}

// TLSConfig returns a server configuration that follows reloads of the certificate.
func (g *Gate) TLSConfig(protocols ...string) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		NextProtos: protocols,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			return g.Config().Certificate, nil
		},
	}
}

// Linger gives a connection that has not logged in as long as an idle one, from
// now. It is for the heartbeats of connections that never log in.
func (c *Client) Linger() {
	if c.session == nil {
		c.extendLogin(c.gate.Config().Profile("").Limits.IdleTimeout)
	}
}

func (c *Client) extendLogin(d time.Duration) {
	_ = c.Socket.SetDeadline(time.Now().Add(d)) // It fails only on a closed socket, and then so does the next read.
}
