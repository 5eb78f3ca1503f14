package wire

import (
	"io"
	"net"
)

// directSize is the length from which a write skips an empty buffer.
const directSize = BufferSize / 4

// A Writer buffers output. After an error, every call returns that error, so a
// caller may check only the last.
type Writer struct {
	dst io.Writer
	buf *buffer
	n   int
	err error
}

// NewWriter returns a Writer to dst.
func NewWriter(dst io.Writer) *Writer {
	if socket, ok := dst.(net.Conn); ok {
		if raw := rawConn(socket); raw != nil {
			dst = newSocketWriter(raw)
		}
	}
	return &Writer{dst: dst}
}

// Write implements io.Writer.
func (w *Writer) Write(p []byte) (int, error) {
	w.Put(p)
	if w.err != nil {
		return 0, w.err
	}
	return len(p), nil
}

// Put is Write for callers that leave the error to the next Flush.
func (w *Writer) Put(p []byte) {
	for len(p) > 0 && w.err == nil {
		if w.n == 0 && len(p) >= directSize {
			_, w.err = w.dst.Write(p)
			return
		}
		if w.buf == nil {
			w.buf = getBuffer()
		}
		n := copy(w.buf[w.n:], p)
		w.n += n
		p = p[n:]
		if w.n == BufferSize {
			w.err = w.Flush()
		}
	}
}

// Flush sends what is buffered.
func (w *Writer) Flush() error {
	if w.n > 0 && w.err == nil {
		_, w.err = w.dst.Write(w.buf[:w.n])
		buffers.Put(w.buf)
		w.buf, w.n = nil, 0
	}
	return w.err
}
