package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/sqlgate/sqlgate/internal/wire"
	"github.com/sqlgate/sqlgate/proxy"
)

// A start-up packet has a length and then one of these, or another protocol version.
const (
	protocol30    = 3 << 16
	protocol32    = protocol30 | 2
	cancelRequest = 1234<<16 | 5678
	sslRequest    = 1234<<16 | 5679
	gssRequest    = 1234<<16 | 5680
)

const (
	// maxStartup is the server's own bound on what comes before a login.
	maxStartup = 10_000
	alpn       = "postgresql"
	// mechanism is the only one offered, so there is no channel binding.
	mechanism = "SCRAM-SHA-256"
)

// errCancelServed ends a connection that was opened only to carry a cancel request.
var errCancelServed = errors.New("served a cancel request")

// A startup is what a client asks for as it connects.
type startup struct {
	version                              uint32
	user, database, options, replication string
	settings                             []setting
	extensions                           []string // of the protocol; the gate knows none
}

type setting struct{ name, value string }

// greet reads packets up to the start-up message, turning TLS on if asked.
func greet(ctx context.Context, client *proxy.Client) (startup, error) {
	if err := client.SniffTLS(ctx, alpn); err != nil {
		return startup{}, err
	}
	for range 3 { // GSS and TLS may each be asked for once
		code, body, err := readPacket(client.In)
		switch {
		case err != nil:
			return startup{}, err
		case code == cancelRequest:
			if len(body) <= len("pid.")+longSecret {
				client.Cancel(ctx, cancelKey(body))
			}
			return startup{}, errCancelServed
		case code == sslRequest && client.OffersTLS():
			client.Out.Put([]byte("S"))
			if err := client.StartTLS(ctx, alpn); err != nil {
				return startup{}, err
			}
		case code == sslRequest || code == gssRequest:
			client.Out.Put([]byte("N"))
		default:
			return parseStartup(code, string(body))
		}
	}
	return startup{}, violation("invalid startup packet layout: expected a protocol version")
}

func readPacket(in *wire.Reader) (code uint32, body []byte, err error) {
	header, err := in.Peek(4)
	if err != nil {
		return 0, nil, err
	}
	size := binary.BigEndian.Uint32(header)
	if size < 8 || size > maxStartup {
		return 0, nil, violation("invalid length of startup packet")
	}
	packet, err := in.Next(int(size))
	if err != nil {
		return 0, nil, err
	}
	return binary.BigEndian.Uint32(packet[4:]), packet[8:], nil
}

func parseStartup(version uint32, body string) (startup, error) {
	s := startup{version: version}
	if version>>16 != 3 {
		return s, &failure{code: featureNotSupported, message: fmt.Sprintf("unsupported frontend protocol %d.%d: server supports 3.0 to 3.2", version>>16, version&0xffff)}
	}
	for body != "\x00" {
		name, rest, _ := strings.Cut(body, "\x00")
		value, rest, terminated := strings.Cut(rest, "\x00")
		body = rest
		if !terminated || name == "" {
			return s, violation("invalid startup packet layout: expected terminator as last byte")
		}
		switch {
		case name == "user":
			s.user = value
		case name == "database":
			s.database = value
		case name == "options":
			s.options = value
		case name == "replication":
			s.replication = value
		case strings.HasPrefix(name, "_pq_."):
			s.extensions = append(s.extensions, name)
		default:
			s.settings = append(s.settings, setting{name, value})
		}
	}
	if s.user == "" {
		return s, &failure{code: invalidAuthorization, message: "no PostgreSQL user name specified in startup packet"}
	}
	return s, nil
}

// negotiate tells a client that asked for more than the gate has what it gets.
// The upstream leg always speaks 3.0, from which 3.2 differs only in cancel keys.
func (s *startup) negotiate(out *wire.Writer) {
	if s.version <= protocol32 && len(s.extensions) == 0 {
		return
	}
	s.version = min(s.version, protocol32)
	// Despite the field's name, servers send the whole version, and libpq expects that.
	put(out, &pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: s.version, UnrecognizedOptions: s.extensions})
}

func authenticate(ctx context.Context, client *proxy.Client, user string) (*proxy.Session, error) {
	put(client.Out, &pgproto3.AuthenticationSASL{AuthMechanisms: []string{mechanism}})
	body, err := readPassword(client.In)
	if err != nil {
		return nil, err
	}
	var first pgproto3.SASLInitialResponse
	if first.Decode(body) != nil || first.AuthMechanism != mechanism {
		return nil, violation("client selected an invalid SASL authentication mechanism")
	}
	login, challenge, denial := client.SCRAM(ctx, user, first.Data)
	if denial != nil {
		return nil, loginFailure(denial, user)
	}
	put(client.Out, &pgproto3.AuthenticationSASLContinue{Data: challenge})
	if body, err = readPassword(client.In); err != nil {
		return nil, err
	}
	session, proof, denial := login.Finish(ctx, body)
	if denial != nil {
		return nil, loginFailure(denial, user)
	}
	put(client.Out, &pgproto3.AuthenticationSASLFinal{Data: proof}, &pgproto3.AuthenticationOk{})
	return session, nil
}

func readPassword(in *wire.Reader) ([]byte, error) {
	kind, size, err := peekHeader(in)
	if err != nil {
		return nil, err
	}
	if kind != msgPassword || size > maxStartup {
		return nil, violation(fmt.Sprintf("expected SASL response, got message type %d", kind))
	}
	message, err := in.Next(size)
	if err != nil {
		return nil, err
	}
	return message[headerSize:], nil
}

func loginFailure(d *proxy.Denial, user string) *failure {
	if d.Kind == proxy.WrongPassword {
		return &failure{code: invalidPassword, message: fmt.Sprintf(`password authentication failed for user "%.63s"`, user)}
	}
	return denied(d)
}
