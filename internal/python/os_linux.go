package python

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const descriptorDir = "/proc/self/fd"

// OwnProgram returns a path to the running program, which stays right when an upgrade replaces its file.
func OwnProgram() (string, error) { return "/proc/self/exe", nil }

// limitMemory lets this process map that much more than it has. RLIMIT_AS would not do, since Go reserves far more than it uses.
func limitMemory(more int64) error {
	// A machine that runs out of memory should lose this process first. Some containers do not allow the wish.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	_, data, err := readUsage(os.Getpid())
	if err != nil {
		return err
	}
	limit := uint64(data + more) //nolint:gosec // Both are positive.
	return unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: limit, Max: limit})
}

// memoryOf returns the resident memory that a process shares with no other, or 0 if it has ended.
func memoryOf(pid int) int64 {
	private, _, _ := readUsage(pid)
	return private
}

func readUsage(pid int) (private, data int64, err error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if err != nil {
		return 0, 0, err
	}
	var resident, shared, unused int64
	_, err = fmt.Sscan(string(text), &unused, &resident, &shared, &unused, &unused, &data)
	page := int64(os.Getpagesize())
	return (resident - shared) * page, data * page, err
}
