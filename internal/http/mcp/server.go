// Package mcp serves the tutors' tools by the Model Context Protocol, over HTTP and over
// standard input and output. It is transport only, and its callers have checked the token.
package mcp

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/sqlgate/sqlgate/internal/tutor"
)

// A Toolset is the tools of one token.
type Toolset struct {
	Instructions string
	Tools        []tutor.Tool
	// Call is as tutor.Service's, except that the text of its error must be fit for a client.
	Call func(ctx context.Context, name string, arguments json.RawMessage) (tutor.ToolResult, error)
}

// ServeStdio serves one client, until it closes standard input or ctx ends.
func (ts Toolset) ServeStdio(ctx context.Context) error {
	err := ts.server().Run(ctx, &sdk.StdioTransport{})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (ts Toolset) server() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "sqlgate", Version: "1"}, &sdk.ServerOptions{
		Instructions: ts.Instructions,
		// The default promises news of changes to the list, for which a client would keep a request open.
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		// The list and the instructions depend on the token.
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	for _, tool := range ts.Tools {
		server.AddTool(&sdk.Tool{
			Name: tool.Function.Name, Description: tool.Function.Description, InputSchema: tool.Function.Parameters,
			Annotations: &sdk.ToolAnnotations{
				ReadOnlyHint: tool.ReadOnly, IdempotentHint: tool.ReadOnly, DestructiveHint: new(!tool.ReadOnly), OpenWorldHint: new(false),
			},
		}, ts.call)
	}
	server.AddReceivingMiddleware(ts.explainUnlisted)
	return server
}

// explainUnlisted says why a tool cannot be called, where the SDK would say only that it is unknown.
func (ts Toolset) explainUnlisted(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		call, isCall := request.(*sdk.CallToolRequest)
		if isCall && !slices.ContainsFunc(ts.Tools, func(t tutor.Tool) bool { return t.Function.Name == call.Params.Name }) {
			// No tool runs with these arguments, even one that the gate has gained since it gave its list.
			if result, _ := ts.Call(ctx, call.Params.Name, json.RawMessage("[]")); result.Error != nil {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: result.Error.Message}
			}
		}
		return next(ctx, method, request)
	}
}

// call gives every failure as a result, since a model is shown results and not the protocol's errors.
func (ts Toolset) call(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	result, err := ts.Call(ctx, request.Params.Name, request.Params.Arguments)
	answer := &sdk.CallToolResult{IsError: !result.Success}
	if err != nil {
		answer.SetError(err)
		return answer, nil
	}
	// The output has a block of its own, so that it is not escaped a second time.
	hasMore := result.Error != nil || result.Result != nil || result.Truncated != nil
	if result.Output != "" || !hasMore {
		answer.Content = append(answer.Content, &sdk.TextContent{Text: result.Output})
	}
	if !hasMore {
		return answer, nil
	}
	rest, err := json.Marshal(struct {
		tutor.ToolResult
		Output string `json:"output,omitempty"`
	}{ToolResult: result})
	answer.Content = append(answer.Content, &sdk.TextContent{Text: string(rest)})
	return answer, err
}
