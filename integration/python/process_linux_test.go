package python

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

// read gives the contents of all files under /proc that match a pattern.
func read(pattern string, args ...any) string {
	var all strings.Builder
	files, _ := filepath.Glob("/proc/" + fmt.Sprintf(pattern, args...)) // The patterns are well formed.
	for _, file := range files {
		text, _ := os.ReadFile(file) // Its process may have ended.
		all.Write(text)
	}
	return all.String()
}

func TestTheChildHoldsNothingOfTheGates(t *testing.T) {
	// The gate runs from a file that an upgrade then replaces, and inherits a descriptor.
	installed := filepath.Join(t.TempDir(), "sqlgate")
	wrapper := []string{"sh", "-c", `cp "$1" "$0" && shift && exec "$0" "$@" 9<"$0"`, installed}
	gate := harness.ServeUnder(t, wrapper, harness.TempDir(t), []string{"SQLGATE_MASTER_KEY=" + strings.Repeat("5e", 32)}, "--engines", "sqlite", "--demo=false", "--statement-timeout", "10m")
	if err := os.Remove(installed); err != nil {
		t.Fatal(err)
	}
	u := newUser(t, gate.API, api.SandboxRequest{})
	u.fails(t, "", "import os", "blocked")
	if children := read("%d/task/*/children", gate.PID); children != "" {
		t.Fatalf("a gate that has run no code has the children %s", children)
	}
	for range 3 {
		u.gives(t, "", "result = 1", "1")
	}
	children := strings.Fields(read("%d/task/*/children", gate.PID))
	if len(children) != 1 {
		t.Fatalf("three calls left the children %v", children)
	}
	child := children[0]

	if got := read("%s/environ", child) + read("%s/cmdline", child); got != "sqlgate\x00python-child\x00128000000\x00" {
		t.Errorf("its environment and arguments are %q", got)
	}
	if dir, err := os.Readlink("/proc/" + child + "/cwd"); dir != "/" {
		t.Errorf("it works in %q: %v", dir, err)
	}
	descriptors, _ := filepath.Glob("/proc/" + child + "/fd/*")
	var targets []string
	for _, fd := range descriptors {
		// The runtime opens a poller, and reads its share of the processors.
		if target, _ := os.Readlink(fd); !strings.HasPrefix(target, "anon_inode:") && !strings.HasPrefix(target, "/sys/fs/cgroup/") {
			targets = append(targets, strings.Split(target, ":")[0])
		}
	}
	if got := strings.Join(targets, " "); got != "pipe pipe /dev/null pipe" {
		t.Errorf("its descriptors are %s", got)
	}
	limits := read("%s/limits", child)
	for _, want := range []string{`data size +\d+ +\d+`, `core file size +0 +0`, `Max file size +0 +0`, `open files +0 +0`} {
		if !regexp.MustCompile(want).MatchString(limits) {
			t.Errorf("no %q in\n%s", want, limits)
		}
	}
	for thread := range strings.Lines(read("%s/task/*/stat", child)) {
		if niceness := strings.Fields(thread)[18]; len(niceness) != 2 || niceness < "10" {
			t.Errorf("a thread has the niceness %s", niceness)
		}
	}

	answered := make(chan struct{})
	go func() {
		defer close(answered)
		_, _, _ = u.Try(http.MethodPost, u.path("/tools/run_code"), map[string]string{"code": "max(range(pow(10, 15)))"}) // The gate is killed.
	}()
	harness.Eventually(t, "the child computes", func() bool { return strings.Contains(read("%s/task/*/stat", child), ") R ") })
	gate.Stop(syscall.SIGKILL)
	<-answered
	harness.Eventually(t, "the child has ended", func() bool { return read("%s/cmdline", child) == "" })
}
