package proxy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// tick is how exactly time limits are kept.
	tick = 50 * time.Millisecond
	// cancelGrace is how long a cancelled statement has to stop before its session is ended.
	cancelGrace = 2 * time.Second
)

// Run enforces time and storage limits until ctx ends. It then drains: it takes
// no new sessions, ends each one as soon as it is idle outside a transaction,
// ends the rest after drain_timeout, and returns when all are gone.
func (g *Gate) Run(ctx context.Context) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var sessions []*Session
	var deadline time.Duration
	for range ticker.C {
		now := g.now()
		if deadline == 0 && ctx.Err() != nil {
			deadline = now + g.Config().DrainTimeout
			g.startDraining()
		}
		g.mu.Lock()
		sessions = slices.AppendSeq(sessions[:0], maps.Keys(g.sessions))
		g.mu.Unlock()
		if deadline != 0 && len(sessions) == 0 {
			break
		}
		for _, s := range sessions {
			s.watch(now, deadline)
		}
		clear(sessions)
		g.watchStorage(now)
	}
	g.running.Wait()
}

func (g *Gate) startDraining() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.draining.Store(true)
	for e := g.anonymous.Front(); e != nil; e = e.Next() {
		c, _ := e.Value.(*Client)
		_ = c.Close()
	}
}

func shuttingDown() *Denial {
	return &Denial{Kind: Ended, Message: "The server is shutting down. Connect again in a moment."}
}

// watch applies the time limits. drainBy is 0 unless the gate is draining.
func (s *Session) watch(now, drainBy time.Duration) {
	limits := s.Limits()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report()
	if s.watched != s.finished {
		s.watched, s.watchedAt = s.finished, now
	}
	elapsed := now - max(s.since, s.watchedAt)
	if s.pending > 0 {
		s.tenant.mark(&s.tenant.active)
		// A long statement is measured while it runs, whatever it looks like.
		if s.growing > 0 || elapsed > minPause {
			s.tenant.mark(&s.tenant.grown)
		}
	}
	switch {
	case s.ended != nil:
	case drainBy != 0 && (now > drainBy || (s.pending == 0 && !s.inTransaction)):
		s.end(shuttingDown())
	case s.stopped != nil:
		if now-s.stoppedAt > cancelGrace {
			s.end(s.stopped)
		}
	case s.pending > 0:
		if elapsed > limits.StatementTimeout {
			s.interrupt(s.timedOut(limits.StatementTimeout))
		}
	case s.heldSince != 0 && now-max(s.heldSince, s.since) > limits.StatementTimeout:
		s.end(s.timedOut(limits.StatementTimeout))
	case s.inTransaction && elapsed > limits.IdleTransactionTimeout:
		s.end(s.Exceeded(Ended, "idle_transaction_timeout",
			fmt.Sprintf("The transaction was idle for longer than the limit of %s and was rolled back", limits.IdleTransactionTimeout), "Connect again."))
	case elapsed > limits.IdleTimeout:
		s.end(s.Exceeded(Ended, "idle_timeout",
			fmt.Sprintf("The connection was idle for longer than the limit of %s", limits.IdleTimeout), "Connect again."))
	}
}

func (s *Session) timedOut(limit time.Duration) *Denial {
	return s.Exceeded(TimedOut, "statement_timeout", fmt.Sprintf("The statement ran for longer than the time limit of %s and was stopped", limit),
		"Look for a missing join condition or filter, or work on fewer rows.")
}

// Evict ends a sandbox's sessions on this gate, telling them the reason, and
// forgets what was known of it.
func (g *Gate) Evict(sandboxID, reason string) {
	g.evictions.Add(1)
	g.mu.Lock()
	var sessions []*Session
	if t := g.tenants[sandboxID]; t != nil {
		sessions = slices.Collect(maps.Keys(t.sessions))
		delete(g.tenants, sandboxID)
	}
	g.mu.Unlock()
	for _, s := range sessions {
		s.Terminate(reason)
	}
}

// Terminate ends the session and tells its client the reason. Any goroutine may call it.
func (s *Session) Terminate(reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end(&Denial{Kind: Ended, Message: reason})
}

// Connected returns the password that each sandbox with a session here was logged
// in with, by id. A gate that may have missed an Evict checks them against the registry.
func (g *Gate) Connected() map[string]string {
	g.mu.Lock()
	defer g.mu.Unlock()
	passwords := map[string]string{}
	for id, t := range g.tenants {
		for s := range t.sessions {
			// A Link's session lasts one request, and its sandbox may be a throw-away one.
			if s.link == nil {
				passwords[id] = t.sandbox.Password
			}
		}
	}
	return passwords
}
