package api

import (
	"context"
	"net/http"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/python"
)

// A CodeSessionList holds the Python sessions of one token, in one sandbox and on one gate.
type CodeSessionList struct {
	Sessions []python.CodeSession `json:"sessions" nullable:"false" doc:"Those that this token made with run_code, oldest first. No token sees or uses another's, except that outside courses the first admin's acts as the learner's."`
}

func (s *server) codeRoutes() {
	const all = "/v1/sandboxes/{id}/code-sessions"
	handle(s, route{method: http.MethodGet, path: all, id: "list-code-sessions", summary: "List your Python sessions in a sandbox", action: auth.ViewSandbox, urgent: true}, s.listCodeSessions)
	handle(s, route{method: http.MethodDelete, path: all + "/{name}", id: "end-code-session", summary: "End a Python session, with its variables and any code that it runs", action: auth.UseSandbox}, s.endCodeSession)
}

func (s *server) listCodeSessions(ctx context.Context, _ *SandboxPath) (*reply[CodeSessionList], error) {
	return &reply[CodeSessionList]{CodeSessionList{s.Tutor.Python.Sessions(callerOf(ctx))}}, nil
}

type codeSessionPath struct {
	SandboxPath
	Name string `path:"name" maxLength:"100" doc:"What run_code was given as its session. The answer is 404 if this token has no such session."`
}

func (s *server) endCodeSession(ctx context.Context, in *codeSessionPath) (*struct{}, error) {
	return nil, s.Tutor.Python.End(callerOf(ctx), in.Name)
}
