package python

import (
	"time"

	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// A CodeSession keeps variables from one run to the next.
type CodeSession struct {
	Name       string    `json:"name" doc:"What run_code was given as its session."`
	Running    bool      `json:"running" doc:"Whether code is under way."`
	OpenedAt   time.Time `json:"opened_at"`
	LastUsedAt time.Time `json:"last_used_at" doc:"The session ends code_idle_timeout after this."`
}

// Sessions lists the sessions that the caller's token has in its sandbox, oldest first. The list is never nil.
func (s *Service) Sessions(caller run.Caller) []CodeSession {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	sessions := []CodeSession{}
	for _, w := range s.pool.workers {
		if w.owner == ownerOf(caller) && w.session != "" {
			sessions = append(sessions, CodeSession{w.session, w.running(), w.openedAt, w.usedAt})
		}
	}
	return sessions
}

// End ends one of the caller's sessions, with any code that it runs, or gives sandbox.ErrNotFound.
func (s *Service) End(caller run.Caller, name string) error {
	chosen := func(w *worker) bool { return w.owner == ownerOf(caller) && w.session == name }
	if name == "" || s.pool.endAll(ended("Its user asked for that."), chosen) == 0 {
		return sandbox.Errorf(sandbox.ErrNotFound, "this token has no Python session %.100q in the sandbox", name)
	}
	return nil
}

// EndSessionsOf ends the runs and sessions of a token that is not a sandbox's own.
func (s *Service) EndSessionsOf(tokenID string) {
	s.pool.endAll(ended("Its token was withdrawn."), func(w *worker) bool { return tokenID != "" && w.token == tokenID })
}

// Connections returns others with a sandbox's runs and sessions added, so that the life cycle ends them when it ends its connections.
func (s *Service) Connections(others sandbox.Connections) sandbox.Connections {
	return connections{others, &s.pool}
}

type connections struct {
	sandbox.Connections
	pool *pool
}

func (c connections) Evict(sandboxID, reason string) {
	c.pool.endAll(ended(reason), func(w *worker) bool { return w.sandbox == sandboxID })
	c.Connections.Evict(sandboxID, reason)
}

func (c connections) Connected() map[string]string {
	passwords := c.Connections.Connected()
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	for _, w := range c.pool.workers {
		if _, known := passwords[w.sandbox]; !known {
			passwords[w.sandbox] = w.password
		}
	}
	return passwords
}
