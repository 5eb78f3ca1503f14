package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/sqlgate/sqlgate/internal/auth"
)

// A TokenRequest asks for a staff token.
type TokenRequest struct {
	Name   string    `json:"name" doc:"Whose it is."`
	Role   auth.Role `json:"role" enum:"admin,instructor,assistant"`
	Course string    `json:"course,omitempty" doc:"Needed unless the role is admin. The default is the caller's own."`
}

// A TokenList holds staff tokens, oldest first, without their secrets.
type TokenList struct {
	Tokens []auth.Token `json:"tokens" nullable:"false"`
}

// An Identity is whose a token is.
type Identity struct {
	auth.Token
	Sandbox  string `json:"sandbox,omitempty" doc:"The id of the sandbox that a learner's or a tutor's token is for."`
	ReadOnly bool   `json:"read_only,omitempty" doc:"Whether it is a tutor's token that may only read."`
}

func (s *server) tokenRoutes() {
	const all, one = "/v1/tokens", "/v1/tokens/{id}"
	handle(s, route{method: http.MethodGet, path: "/v1/me", id: "identify", summary: "Say whose the token is", action: auth.Identify}, identify)
	handle(s, route{
		method: http.MethodPost, path: all, id: "issue-token", summary: "Issue a staff token", action: auth.ManageCourse, status: http.StatusCreated,
		description: "An instructor can issue, replace and withdraw only the tokens of their course's assistants.",
	}, s.issueToken)
	handle(s, route{method: http.MethodGet, path: all, id: "list-tokens", summary: "List staff tokens", action: auth.ManageCourse}, s.listTokens)
	handle(s, route{
		method: http.MethodDelete, path: one, id: "withdraw-token", summary: "Withdraw a staff token", action: auth.ManageCourse,
		description: "The token fails on every gate at once. Withdrawing the first admin token puts a new one into each gate's gate.json.",
	}, s.withdrawToken)
	handle(s, route{method: http.MethodPost, path: one + "/rotate", id: "rotate-token", summary: "Replace a staff token", action: auth.ManageCourse}, s.rotateToken)
}

func identify(ctx context.Context, _ *struct{}) (*reply[Identity], error) {
	c := who(ctx)
	return &reply[Identity]{Identity{c.Token, c.Sandbox.ID, c.ReadOnly}}, nil
}

func (s *server) issueToken(ctx context.Context, in *struct{ Body TokenRequest }) (*reply[auth.IssuedToken], error) {
	c := who(ctx)
	token, err := s.Tokens.Issue(ctx, c.Principal, auth.Token{Name: in.Body.Name, Role: in.Body.Role, Course: in.Body.Course})
	c.subject.course, c.subject.token = token.Course, token.ID
	return &reply[auth.IssuedToken]{token}, err
}

func (s *server) listTokens(ctx context.Context, in *CourseQuery) (*reply[TokenList], error) {
	course, err := who(ctx).courseFor(in.Course)
	if err != nil {
		return nil, err
	}
	tokens, err := s.Tokens.List(ctx, course)
	return &reply[TokenList]{TokenList{tokens}}, err
}

type tokenPath struct {
	ID string `path:"id" doc:"The token's id. That of the first admin token is admin."`
}

// audited returns the caller, whose line in the audit log now names the token. The id is cut, in case it is a secret given by mistake.
func (in *tokenPath) audited(ctx context.Context) auth.Principal {
	c := who(ctx)
	c.subject.token = fmt.Sprintf("%.18s", in.ID)
	return c.Principal
}

func (s *server) withdrawToken(ctx context.Context, in *tokenPath) (*struct{}, error) {
	return nil, s.Tokens.Withdraw(ctx, in.audited(ctx), in.ID)
}

func (s *server) rotateToken(ctx context.Context, in *tokenPath) (*reply[auth.IssuedToken], error) {
	token, err := s.Tokens.Rotate(ctx, in.audited(ctx), in.ID)
	return &reply[auth.IssuedToken]{token}, err
}
