package harness

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/sqlgate/sqlgate/internal/gate"
)

// Binary returns the path of the sqlgate command, built from this checkout. The
// go command keeps it in its cache, so only the first call after a change links it.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatalf("build sqlgate: %v", err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	cmd := exec.Command("go", "tool", "-n", "sqlgate")
	cmd.Stderr = os.Stderr
	path, err := cmd.Output()
	return strings.TrimSpace(string(path)), err
})

// A Process is `sqlgate serve` in a process of its own, for what needs signals or its own memory.
type Process struct {
	API
	PID    int
	Dir    string
	output string
	exited chan struct{}
	state  *os.ProcessState
}

// Serve runs `sqlgate serve --free-ports` on a data directory, with more variables
// and flags, and returns once it serves. It is stopped when the test ends.
func Serve(t testing.TB, dir string, env []string, args ...string) *Process {
	t.Helper()
	return ServeUnder(t, nil, dir, env, args...)
}

// ServeUnder is Serve with the gate's command line as the last arguments of wrapper, whose process it then is.
func ServeUnder(t testing.TB, wrapper []string, dir string, env []string, args ...string) *Process {
	t.Helper()
	p := &Process{Dir: dir, output: filepath.Join(t.TempDir(), "output"), exited: make(chan struct{})}
	output, err := os.Create(p.output)
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	address := filepath.Join(dir, gate.AddressFile)
	line := slices.Concat(wrapper, []string{Binary(t), "serve", "--free-ports", "--data-dir", dir}, args)
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), output, output
	// A gate that was killed leaves its address behind.
	if err := os.RemoveAll(address); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p.PID = cmd.Process.Pid
	go func() {
		_ = cmd.Wait() // The state has the outcome.
		p.state = cmd.ProcessState
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Stop(syscall.SIGTERM)
		if t.Failed() {
			t.Logf("the gate's output:\n%s", p.Output(t))
		}
	})
	Eventually(t, "the gate serves", func() bool {
		if p.Exited() {
			t.Fatal("the gate exited")
		}
		var found gate.Address
		text, err := os.ReadFile(address)
		if err != nil || json.Unmarshal(text, &found) != nil {
			return false
		}
		p.API = API(found)
		return true
	})
	return p
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) {
	if !p.Exited() {
		_ = syscall.Kill(p.PID, signal) // It may just have ended.
	}
}

// Stop sends a signal, waits for the process to end, and returns its exit code.
func (p *Process) Stop(signal syscall.Signal) int {
	p.Signal(signal)
	<-p.exited
	return p.state.ExitCode()
}

// Output returns all that the process has printed.
func (p *Process) Output(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile(p.output)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A Shell is where a user runs the sqlgate command. Dir is also their home.
type Shell struct {
	Dir, Input string
	Env        []string
}

// Run runs sqlgate, which must exit with the status, and returns its standard output and error.
func (s Shell) Run(t testing.TB, status int, args ...string) (out, messages string) {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), Binary(t), args...)
	cmd.Dir, cmd.Env = s.Dir, append([]string{"HOME=" + s.Dir}, s.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(s.Input), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		t.Fatalf("sqlgate %q: %v, want status %d\n%s%s", args, err, status, &stdout, &stderr)
	}
	return stdout.String(), stderr.String()
}
