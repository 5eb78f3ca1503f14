package launch

import (
	"cmp"
	"context"
	"errors"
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
	// startPatience is how long one slow server may keep a gate from serving the others.
	startPatience = time.Minute
	probeTimeout  = 10 * time.Second
	firstBackoff  = 100 * time.Millisecond
	maxBackoff    = 15 * time.Second
	trimInterval  = 10 * time.Second
)

// Spec says how to run a server, which must stay in the foreground.
type Spec struct {
	// Wrapper, if set, is a command that is given Path and Args as its last arguments.
	Wrapper []string
	Path    string
	Args    []string
	// Env adds NAME=value settings. Of the gate's own, the server inherits only
	// PATH, TZ and LD_LIBRARY_PATH.
	Env []string
	// StopSignal makes the server save its data and exit. Zero means SIGTERM.
	StopSignal syscall.Signal
	// Prepare, if set, writes the server's files before every start and restart. It must use the Place that it is given.
	Prepare func(context.Context, Place) error
	// Locks names the files, under Dir, that begin with the server's process id and would stop it
	// if another process had that id. They are removed once no process of an earlier run is left.
	Locks []string
	// Ready is tried until it returns nil, after every start and restart.
	Ready func(context.Context) error
}

// Process is a server that is started again whenever it dies.
type Process struct {
	place Place
	spec  Spec
	pid   atomic.Int64
	down  atomic.Pointer[error]

	cancel context.CancelFunc
	// stopped closes once stopErr is set.
	stopped chan struct{}
	stopErr error
}

// Start runs a server and returns once it is ready. The context bounds only the
// start; the server runs until Stop, or until the gate's process ends.
//
// In a place from NewRetryingPlace, only a missing program is an error. A server
// that fails or is slow is returned while it is down, and is tried until it runs.
func (p Place) Start(ctx context.Context, spec Spec) (*Process, error) {
	spec.StopSignal = cmp.Or(spec.StopSignal, syscall.SIGTERM)
	s := &Process{place: p, spec: spec, stopped: make(chan struct{})}
	s.down.Store(new(errors.New("it is still starting")))
	var life context.Context
	life, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	first := make(chan error, 1)
	go func() {
		s.stopErr = s.supervise(life, first)
		s.vacate()
		close(s.stopped)
	}()

	var slow <-chan time.Time
	if p.retries {
		slow = time.After(startPatience)
	}
	var err error
	select {
	case <-slow:
	case err = <-first:
		if _, missing := errors.AsType[*MissingError](err); p.retries && !missing {
			err = nil
		}
	case <-ctx.Done():
		_ = s.Stop() // why it never became ready matters more
		return nil, errors.Join(context.Cause(ctx), <-first)
	}
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// Down says why the server is not running, or is nil if it is.
func (s *Process) Down() error { return *s.down.Load() }

// PID returns the id of the server's latest process.
func (s *Process) PID() int { return int(s.pid.Load()) }

// Stop ends the server and waits for it. It may be called more than once.
func (s *Process) Stop() error {
	s.cancel()
	<-s.stopped
	return s.stopErr
}

func (s *Process) vacate() {
	if s.place.pids == nil {
		return
	}
	if s.place.makeSocketDir() == nil {
		_ = os.RemoveAll(s.place.SocketDir) // the next start takes over what is left
	}
	s.place.pids.release()
}

func (s *Process) boot(ctx context.Context) (c *child, err error) {
	if s.place.pids == nil {
		if s.place.pids, err = s.place.claim(ctx, s.spec.StopSignal); err != nil {
			return nil, err
		}
	}
	if s.spec.Prepare != nil {
		if err := s.spec.Prepare(ctx, s.place); err != nil {
			return nil, err
		}
	}
	if c, err = s.place.spawn(ctx, s.spec); err != nil {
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

// supervise keeps the server running until ctx ends. It sends the first start's outcome to first.
func (s *Process) supervise(ctx context.Context, first chan<- error) error {
	backoff := firstBackoff
	for attempt := 0; ; attempt++ {
		c, err := s.boot(ctx)
		s.down.Store(new(err))
		if attempt == 0 {
			first <- err
		}
		if err == nil {
			if attempt > 0 {
				s.place.Log.Info("the server is back", "pid", s.PID())
			}
			readyAt := time.Now()
			if !s.awaitExit(ctx, c) {
				return c.stop(s.spec.StopSignal)
			}
			if time.Since(readyAt) > maxBackoff {
				backoff = firstBackoff
			}
			err = fmt.Errorf("it ended (%s); see %s", c.outcome(), s.place.LogPath())
			s.down.Store(new(err))
		}
		// Start's caller hears of a first start that failed.
		if (attempt > 0 || c != nil) && ctx.Err() == nil {
			s.place.Log.Warn("restarting the server", "in", backoff, "cause", err)
		}
		if !sleep(ctx, backoff) {
			return nil
		}
		backoff = min(2*backoff, maxBackoff)
	}
}

// awaitExit reports whether the server ended before ctx did.
func (s *Process) awaitExit(ctx context.Context, c *child) bool {
	trim := time.NewTicker(trimInterval)
	defer trim.Stop()
	for {
		select {
		case <-ctx.Done():
			return false
		case <-c.exited:
			return true
		case <-trim.C:
			if err := s.place.trimLog(); err != nil {
				s.place.Log.Warn("cannot trim the server's log", "error", err)
			}
		}
	}
}

func (c *child) outcome() string {
	if c.err == nil {
		return "exit status 0"
	}
	return c.err.Error()
}
