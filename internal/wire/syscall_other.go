//go:build !linux || race || 386

package wire

import "syscall"

// The race detector needs these too: they tell it that a write comes before the read of its bytes.

func receive(fd uintptr, p []byte) (int, error) { return syscall.Read(int(fd), p) }

func send(fd uintptr, p []byte) (int, error) { return syscall.Write(int(fd), p) }
