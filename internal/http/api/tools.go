package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/tutor"
)

// A ToolList holds the definitions to give a model.
type ToolList struct {
	Tools    []tutor.Tool `json:"tools" nullable:"false" doc:"Pass this array as it is to an OpenAI or Ollama chat request."`
	ReadOnly []string     `json:"read_only" nullable:"false" doc:"The names of the tools that change nothing when this token calls them."`
}

func (s *server) toolRoutes() {
	handle(s, route{method: http.MethodGet, path: "/v1/tools", id: "list-tools", summary: "List the tools for AI tutors that the token can use", action: auth.Identify}, listTools)
	handle(s, route{
		method: http.MethodPost, path: "/v1/sandboxes/{id}/tools/{name}", id: "call-tool", summary: "Call a tool on a sandbox", action: auth.UseSandbox, body: texts,
		description: "A call that fails has success set to false, and an error. Its code is one of a query's, or invalid_arguments, path_refused, " +
			"not_found, quota_exceeded or unknown_tool. The status is 200, except that an unknown tool gets 404.",
		document: func(op *huma.Operation) {
			op.RequestBody.Description = "The tool's arguments: an object, or a string that holds one."
		},
	}, s.callTool)
}

func listTools(ctx context.Context, _ *struct{}) (*reply[ToolList], error) {
	list := ToolList{Tools: tutor.Definitions(who(ctx).ReadOnly)}
	for _, tool := range list.Tools {
		if tool.ReadOnly {
			list.ReadOnly = append(list.ReadOnly, tool.Function.Name)
		}
	}
	return &reply[ToolList]{list}, nil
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
	result, err := s.Tutor.Call(ctx, callerOf(ctx), in.Name, arguments)
	if result.Error != nil && result.Error.Code == tutor.UnknownTool {
		return &toolReply{http.StatusNotFound, result}, err
	}
	return &toolReply{http.StatusOK, result}, err
}
