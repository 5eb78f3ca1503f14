package api

import (
	"context"
	"net/http"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// A CursorRequest is an editor's text, and the place of its cursor.
type CursorRequest struct {
	QueryRequest
	Cursor query.Position `json:"cursor"`
}

// A FoundStatement is one statement of a text, cut out as the gate would to run it.
type FoundStatement struct {
	Text   string         `json:"text" doc:"It is empty if there are only comments."`
	Start  query.Position `json:"start"`
	Number int            `json:"number" doc:"Which statement it is, from 1."`
	Count  int            `json:"count" doc:"How many the text has."`
}

type cursorInput struct {
	SandboxPath
	Body CursorRequest
}

func (s *server) statementRoutes() {
	handle(s, route{
		method: http.MethodPost, path: "/v1/sandboxes/{id}/find-statement", id: "find-statement",
		summary: "Find the statement under an editor's cursor, without running it", action: auth.ViewSandbox, body: texts,
	}, s.findStatement)
}

func (s *server) findStatement(ctx context.Context, in *cursorInput) (*reply[FoundStatement], error) {
	name, text := who(ctx).target.Engine, in.Body.Query
	e, served := s.Engines[name]
	if !served {
		return nil, sandbox.Errorf(sandbox.ErrUnavailable, "this gate does not serve %s", name)
	}
	part := e.StatementAt(text, in.Body.Cursor.Offset(text))
	return &reply[FoundStatement]{FoundStatement{part.Text, query.PositionAfter(text[:part.Offset]), part.Number, part.Count}}, nil
}
