package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/http/mcp"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/tutor"
)

// mcpRoute is admitted as any route is, but leaves decoding and encoding to the protocol's SDK.
func (s *server) mcpRoute() {
	r := route{method: http.MethodPost, path: "/mcp", id: "mcp", action: auth.UseOwnSandbox, body: texts, urgent: true}
	message := map[string]*huma.MediaType{"application/json": {Schema: &huma.Schema{Type: huma.TypeObject}}}
	op := &huma.Operation{
		Method: r.method, Path: r.path, OperationID: r.id, Security: security(r.action),
		Summary: "Use the tutors' tools by the Model Context Protocol",
		Description: "This is MCP's streamable HTTP transport, for the sandbox that the token belongs to. " +
			"A request with an Origin header gets 403 unless that is the gate's advertised address or is in cors_origins.",
		RequestBody: &huma.RequestBody{Description: "One JSON-RPC message, and not a batch.", Required: true, Content: message},
		Responses: map[string]*huma.Response{
			"200": {Description: "The answer to a request. A tool that fails gives a result with isError.", Content: message},
			"202": {Description: "A notification was taken."},
		},
	}
	s.huma.OpenAPI().AddOperation(op)
	s.huma.Adapter().Handle(op, huma.Middlewares{s.checkOrigin, s.admit(r)}.Handler(s.serveMCP))
}

// checkOrigin never compares Origin with Host, since after DNS rebinding both name the attacker's site.
func (s *server) checkOrigin(ctx huma.Context, next func(huma.Context)) {
	origin := ctx.Header("Origin")
	if origin != "" && !s.listsOrigin(origin) && origin != originOf(s.PublicURL()) {
		s.refuse(ctx, huma.Error403Forbidden(fmt.Sprintf("pages from %.100q may not call this gate; its operator can add that to cors_origins", origin)))
		return
	}
	next(ctx)
}

// originOf returns an address's origin as browsers write it.
func originOf(address string) string {
	u, err := url.Parse(strings.ToLower(address))
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
}

func (s *server) serveMCP(ctx huma.Context) {
	r, w := humago.Unwrap(ctx)
	message, err := readMessage(r)
	if err != nil {
		s.refuse(ctx, err)
		return
	}
	// Only a call needs a turn. It waits for one where a cancellation can reach it, and a cancellation waits for none.
	who(ctx.Context()).yield()
	caller := callerOf(ctx.Context())
	startWriting(w) // A call starts the time again when it ends.
	s.mcp.Serve(w, r, message, cmp.Or(caller.TokenID, caller.Sandbox.ID), mcp.Toolset{
		Instructions: tutor.Instructions(caller.Sandbox.Engine, caller.Sandbox.Dataset, caller.ReadOnly),
		Tools:        tutor.Definitions(caller.ReadOnly),
		Call: func(ctx context.Context, name string, arguments json.RawMessage) (tutor.ToolResult, error) {
			defer startWriting(w)
			result, err := s.callAside(ctx, caller, name, arguments)
			if err != nil {
				return result, s.problem(ctx, err)
			}
			return result, nil
		},
	})
}

// callAside is for a goroutine of the SDK's, where a panic would end the process.
func (s *server) callAside(ctx context.Context, caller run.Caller, name string, arguments json.RawMessage) (_ tutor.ToolResult, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	turn, err := s.Runner.Scheduler.Requests.Wait(ctx, caller.Sandbox.ID)
	if err != nil {
		return tutor.ToolResult{}, err
	}
	defer turn.Release()
	return s.Tutor.Call(ctx, caller, name, arguments)
}

// readMessage holds a body to the bounds of any other, and leaves it to be read again.
func readMessage(r *http.Request) (message mcp.Message, err error) {
	body, err := io.ReadAll(r.Body)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return message, errTooLarge(tooLarge.Limit)
	}
	if err == nil {
		err = decode(body, &message, maxJSONTokens)
	}
	// A batch would run any number of calls in one turn.
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return message, huma.Error400BadRequest("the body must be one JSON-RPC message, and not a batch")
	}
	if _, ok := errors.AsType[net.Error](err); ok {
		return message, huma.NewError(http.StatusRequestTimeout, "the request's body did not arrive")
	}
	if err != nil {
		return message, huma.Error400BadRequest(err.Error())
	}
	r.Body = io.NopCloser(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
	return message, nil
}
