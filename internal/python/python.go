// Package python runs restricted Python for a sandbox, in child processes that hold none of the gate's secrets.
// The code's queries come back to the gate, which runs them as its caller's own.
package python

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/python/interpreter"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/proxy"
	"github.com/sqlgate/sqlgate/validator"
)

// weighPause is how often a running child's memory is measured.
const weighPause = 10 * time.Millisecond

// Options are what a Service is built from.
type Options struct {
	// Program returns the path of a program that calls ServeChild, as OwnProgram does in the sqlgate command.
	Program func() (string, error)
	Config  func() *config.Config
	Manager *sandbox.Manager
	Runner  *run.Runner
	Log     *slog.Logger
}

// A Service runs code and holds the sessions of one gate. It starts nothing until it is given code.
type Service struct {
	Options
	pool     pool
	children sync.WaitGroup
}

// New returns a Service, which needs Close.
func New(options Options) *Service {
	return &Service{Options: options, pool: pool{config: options.Config}}
}

// An Outcome is what a run gave.
type Outcome struct {
	// Output is what was printed, also before an error. Truncated is set if it was cut.
	Output    string
	Truncated bool
	// Result is the variable result, or nil unless the run has set or changed it.
	Result json.RawMessage
	// Err is nil on success. Its Code is one of a query's, or interpreter.Runtime.
	Err *query.Error
}

// Run runs code, in the caller's session of that name unless the name is empty. Code
// that fails still has an Outcome; an error is run.ErrBusy, or a fault that is not the code's.
func (s *Service) Run(ctx context.Context, caller run.Caller, session, code string) (Outcome, error) {
	// This link carries no statement. It audits and counts as the link of a query does.
	link := s.Runner.Link(caller)
	if refused := admit(link, code); refused != nil {
		return Outcome{Err: refused}, nil
	}
	turn, err := s.Runner.Scheduler.Code.Wait(ctx, caller.Sandbox.ID)
	if err != nil {
		return Outcome{}, err
	}
	defer turn.Release()
	limits := link.Limits()
	w, denial := s.pool.take(ctx, ownerOf(caller), session, limits)
	if denial != nil {
		return Outcome{Err: reported(link, denial)}, nil
	}
	defer s.pool.release(w, limits)
	if w.process == nil {
		if err := s.start(w); err != nil {
			return Outcome{}, err
		}
	}

	db := &database{Service: s, caller: caller}
	defer db.close()
	outcome := s.supervise(ctx, w, db, limits, code)
	if why, gone := errors.AsType[*proxy.Denial](context.Cause(w.life)); gone {
		outcome.Result, outcome.Err = nil, reported(link, why)
		if session != "" {
			outcome.Err.Message += " The session has ended, and its variables are lost."
		}
		return outcome, nil
	}
	if db.inTransaction {
		outcome.Output = strings.TrimPrefix(strings.TrimSuffix(outcome.Output, "\n")+"\n"+rolledBack+"\n", "\n")
	}
	return outcome, db.fault
}

// admit judges code in the gate, so that the audit log does not depend on a child's word.
func admit(link *proxy.Link, code string) *query.Error {
	if denial := link.CheckSize(len(code)); denial != nil {
		return denial.QueryError()
	}
	r := interpreter.Check(code)
	if r == nil {
		return nil
	}
	refusal := &validator.Refusal{Rule: r.Rule, Category: validator.SystemCmd, Message: r.Message, Hint: r.Hint}
	return atLine(*link.Enforce(validator.Verdict{Refusal: refusal}, []byte(r.Excerpt)).QueryError(), r.Line)
}

// start gives a worker its child, or ends it. A worker that has ended meanwhile is no fault.
func (s *Service) start(w *worker) error {
	program, err := s.Program()
	if err == nil {
		w.process, err = start(w.life, program, w.memoryLimit)
	}
	switch {
	case err == nil:
		s.children.Go(func() {
			_ = w.process.cmd.Wait() // It ends only when it is killed, or has run out of memory.
			s.pool.end(w, outOfMemory(w.memoryLimit))
		})
	case w.life.Err() == nil:
		s.pool.end(w, ended("Its process did not start."))
		return fmt.Errorf("start a Python process: %w", err)
	}
	return nil
}

// supervise runs code, and ends the worker if the run passes a limit or ctx ends. Only
// killing is sure to stop it, since Starlark does not look for a cancellation inside a built-in.
func (s *Service) supervise(ctx context.Context, w *worker, db *database, limits *config.Limits, code string) Outcome {
	if w.process == nil {
		return Outcome{}
	}
	finished := make(chan struct{})
	var watching sync.WaitGroup
	defer watching.Wait()
	defer close(finished)
	watching.Go(func() {
		deadline := time.After(limits.StatementTimeout)
		for weighing := time.Tick(weighPause); w.life.Err() == nil; {
			select {
			case <-weighing:
				s.pool.weigh(w)
			case <-deadline:
				s.pool.end(w, timedOut(limits.StatementTimeout))
			case <-ctx.Done():
				s.pool.end(w, cancelled())
			case <-finished:
				s.pool.weigh(w)
				return
			}
		}
	})
	bounded := func(limit int64) int { return int(min(limit, math.MaxInt32)) }
	r := request{code, w.session != "", bounds{bounded(limits.MaxCodeOutput), bounded(limits.MaxStatement), bounded(limits.MaxHTTPResult)}}
	outcome, err := w.process.converse(r, func(text string) (query.Statement, *query.Error) { return db.query(w.life, text) })
	if errors.Is(err, errBadFrame) {
		s.Log.Warn("a Python process sent what it never should, and was killed", "sandbox", w.sandbox)
		s.pool.end(w, ended("Its process failed."))
	} else if err != nil {
		s.pool.end(w, outOfMemory(w.memoryLimit))
	}
	return outcome
}

// Close kills every child, and waits for them. It returns once no run is under way.
func (s *Service) Close() {
	s.pool.close()
	s.children.Wait()
}
