//go:build !race && !386

package wire

import (
	"syscall"
	"unsafe"
)

// These calls never block, as the runtime's sockets are non-blocking, so they skip
// the scheduler. Told of a call, it wakes its monitor thread, which then takes
// the processor away from any call that lasts as long as a loopback write does.
// recvfrom and sendto also skip the file layer that read and write go through.

func receive(fd uintptr, p []byte) (int, error) {
	return result(syscall.RawSyscall6(syscall.SYS_RECVFROM, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), 0, 0, 0))
}

func send(fd uintptr, p []byte) (int, error) {
	return result(syscall.RawSyscall6(syscall.SYS_SENDTO, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), syscall.MSG_NOSIGNAL, 0, 0))
}

func result(n, _ uintptr, errno syscall.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
