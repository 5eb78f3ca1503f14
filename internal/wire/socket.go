package wire

import (
	"errors"
	"net"
	"os"
	"syscall"
)

// rawConn returns the means to poll a socket, or nil for another connection, such as TLS.
func rawConn(stream net.Conn) syscall.RawConn {
	if socket, ok := stream.(syscall.Conn); ok {
		if raw, err := socket.SyscallConn(); err == nil {
			return raw
		}
	}
	return nil
}

// A socketWriter writes as a net.Conn does, but through this package's system call.
type socketWriter struct {
	raw  syscall.RawConn
	try  func(fd uintptr) bool
	left []byte
	err  error
}

func newSocketWriter(raw syscall.RawConn) *socketWriter {
	w := &socketWriter{raw: raw}
	w.try = w.send // Binding the method once saves an allocation on each write.
	return w
}

func (w *socketWriter) Write(p []byte) (int, error) {
	w.left, w.err = p, nil
	err := w.raw.Write(w.try)
	n := len(p) - len(w.left)
	w.left = nil
	if err == nil {
		err = w.err
	}
	return n, err
}

// send reports false to have the runtime wait until the socket is writable.
func (w *socketWriter) send(fd uintptr) bool {
	for len(w.left) > 0 {
		n, err := send(fd, w.left[:min(len(w.left), maxSend)])
		switch {
		case err == nil:
			w.left = w.left[n:]
		case errors.Is(err, syscall.EAGAIN):
			return false
		case !errors.Is(err, syscall.EINTR):
			w.err = os.NewSyscallError("write", err)
			return true
		}
	}
	return true
}

// maxSend keeps each system call short.
const maxSend = 4 * BufferSize
