package run

import (
	"fmt"
	"slices"
	"sync"

	"github.com/sqlgate/sqlgate/proxy"
)

const (
	// remembered is how many ended sessions keep their reason.
	remembered = 4096

	sessionEnded = "The session has ended, and any transaction that was open in it was rolled back."
)

func errEnded(reason string) error {
	return errorf(ErrSessionEnded, "%s %s Nothing was run; open a new session.", sessionEnded, reason)
}

// A sessionTable finds sessions only through their sandbox, so an id is of no use to another's token.
type sessionTable struct {
	mu        sync.Mutex
	bySandbox map[string][]*Session
	ended     []endedSession // oldest first
}

type endedSession struct{ sandboxID, id, reason string }

func (t *sessionTable) add(s *Session) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bySandbox == nil {
		t.bySandbox = map[string][]*Session{}
	}
	sandboxID, limit := s.link.Sandbox.ID, s.link.Limits().MaxHTTPSessions
	// One that the gate has just ended may still be here. Tutors are counted apart, so that they cannot lock the learner out.
	open := slices.DeleteFunc(slices.Clone(t.bySandbox[sandboxID]), func(other *Session) bool {
		return other.link.Context().Err() != nil || (other.openedBy.Tutor == "") != (s.openedBy.Tutor == "")
	})
	if len(open) >= limit {
		return errorf(ErrConflict, "%s", s.link.Exceeded(proxy.Busy, "max_http_sessions",
			fmt.Sprintf("Your sandbox has reached its limit of %d sessions", limit), "Close one first."))
	}
	t.bySandbox[sandboxID] = append(t.bySandbox[sandboxID], s)
	return nil
}

func (t *sessionTable) remove(s *Session, reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	sandboxID := s.link.Sandbox.ID
	sessions := t.bySandbox[sandboxID]
	i := slices.Index(sessions, s)
	if i < 0 {
		return
	}
	t.bySandbox[sandboxID] = slices.Delete(sessions, i, i+1)
	if len(sessions) == 1 {
		delete(t.bySandbox, sandboxID)
	}
	t.ended = append(t.ended[max(0, len(t.ended)+1-remembered):], endedSession{sandboxID, s.ID(), reason})
}

// Session returns one of a sandbox's sessions, or ErrSessionEnded, or ErrDenied if the caller may not use it.
func (r *Runner) Session(caller Caller, id string) (*Session, error) {
	t, sandboxID := &r.sessions, caller.Sandbox.ID
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.bySandbox[sandboxID] {
		if s.ID() == id {
			return s, s.admit(caller)
		}
	}
	for _, e := range t.ended {
		if e.id == id && e.sandboxID == sandboxID {
			return nil, errEnded(e.reason)
		}
	}
	return nil, errEnded("This gate does not have it: it may have restarted, or another gate may hold the session.")
}

// CloseSessionsOf ends the sessions on this gate that a staff or tutor token opened, and rolls back their transactions.
func (r *Runner) CloseSessionsOf(tokenID string) {
	var closing sync.WaitGroup
	defer closing.Wait()
	t := &r.sessions
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, sessions := range t.bySandbox {
		for _, s := range sessions {
			if tokenID != "" && s.openedBy.TokenID == tokenID {
				closing.Go(func() { s.end("The token that opened it was withdrawn.") })
			}
		}
	}
}

// Close ends every session. No request may come after it.
func (r *Runner) Close() {
	t := &r.sessions
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, sessions := range t.bySandbox {
		for _, s := range sessions {
			s.link.Terminate("The gate is shutting down.")
		}
	}
}
