package client

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/tutor"
)

// IssueTutorToken makes a tutor's token for a sandbox.
func (c Client) IssueTutorToken(ctx context.Context, id string, r api.TutorTokenRequest) (auth.IssuedTutorToken, error) {
	return call[auth.IssuedTutorToken](ctx, c, http.MethodPost, sandboxPath(id)+"/tutor-tokens", r)
}

// TutorTokens lists a sandbox's tutor tokens.
func (c Client) TutorTokens(ctx context.Context, id string) ([]auth.TutorToken, error) {
	list, err := call[api.TutorTokenList](ctx, c, http.MethodGet, sandboxPath(id)+"/tutor-tokens", nil)
	return list.Tokens, err
}

// WithdrawTutorToken ends one of them.
func (c Client) WithdrawTutorToken(ctx context.Context, id, tokenID string) error {
	return c.remove(ctx, sandboxPath(id)+"/tutor-tokens/"+segment(tokenID))
}

// Tools lists the tools that the client's token can use.
func (c Client) Tools(ctx context.Context) ([]tutor.Tool, error) {
	list, err := call[api.ToolList](ctx, c, http.MethodGet, "/v1/tools", nil)
	for i, tool := range list.Tools {
		list.Tools[i].ReadOnly = slices.Contains(list.ReadOnly, tool.Function.Name)
	}
	return list.Tools, err
}

// CallTool calls a tool on a sandbox. A call that fails is still a result.
func (c Client) CallTool(ctx context.Context, id, name string, arguments json.RawMessage) (tutor.ToolResult, error) {
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	return call[tutor.ToolResult](ctx, c, http.MethodPost, sandboxPath(id)+"/tools/"+segment(name), arguments)
}
