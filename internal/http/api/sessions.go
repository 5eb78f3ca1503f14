package api

import (
	"context"
	"net/http"
	"time"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/proxy"
)

// A Session is a connection that lasts from one request to the next.
type Session struct {
	ID string `json:"id"`
	Activity
}

// An Activity is what a connection is doing.
type Activity struct {
	Running       bool      `json:"running" doc:"Whether a statement is under way."`
	InTransaction bool      `json:"in_transaction"`
	BlockedBy     string    `json:"blocked_by,omitempty" doc:"The id of the connection whose lock it waits for."`
	OpenedAt      time.Time `json:"opened_at"`
	Since         time.Time `json:"since" doc:"When it last started or stopped running."`
}

func activityOf(c proxy.Connection) Activity {
	return Activity{c.Running, c.InTransaction, c.BlockedBy, c.OpenedAt, c.Since}
}

// A SessionList holds those of a sandbox's sessions on one gate that the token can use, oldest first.
type SessionList struct {
	Sessions []Session `json:"sessions" nullable:"false"`
}

func (s *server) sessionRoutes() {
	const all, one = "/v1/sandboxes/{id}/sessions", "/v1/sandboxes/{id}/sessions/{session}"
	handle(s, route{
		method: http.MethodPost, path: all, id: "open-session", summary: "Open a session", action: auth.UseSandbox, status: http.StatusCreated,
		description: "A session is a connection that lasts from one request to the next. A sandbox may have max_http_sessions, and its tutors as many again. " +
			"Each runs one request " +
			"at a time. A request that its client gives up on is cancelled. A session that has ended answers 410, and so does any gate but the " +
			"one that opened it.",
	}, s.openSession)
	handle(s, route{method: http.MethodGet, path: all, id: "list-sessions", summary: "List a sandbox's sessions", action: auth.ViewSandbox, urgent: true}, s.listSessions)
	handle(s, route{method: http.MethodDelete, path: one, id: "close-session", summary: "Roll back a session's transaction, and end it", action: auth.UseSandbox}, s.closeSession)
	handle(s, route{method: http.MethodPost, path: one + "/cancel", id: "cancel-statement", summary: "Stop what a session is running", action: auth.UseSandbox, urgent: true}, s.cancelStatement)
}

func (s *server) openSession(ctx context.Context, _ *SandboxPath) (*reply[Session], error) {
	caller, err := s.readyCaller(ctx)
	if err != nil {
		return nil, err
	}
	session, err := s.Runner.Open(ctx, caller)
	if err != nil {
		return nil, err
	}
	now := time.Now().UTC()
	return &reply[Session]{Session{session.ID(), Activity{OpenedAt: now, Since: now}}}, nil
}

func (s *server) listSessions(ctx context.Context, _ *SandboxPath) (*reply[SessionList], error) {
	caller, list := callerOf(ctx), SessionList{Sessions: []Session{}}
	for _, c := range s.Proxy.Connections(caller.Sandbox.ID) {
		if !c.Lasting {
			continue
		}
		if _, err := s.Runner.Session(caller, c.ID); err == nil {
			list.Sessions = append(list.Sessions, Session{c.ID, activityOf(c)})
		}
	}
	return &reply[SessionList]{list}, nil
}

type sessionPath struct {
	SandboxPath
	Session string `path:"session" maxLength:"100" doc:"The session's id."`
}

func (s *server) closeSession(ctx context.Context, in *sessionPath) (*struct{}, error) {
	session, err := s.Runner.Session(callerOf(ctx), in.Session)
	if err == nil {
		session.Close()
	}
	return nil, err
}

func (s *server) cancelStatement(ctx context.Context, in *sessionPath) (*struct{}, error) {
	session, err := s.Runner.Session(callerOf(ctx), in.Session)
	if err == nil {
		session.Cancel()
	}
	return nil, err
}
