package mariadb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/sqlgate/sqlgate/internal/wire"
)

// A frame is three bytes of length, a sequence number and a payload. One of
// maxFrame bytes is continued by the next.
const (
	headerSize = 4
	maxFrame   = mysql.MaxPayloadLen
)

// A command and a status flag that only MariaDB has.
const (
	comStmtBulkExecute = 0xfa
	statusANSIQuotes   = 0x8000
)

// capabilities are the handshake's flags, with MariaDB's own in the upper half.
type capabilities uint64

const (
	// capMySQL is clear if the upper half is in use.
	capMySQL         = mysql.CLIENT_LONG_PASSWORD
	capBulk          = 1 << 34
	capExtendedTypes = 1 << 35
	capCacheMetadata = 1 << 36

	// capsRelayed shape what is said after the login, so both legs must agree on them.
	// Compression is not offered, and a client that asks for it goes on without.
	capsRelayed = capBulk | capExtendedTypes | capCacheMetadata | capabilities(mysql.CLIENT_FOUND_ROWS|mysql.CLIENT_LONG_FLAG|
		mysql.CLIENT_LOCAL_FILES|mysql.CLIENT_IGNORE_SPACE|mysql.CLIENT_INTERACTIVE|mysql.CLIENT_TRANSACTIONS|mysql.CLIENT_MULTI_STATEMENTS|
		mysql.CLIENT_MULTI_RESULTS|mysql.CLIENT_PS_MULTI_RESULTS|mysql.CLIENT_SESSION_TRACK|mysql.CLIENT_DEPRECATE_EOF)
	// capsLogin matter only to the login, which each leg has to itself.
	capsLogin = capabilities(mysql.CLIENT_CONNECT_WITH_DB | mysql.CLIENT_PROTOCOL_41 | mysql.CLIENT_SECURE_CONNECTION | mysql.CLIENT_PLUGIN_AUTH)
)

func (c capabilities) has(flag uint32) bool { return uint32(c)&flag != 0 }

var errMalformed = errors.New("malformed packet")

func frameLength(header []byte) int { return int(header[0]) | int(header[1])<<8 | int(header[2])<<16 }

// A peer is one leg of a session.
type peer struct {
	*wire.Conn
	// seq numbers the next frame to the peer.
	seq    byte
	header [headerSize]byte
}

// putHeader starts a frame whose payload the caller writes.
func (p *peer) putHeader(length int) {
	p.header = [headerSize]byte{byte(length), byte(length >> 8), byte(length >> 16), p.seq}
	p.seq++
	p.Out.Put(p.header[:])
}

func (p *peer) put(payload []byte) {
	p.putHeader(len(payload))
	p.Out.Put(payload)
}

// nextHeader consumes a frame's header and returns the payload's length.
func (p *peer) nextHeader() (int, error) {
	header, err := p.In.Next(headerSize)
	if err != nil {
		return 0, err
	}
	p.seq = header[3] + 1
	return frameLength(header), nil
}

// next reads a packet that fits the buffer. It is valid until the next read.
func (p *peer) next() ([]byte, error) {
	length, err := p.nextHeader()
	if err != nil {
		return nil, err
	}
	return p.In.Next(length)
}

// request sends a command, which starts a new sequence.
func (p *peer) request(command byte, argument []byte) error {
	p.seq = 0
	p.putHeader(1 + len(argument))
	p.header[0] = command
	p.Out.Put(p.header[:1])
	p.Out.Put(argument)
	return p.Out.Flush()
}

// peekFrame returns the length and first byte of the next frame, and consumes nothing.
func (p *peer) peekFrame() (length int, first byte, err error) {
	frame, err := p.In.Peek(headerSize)
	if err != nil || frameLength(frame) == 0 {
		return 0, 0, err
	}
	if frame, err = p.In.Peek(headerSize + 1); err != nil {
		return 0, 0, err
	}
	return frameLength(frame), frame[headerSize], nil
}

// skip discards one packet, however many frames it has.
func (p *peer) skip() error {
	for {
		length, err := p.nextHeader()
		if err == nil {
			err = p.In.Discard(length)
		}
		if err != nil || length < maxFrame {
			return err
		}
	}
}

// endsRows reports whether a packet is the EOF or error after rows or column
// definitions. A row can start like an EOF only if it fills a frame.
func endsRows(length int, first byte) bool { return first >= mysql.EOF_HEADER && length < maxFrame }

// A decoder reads a payload. Past its end it gives zeros and sets short.
type decoder struct {
	rest  []byte
	short bool
}

func (d *decoder) bytes(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		d.rest, d.short = nil, true
		return nil
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) fixed(size uint64) uint64 { return mysql.FixedLengthInt(d.bytes(size)) }

// varint reads a length-encoded integer in a server's packet.
func (d *decoder) varint() uint64 {
	var longest [9]byte // The library reads on past the end of a short slice.
	copy(longest[:], d.rest)
	n, _, size := mysql.LengthEncodedInt(longest[:])
	d.bytes(uint64(size))
	return n
}

func (d *decoder) varstring() string { return string(d.bytes(d.varint())) }

// cstring reads up to a NUL, or to the end, as servers and clients both allow.
func (d *decoder) cstring() string {
	var text []byte
	text, d.rest, _ = bytes.Cut(d.rest, []byte{0})
	return string(text)
}

// An ending is an OK or EOF packet.
type ending struct {
	affected         uint64
	status, warnings uint16
	// statusAt is the offset of the status flags' lower byte.
	statusAt int
}

func decodeEnding(payload []byte) (e ending) {
	const classicEOF = 5 // an OK, even one marked as EOF, is longer
	d := decoder{rest: payload}
	if d.bytes(1); len(payload) == classicEOF {
		return ending{warnings: uint16(d.fixed(2)), status: uint16(d.fixed(2)), statusAt: classicEOF - 2}
	}
	e.affected = d.varint()
	d.varint() // the last insert id
	e.statusAt = len(payload) - len(d.rest)
	e.status, e.warnings = uint16(d.fixed(2)), uint16(d.fixed(2))
	return e
}

// withInfo returns an OK packet with another message. The changes to the session's state follow it.
func withInfo(ok, info []byte) []byte {
	const statusAndWarnings = 4
	infoAt := decodeEnding(ok).statusAt + statusAndWarnings
	d := decoder{rest: ok[min(infoAt, len(ok)):]}
	d.varstring()
	return slices.Concat(ok[:min(infoAt, len(ok))], mysql.PutLengthEncodedString(info), d.rest)
}

func encodeError(e *mysql.MyError) []byte {
	p := binary.LittleEndian.AppendUint16([]byte{mysql.ERR_HEADER}, e.Code)
	return append(p, "#"+e.State+e.Message...)
}

func decodeError(payload []byte) *mysql.MyError {
	d := decoder{rest: payload}
	d.bytes(1)
	e := &mysql.MyError{Code: uint16(d.fixed(2)), State: mysql.DEFAULT_MYSQL_STATE}
	if bytes.HasPrefix(d.rest, []byte("#")) && len(d.rest) >= len("#HY000") {
		e.State = string(d.bytes(uint64(len("#HY000")))[1:])
	}
	e.Message = string(d.rest)
	return e
}

func isError(payload []byte) bool { return len(payload) > 0 && payload[0] == mysql.ERR_HEADER }
