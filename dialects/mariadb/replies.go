package mariadb

import (
	"io"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/sqlgate/sqlgate/proxy"
)

// The functions here relay a reply up to its last packet, which they return
// unsent, for the caller to amend or replace. It is valid until the next read.

// outcome relays the results of a query or an execute.
func (s *session) outcome(rereads bool) ([]byte, error) {
	for {
		last, err := s.result()
		switch {
		case err != nil:
			return nil, err
		case !isError(last) && decodeEnding(last).status&mysql.SERVER_MORE_RESULTS_EXISTS != 0:
			s.forward(last)
		case rereads:
			return s.follow(last)
		default:
			return last, nil
		}
	}
}

func (s *session) result() ([]byte, error) {
	_, first, err := s.server.peekFrame()
	switch {
	case err != nil:
		return nil, err
	case first == mysql.OK_HEADER, first == mysql.ERR_HEADER:
		return s.server.next()
	case first == mysql.LocalInFile_HEADER:
		return s.file()
	case s.server.caps.has(mysql.CLIENT_DEPRECATE_EOF):
		// Nothing parts the column count, the definitions and the rows, and none starts like an EOF.
		return s.rows()
	}
	eof, err := s.rows()
	if err != nil || isError(eof) || decodeEnding(eof).status&mysql.SERVER_STATUS_CURSOR_EXISTS != 0 {
		return eof, err
	}
	s.forward(eof)
	return s.rows()
}

// file relays the server's request for a file on the client's disk, and the answer.
func (s *session) file() ([]byte, error) {
	request, err := s.server.next()
	if err != nil {
		return nil, err
	}
	if s.dropped != nil { // the client will never be asked
		s.server.put(nil)
		err = s.server.Out.Flush()
	} else {
		s.client.put(request)
		err = s.passFile()
	}
	if err != nil {
		return nil, err
	}
	return s.server.next()
}

// rows relays packets up to an EOF or an error, looking at nothing but their headers.
func (s *session) rows() ([]byte, error) {
	for {
		if err := s.passBuffered(); err != nil {
			return nil, err
		}
		length, first, err := s.server.peekFrame()
		switch {
		case err != nil:
			return nil, err
		case endsRows(length, first):
			return s.server.next()
		case headerSize+length > len(s.server.In.Buffered()):
			if err := s.passPacket(); err != nil {
				return nil, err
			}
		}
	}
}

// passBuffered renumbers, in place, the whole rows that have been read, and relays them in one copy.
func (s *session) passBuffered() error {
	buffered, seq, n := s.server.In.Buffered(), s.client.seq, 0
	for rest := buffered; len(rest) >= headerSize; rest = buffered[n:] {
		size := headerSize + frameLength(rest)
		if size > len(rest) || size > headerSize && rest[headerSize] >= mysql.EOF_HEADER {
			break
		}
		rest[headerSize-1] = seq
		seq++
		n += size
	}
	if n == 0 {
		return nil
	}
	if s.fits(n) {
		s.client.seq = seq
		return s.server.In.CopyTo(s.client.Out, n)
	}
	return s.server.In.Discard(n)
}

// passPacket streams one packet. The limit on results can act only between packets.
func (s *session) passPacket() error {
	for first := true; ; first = false {
		length, err := s.server.nextHeader()
		if err != nil {
			return err
		}
		if fits := s.fits(headerSize + length); first {
			s.torn = fits
		}
		to := io.Discard
		if s.torn {
			s.client.putHeader(length)
			to = s.client.Out
		}
		if err := s.server.In.CopyTo(to, length); err != nil {
			return err
		}
		if length < maxFrame {
			s.torn = false
			return nil
		}
	}
}

// fits counts n more bytes of the reply, and reports whether they may be relayed.
func (s *session) fits(n int) bool {
	if s.dropped == nil {
		s.dropped = s.Count(n)
	}
	return s.dropped == nil
}

// forward relays an OK or EOF packet that is not the reply's last.
func (s *session) forward(packet []byte) {
	if s.continued {
		packet[decodeEnding(packet).statusAt] |= byte(mysql.SERVER_MORE_RESULTS_EXISTS)
	}
	if s.fits(headerSize + len(packet)) {
		s.client.put(packet)
	}
}

// definitions relays the reply to a prepare. The id is 0 if it failed.
func (s *session) definitions() (id uint32, parameters uint64, last []byte, err error) {
	if last, err = s.server.next(); err != nil || isError(last) {
		return 0, 0, last, err
	}
	d := decoder{rest: last}
	d.bytes(1)
	id = uint32(d.fixed(4))
	columns, parameters := d.fixed(2), d.fixed(2)
	var following uint64
	for _, n := range [...]uint64{columns, parameters} {
		following += n
		if n > 0 && !s.server.caps.has(mysql.CLIENT_DEPRECATE_EOF) {
			following++
		}
	}
	s.client.put(last)
	for range following {
		if last, err = s.server.next(); err != nil {
			return 0, 0, nil, err
		}
		s.client.put(last)
	}
	return id, parameters, nil, nil
}

// conclude sends a reply's last packet, if it has one, and stops the clock. After
// an error the clock runs on, which makes the gate end the session on the server too.
func (s *session) conclude(last []byte, err error) error {
	if err != nil {
		return err
	}
	if len(last) > 0 && (last[0] == mysql.OK_HEADER || last[0] == mysql.EOF_HEADER) {
		s.server.status = decodeEnding(last).status
	}
	if denial := s.interruption(last); denial != nil {
		last = encodeError(s.refuse(denial))
	} else if isError(last) {
		last = s.explain(last)
	}
	if last != nil {
		s.client.put(last)
	}
	if s.note != nil {
		s.record(last)
	}
	s.dropped, s.continued = nil, false
	s.End(s.server.status&mysql.SERVER_STATUS_IN_TRANS != 0)
	return nil
}

// interruption returns the gate's reason if it cut the reply short. A write that
// finished before the cancel reached it keeps its own outcome.
// So does DO, which the server reports as a success even when it is stopped.
func (s *session) interruption(last []byte) *proxy.Denial {
	switch {
	case s.dropped != nil:
		return s.dropped
	case isError(last) && decodeError(last).Code == mysql.ER_QUERY_INTERRUPTED:
		return s.Stopped()
	case len(last) > 0 && last[0] == mysql.EOF_HEADER && !s.grows: // BENCHMARK() and others give a value when interrupted
		return s.Stopped()
	}
	return nil
}
