package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/internal/tutor"
)

// A ToolList holds the definitions to give a model.
type ToolList struct {
	Tools []tutor.Tool `json:"tools" nullable:"false"`
}

func (s *server) toolRoutes() {
	handle(s, route{method: http.MethodGet, path: "/v1/tools", id: "list-tools", summary: "List the tools for AI tutors", action: auth.Identify}, listTools)
	handle(s, route{
		method: http.MethodPost, path: "/v1/sandboxes/{id}/tools/{name}", id: "call-tool", summary: "Call a tool on a sandbox", action: auth.UseSandbox, body: texts,
		document: func(op *huma.Operation) {
			op.RequestBody.Description = "The tool's arguments: an object, or a string that holds one."
		},
	}, s.callTool)
}

func listTools(context.Context, *struct{}) (*reply[ToolList], error) {
	return &reply[ToolList]{ToolList{tutor.Definitions()}}, nil
}

type toolCall struct {
	SandboxPath
	Name string `path:"name" example:"run_command"`
	Body *json.RawMessage
}

type toolReply struct {
	Status int
	Body   tutor.ToolResult
}

func (s *server) callTool(ctx context.Context, in *toolCall) (*toolReply, error) {
	var arguments json.RawMessage
	if in.Body != nil {
		arguments = *in.Body
	}
	result, err := tutor.Call(ctx, tutored{s, callerOf(ctx)}, in.Name, arguments)
	if result.Error != nil && result.Error.Code == tutor.UnknownTool {
		return &toolReply{http.StatusNotFound, result}, err
	}
	return &toolReply{http.StatusOK, result}, err
}

// tutored is a caller's sandbox as the tools see it.
type tutored struct {
	*server
	run.Caller
}

func (t tutored) Run(ctx context.Context, command string) (string, *query.Error, error) {
	reply, err := t.executeOwn(ctx, command)
	if err != nil {
		return "", nil, err
	}
	output, err := json.Marshal(reply.Body)
	return string(output), reply.Body.Error, err
}

func (t tutored) Describe(ctx context.Context) (query.Schema, error) {
	reply, err := t.getSchema(ctx, nil)
	if err != nil {
		return query.Schema{}, err
	}
	return reply.Body, nil
}

func (t tutored) Files(ctx context.Context) ([]sandbox.File, error) {
	return t.Manager.Files(ctx, t.Sandbox)
}

func (t tutored) WriteFile(ctx context.Context, path, content string) error {
	return t.Manager.WriteFile(ctx, t.Sandbox, path, content)
}

func (t tutored) DeleteFile(ctx context.Context, path string) error {
	return t.Manager.DeleteFile(ctx, t.Sandbox, path)
}

func (t tutored) PathRefused(path string) {
	const rule = "workspace.path"
	t.Audit.Record(audit.Entry{
		Event: audit.Refused, Engine: t.Sandbox.Engine, Sandbox: t.Sandbox.ID, Learner: t.Sandbox.Learner,
		Course: t.Sandbox.Course, Staff: t.Staff, Client: t.Address, Rule: rule, Excerpt: path,
	})
	if t.Staff == "" {
		t.History.Refused(t.Sandbox, rule, audit.Excerpt([]byte(path)))
	}
}
