package wire

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// idleSize is what a source that cannot be polled, such as TLS, waits with in
// place of a full buffer.
const idleSize = 1 << 10

// ErrTooLong is returned for a Peek or Next of more than BufferSize bytes.
var ErrTooLong = errors.New("message does not fit the buffer")

// A Reader buffers input. Slices that it returns are valid until the next call
// that has to read from the source: any call that asks for more than is Buffered.
type Reader struct {
	src        io.Reader
	buf        *buffer
	start, end int
	feeds      *Writer

	raw     syscall.RawConn // set if src is a socket
	tryRead func(fd uintptr) bool
	rawErr  error
	idle    []byte
}

// NewReader returns a Reader of src.
func NewReader(src io.Reader) *Reader {
	r := &Reader{}
	r.tryRead = r.readSocket
	r.reset(src)
	return r
}

func (r *Reader) reset(src io.Reader) {
	r.src, r.raw, r.start, r.end = src, nil, 0, 0
	if socket, ok := src.(net.Conn); ok {
		r.raw = rawConn(socket)
	}
}

// Feeds names the writer to flush before each read from the source, or nil for none.
func (r *Reader) Feeds(w *Writer) { r.feeds = w }

// Buffered returns the bytes that can be had without waiting. It consumes nothing.
func (r *Reader) Buffered() []byte {
	if r.buf == nil {
		return nil
	}
	return r.buf[r.start:r.end]
}

// Peek waits for n bytes and returns them without consuming them.
func (r *Reader) Peek(n int) ([]byte, error) {
	if n < 0 || n > BufferSize {
		return nil, ErrTooLong
	}
	for r.end-r.start < n {
		if err := r.fill(); err != nil {
			return nil, err
		}
	}
	return r.Buffered()[:n:n], nil
}

// Next is Peek, but consumes the bytes.
func (r *Reader) Next(n int) ([]byte, error) {
	p, err := r.Peek(n)
	r.start += len(p)
	return p, err
}

// Read implements io.Reader.
func (r *Reader) Read(p []byte) (int, error) {
	chunk, err := r.chunk(len(p))
	return copy(p, chunk), err
}

// Discard consumes n bytes, however many that is.
func (r *Reader) Discard(n int) error { return r.CopyTo(io.Discard, n) }

// CopyTo streams n bytes to w, however many that is.
func (r *Reader) CopyTo(w io.Writer, n int) error {
	for n > 0 {
		chunk, err := r.chunk(n)
		if err != nil {
			return err
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}
		n -= len(chunk)
	}
	return nil
}

// chunk consumes between one and limit bytes.
func (r *Reader) chunk(limit int) ([]byte, error) {
	return r.Next(min(limit, max(1, r.end-r.start)))
}

func (r *Reader) fill() error {
	if r.feeds != nil {
		if err := r.feeds.Flush(); err != nil {
			return err
		}
	}
	if r.start > 0 {
		r.end = copy(r.buf[:], r.buf[r.start:r.end])
		r.start = 0
	}
	if r.raw == nil {
		return r.readStream()
	}
	if err := r.raw.Read(r.tryRead); err != nil {
		return err
	}
	return r.rawErr
}

// readSocket reports false to have the runtime wait until the socket is readable.
func (r *Reader) readSocket(fd uintptr) bool {
	if r.buf == nil {
		r.buf = getBuffer()
	}
	n, err := receive(fd, r.buf[r.end:])
	switch {
	case errors.Is(err, syscall.EAGAIN):
		r.Rest()
		return false
	case errors.Is(err, syscall.EINTR):
		r.rawErr = nil
	case err != nil:
		r.rawErr = os.NewSyscallError("read", err)
	case n == 0:
		r.rawErr = io.EOF
	default:
		r.end += n
		r.rawErr = nil
	}
	return true
}

func (r *Reader) readStream() error {
	if r.end > 0 {
		n, err := io.ReadAtLeast(r.src, r.buf[r.end:], 1)
		r.end += n
		return err
	}
	r.Rest()
	if r.idle == nil {
		r.idle = make([]byte, idleSize)
	}
	n, err := io.ReadAtLeast(r.src, r.idle, 1)
	if err != nil {
		return err
	}
	r.buf = getBuffer()
	r.end = copy(r.buf[:], r.idle[:n])
	return nil
}

// Rest gives the buffer back if all of it has been consumed, which ends the life of
// slices returned earlier. A Reader does so by itself whenever it waits; this is for
// one that is left alone instead, as the server's side of a protocol that takes turns is.
func (r *Reader) Rest() {
	if r.start == r.end && r.buf != nil {
		buffers.Put(r.buf)
		r.buf, r.start, r.end = nil, 0, 0
	}
}
