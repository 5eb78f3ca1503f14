package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/auth"
)

// A TutorTokenRequest asks for a token for an AI tutor.
type TutorTokenRequest struct {
	Name     string `json:"name,omitempty" doc:"What the sandbox's history and the audit log call the tutor. The default is tutor."`
	ReadOnly bool   `json:"read_only" doc:"Whether it can change neither the data nor the saved scripts."`
}

// A TutorTokenList holds a sandbox's tutor tokens, oldest first, without their secrets.
type TutorTokenList struct {
	Tokens []auth.TutorToken `json:"tokens" nullable:"false"`
}

func (s *server) tutorTokenRoutes() {
	const all, one = "/v1/sandboxes/{id}/tutor-tokens", "/v1/sandboxes/{id}/tutor-tokens/{token}"
	handle(s, route{
		method: http.MethodPost, path: all, id: "issue-tutor-token", summary: "Issue a token for an AI tutor", action: auth.ManageTutors, status: http.StatusCreated,
		document: func(op *huma.Operation) {
			op.Description = "A tutor's token can look at one sandbox, run statements there and call its tools. It cannot hand in an answer, reset or delete " +
				"the sandbox, change its snapshots, see its credentials, or touch connections and sessions that are not its own."
		},
	}, s.issueTutorToken)
	handle(s, route{method: http.MethodGet, path: all, id: "list-tutor-tokens", summary: "List a sandbox's tutor tokens", action: auth.ManageTutors, urgent: true}, s.listTutorTokens)
	handle(s, route{method: http.MethodDelete, path: one, id: "withdraw-tutor-token", summary: "Withdraw a tutor's token, and end its sessions", action: auth.ManageTutors}, s.withdrawTutorToken)
}

type tutorTokenRequest struct {
	SandboxPath
	Body TutorTokenRequest
}

func (s *server) issueTutorToken(ctx context.Context, in *tutorTokenRequest) (*reply[auth.IssuedTutorToken], error) {
	c := who(ctx)
	token, err := s.Tokens.IssueTutor(ctx, c.Principal, c.target, in.Body.Name, in.Body.ReadOnly)
	if err == nil {
		s.auditTutorToken(c, "tutor_token.issued", token.ID)
	}
	return &reply[auth.IssuedTutorToken]{token}, err
}

func (s *server) listTutorTokens(ctx context.Context, _ *SandboxPath) (*reply[TutorTokenList], error) {
	tokens, err := s.Tokens.Tutors(ctx, who(ctx).target)
	return &reply[TutorTokenList]{TutorTokenList{tokens}}, err
}

type tutorTokenPath struct {
	SandboxPath
	Token string `path:"token" doc:"The token's id, not its secret."`
}

func (s *server) withdrawTutorToken(ctx context.Context, in *tutorTokenPath) (*struct{}, error) {
	c := who(ctx)
	err := s.Tokens.WithdrawTutor(ctx, c.target, in.Token)
	if err == nil {
		s.auditTutorToken(c, "tutor_token.withdrawn", in.Token)
	}
	return nil, err
}

func (s *server) auditTutorToken(c *caller, event, id string) {
	sb := c.target
	s.Audit.Record(audit.Entry{Event: event, Sandbox: sb.ID, Learner: sb.Learner, Course: sb.Course, Staff: c.Name, StaffToken: c.ID, Client: c.address, Token: id})
}
