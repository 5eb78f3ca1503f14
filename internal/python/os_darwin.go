package python

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const descriptorDir = "/dev/fd"

// OwnProgram returns the path of the running program.
func OwnProgram() (string, error) { return os.Executable() }

// limitMemory ends this process once it has grown by that much. It has to watch itself, as RLIMIT_DATA does not cover mapped memory on macOS.
func limitMemory(more int64) error {
	var start, now unix.Rusage
	err := unix.Getrusage(unix.RUSAGE_SELF, &start)
	go func() {
		for range time.Tick(weighPause) {
			if unix.Getrusage(unix.RUSAGE_SELF, &now) != nil || now.Maxrss-start.Maxrss > more {
				os.Exit(1)
			}
		}
	}()
	return err
}

// memoryOf is never known, as macOS tells another process's memory only through libproc.
func memoryOf(int) int64 { return 0 }
