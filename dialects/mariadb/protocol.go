package mariadb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/sqlgate/sqlgate/internal/wire"
)

// A frame is three bytes of length, a sequence number and a payload. One of
// maxFrame bytes is continued by the next.
const (
	headerSize = 4
	maxFrame   = 1<<24 - 1
)

// Commands, by their first byte.
const (
	comQuit            = 0x01
	comInitDB          = 0x02
	comQuery           = 0x03
	comFieldList       = 0x04
	comRefresh         = 0x07
	comShutdown        = 0x08
	comStatistics      = 0x09
	comProcessInfo     = 0x0a
	comProcessKill     = 0x0c
	comDebug           = 0x0d
	comPing            = 0x0e
	comChangeUser      = 0x11
	comBinlogDump      = 0x12
	comRegisterSlave   = 0x15
	comStmtPrepare     = 0x16
	comStmtExecute     = 0x17
	comStmtLongData    = 0x18
	comStmtClose       = 0x19
	comStmtReset       = 0x1a
	comSetOption       = 0x1b
	comStmtFetch       = 0x1c
	comResetConnection = 0x1f
	comStmtBulkExecute = 0xfa
)

// Replies, by their first byte.
const (
	markOK    = 0x00
	markFile  = 0xfb
	markEOF   = 0xfe // during a login, a request to switch plugins
	markError = 0xff
)

// Status flags of OK and EOF packets.
const (
	statusInTransaction      = 0x0001
	statusAutocommit         = 0x0002
	statusMoreResults        = 0x0008
	statusCursorExists       = 0x0040
	statusNoBackslashEscapes = 0x0200
	statusANSIQuotes         = 0x8000
)

// capabilities are the handshake's flags, with MariaDB's own in the upper half.
type capabilities uint64

const (
	capMySQL           capabilities = 1 << 0
	capFoundRows       capabilities = 1 << 1
	capLongFlag        capabilities = 1 << 2
	capConnectWithDB   capabilities = 1 << 3
	capLocalFiles      capabilities = 1 << 7
	capIgnoreSpace     capabilities = 1 << 8
	capProtocol41      capabilities = 1 << 9
	capInteractive     capabilities = 1 << 10
	capTLS             capabilities = 1 << 11
	capTransactions    capabilities = 1 << 13
	capSecure          capabilities = 1 << 15
	capMultiStatements capabilities = 1 << 16
	capMultiResults    capabilities = 1 << 17
	capPSMultiResults  capabilities = 1 << 18
	capPluginAuth      capabilities = 1 << 19
	capConnectAttrs    capabilities = 1 << 20
	capLongAuthData    capabilities = 1 << 21
	capSessionTrack    capabilities = 1 << 23
	capDeprecateEOF    capabilities = 1 << 24
	capBulk            capabilities = 1 << 34
	capExtendedTypes   capabilities = 1 << 35
	capCacheMetadata   capabilities = 1 << 36

	// capsRelayed shape what is said after the login, so both legs must agree on them.
	capsRelayed = capFoundRows | capLongFlag | capLocalFiles | capIgnoreSpace | capInteractive | capTransactions |
		capMultiStatements | capMultiResults | capPSMultiResults | capSessionTrack | capDeprecateEOF |
		capBulk | capExtendedTypes | capCacheMetadata
	// capsLogin matter only to the login, which each leg has to itself.
	capsLogin = capConnectWithDB | capProtocol41 | capSecure | capPluginAuth
)

func (c capabilities) has(flag capabilities) bool { return c&flag != 0 }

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
// definitions. A row can start with markEOF only if it fills a frame.
func endsRows(length int, first byte) bool { return first >= markEOF && length < maxFrame }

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

func (d *decoder) fixed(size uint64) uint64 {
	var n uint64
	for i, b := range d.bytes(size) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

// varint reads a length-encoded integer.
func (d *decoder) varint() uint64 {
	switch first := d.fixed(1); first {
	case 0xfc:
		return d.fixed(2)
	case 0xfd:
		return d.fixed(3)
	case 0xfe:
		return d.fixed(8)
	default:
		return first
	}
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

// A serverError is an error packet.
type serverError struct {
	code    uint16
	state   string
	message string
}

func (e *serverError) Error() string { return fmt.Sprintf("error %d: %s", e.code, e.message) }

func (e *serverError) encode() []byte {
	p := binary.LittleEndian.AppendUint16([]byte{markError}, e.code)
	return append(p, "#"+e.state+e.message...)
}

func decodeError(payload []byte) *serverError {
	d := decoder{rest: payload}
	d.bytes(1)
	e := &serverError{code: uint16(d.fixed(2)), state: "HY000"}
	if bytes.HasPrefix(d.rest, []byte("#")) && len(d.rest) >= len("#HY000") {
		e.state = string(d.bytes(uint64(len("#HY000")))[1:])
	}
	e.message = string(d.rest)
	return e
}

func isError(payload []byte) bool { return len(payload) > 0 && payload[0] == markError }
