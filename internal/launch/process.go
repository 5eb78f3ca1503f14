package launch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// startTimeout leaves room for crash recovery on a busy machine.
	startTimeout = 5 * time.Minute
	probeTimeout = 10 * time.Second
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 15 * time.Second
	trimInterval = 10 * time.Second
)

// Spec says how to run a server, which must stay in the foreground.
type Spec struct {
	Path string
	Args []string
	// Env adds NAME=value settings. Of the gate's own, the server inherits only
	// PATH, TZ and LD_LIBRARY_PATH.
	Env []string
	// StopSignal makes the server save its data and exit. Zero means SIGTERM.
	StopSignal syscall.Signal
	// Ready is tried until it returns nil, after every start and restart.
	Ready func(context.Context) error
}

// Process is a running server, which is started again whenever it dies.
type Process struct {
	place Place
	spec  Spec
	pids  *pidFile
	pid   atomic.Int64

	cancel context.CancelFunc
	// stopped closes once stopErr is set.
	stopped chan struct{}
	stopErr error
}

// Start runs a server and returns once it is ready. The context bounds only the
// start; the server runs until Stop, or until the gate's process ends.
func (p Place) Start(ctx context.Context, spec Spec) (*Process, error) {
	spec.StopSignal = cmp.Or(spec.StopSignal, syscall.SIGTERM)
	pids, err := p.claim(ctx, spec.StopSignal)
	if err != nil {
		return nil, err
	}
	s := &Process{place: p, spec: spec, pids: pids, stopped: make(chan struct{})}
	c, err := s.boot(ctx)
	if err != nil {
		s.vacate()
		return nil, err
	}
	ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		s.stopErr = s.supervise(ctx, c)
		s.vacate()
		close(s.stopped)
	}()
	return s, nil
}

// PID returns the id of the server's latest process.
func (s *Process) PID() int { return int(s.pid.Load()) }

// Stop ends the server and waits for it. It may be called more than once.
func (s *Process) Stop() error {
	s.cancel()
	<-s.stopped
	return s.stopErr
}

func (s *Process) vacate() {
	_ = os.RemoveAll(s.place.SocketDir) // the next start takes over what is left
	s.pids.release()
}

func (s *Process) boot(ctx context.Context) (*child, error) {
	c, err := s.place.spawn(s.spec, s.pids)
	if err != nil {
		return nil, err
	}
	s.pid.Store(int64(c.process.Pid))
	if err := s.awaitReady(ctx, c); err != nil {
		_ = c.stop(s.spec.StopSignal) // why it never became ready matters more
		return nil, s.place.failure(c, fmt.Errorf("%s %w", filepath.Base(s.spec.Path), err))
	}
	return c, nil
}

func (s *Process) awaitReady(ctx context.Context, c *child) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		probe, endProbe := context.WithTimeout(ctx, probeTimeout)
		err := s.spec.Ready(probe)
		endProbe()
		if err == nil {
			return nil
		}
		select {
		case <-c.exited:
			return fmt.Errorf("ended while starting (%s)", c.outcome())
		case <-ctx.Done():
			return fmt.Errorf("did not become ready: %w (%w)", context.Cause(ctx), err)
		case <-time.After(pollInterval):
		}
	}
}

func (s *Process) supervise(ctx context.Context, c *child) error {
	trim := time.NewTicker(trimInterval)
	defer trim.Stop()
	backoff, readyAt := firstBackoff, time.Now()
	for {
		select {
		case <-ctx.Done():
			return c.stop(s.spec.StopSignal)
		case <-trim.C:
			if err := s.place.trimLog(); err != nil {
				s.place.Log.Warn("cannot trim the server's log", "error", err)
			}
			continue
		case <-c.exited:
		}
		if time.Since(readyAt) > maxBackoff {
			backoff = firstBackoff
		}
		err := fmt.Errorf("it ended (%s); see %s", c.outcome(), s.place.LogPath())
		for err != nil {
			s.place.Log.Warn("restarting the server", "in", backoff, "cause", err)
			if !sleep(ctx, backoff) {
				return nil
			}
			backoff = min(2*backoff, maxBackoff)
			c, err = s.boot(ctx)
		}
		readyAt = time.Now()
		s.place.Log.Info("the server is back", "pid", s.PID())
	}
}

func (c *child) outcome() string {
	if c.err == nil {
		return "exit status 0"
	}
	return c.err.Error()
}
