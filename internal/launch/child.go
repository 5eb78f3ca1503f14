package launch

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// stopGrace is how long a server may take to write its data out.
const stopGrace = 30 * time.Second

// killGroupOnTERM runs its arguments. The parent-death signal reaches only one process,
// and an installer's children would go on writing where the next gate starts afresh.
const killGroupOnTERM = `trap 'kill -KILL 0' TERM; "$@" & wait $!`

// child is one run of a program.
type child struct {
	process *os.Process
	// logStart is where this run's output begins in the log.
	logStart int64
	// exited closes once err is set.
	exited chan struct{}
	err    error
}

// Run runs a one-off program, such as initdb, as the server's user. A failure
// carries the end of the program's output.
func (p Place) Run(ctx context.Context, path string, args ...string) error {
	if p.pids == nil {
		var err error
		if p.pids, err = p.claim(ctx, syscall.SIGTERM); err != nil {
			return err
		}
		defer p.pids.release()
	}
	c, err := p.spawn(ctx, Spec{Wrapper: []string{"/bin/sh", "-c", killGroupOnTERM, "sh"}, Path: path, Args: args, StopSignal: syscall.SIGTERM})
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		c.kill()
		return context.Cause(ctx)
	case <-c.exited:
	}
	if c.err != nil {
		return p.failure(c, fmt.Errorf("%s failed: %w", filepath.Base(path), c.err))
	}
	return nil
}

func (p Place) spawn(ctx context.Context, spec Spec) (*child, error) {
	if err := p.makeSocketDir(); err != nil {
		return nil, err
	}
	if err := shareFileLimit(); err != nil {
		return nil, fmt.Errorf("pass on the limit on open files: %w", err)
	}
	// A file rather than a pipe, so that the server can still log its shutdown
	// after the gate is gone.
	output, err := os.OpenFile(p.LogPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	if err := p.succeed(ctx, output, spec.Locks); err != nil {
		return nil, err
	}
	// A server that keeps failing to start would fill the disk.
	if err := p.trimLog(); err != nil {
		return nil, err
	}
	c := &child{exited: make(chan struct{})}
	if c.logStart, err = output.Seek(0, io.SeekEnd); err != nil {
		return nil, err
	}

	line := slices.Concat(spec.Wrapper, []string{spec.Path}, spec.Args)
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir, cmd.Env = p.Dir, append(p.environment(), spec.Env...)
	cmd.Stdout, cmd.Stderr = output, output
	// In a group of its own, the server outlasts a Ctrl-C until the gate has drained.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.runAs, Setpgid: true}

	started := make(chan error)
	go func() {
		// The parent-death signal and the mount namespace belong to a thread. This
		// one is never unlocked, so it lives as long as the child and ends with it.
		runtime.LockOSThread()
		err := p.prepareThread(cmd, spec)
		if err == nil {
			err = cmd.Start()
		}
		started <- err
		if err == nil {
			c.err = cmd.Wait()
			close(c.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s as user %s: %w", filepath.Base(spec.Path), p.User, err)
	}
	c.process = cmd.Process
	if err := p.pids.record(c.process.Pid); err != nil {
		c.kill()
		return nil, err
	}
	return c, nil
}

// shareFileLimit lets children inherit the gate's limit on open files. Go raises its
// own, but gives children the old one, often 1024, unless the program has set it.
// A server needs a file for each connection and table, and mongod aborts without one.
func shareFileLimit() error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	return syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
}

// environment leaves out the gate's secrets, and settings such as PGDATA and
// MYSQL_HOME that are meant for another server.
func (p Place) environment() []string {
	env := []string{"HOME=" + p.Dir, "USER=" + p.User, "LC_ALL=C"}
	for _, name := range []string{"PATH", "TZ", "LD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// stop asks the child to end, and kills it if it will not.
func (c *child) stop(signal syscall.Signal) error {
	_ = c.process.Signal(signal) // fails only if it has ended already
	select {
	case <-c.exited:
		return nil
	case <-time.After(stopGrace):
		c.kill()
		return fmt.Errorf("the server did not stop within %s and was killed", stopGrace)
	}
}

func (c *child) kill() {
	select {
	case <-c.exited:
	default:
		_ = syscall.Kill(-c.process.Pid, syscall.SIGKILL) // fails only if it has ended already
		<-c.exited
	}
}
