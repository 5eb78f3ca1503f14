package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/tutor"
)

const (
	createTries = 3
	createPause = time.Second
)

func sandboxPath(id string) string { return "/v1/sandboxes/" + url.PathEscape(id) }

// Create makes a sandbox or returns the learner's, so it is safe to ask a busy gate again.
func (c Client) Create(ctx context.Context, r api.SandboxRequest) (api.Sandbox, error) {
	for try := 1; ; try++ {
		sb, err := call[api.Sandbox](ctx, c, http.MethodPost, "/v1/sandboxes", r)
		if problem, ok := errors.AsType[*huma.ErrorModel](err); !ok || problem.Status != http.StatusServiceUnavailable || try == createTries {
			return sb, err
		}
		select {
		case <-time.After(createPause):
		case <-ctx.Done():
			return sb, err
		}
	}
}

// A Filter picks sandboxes. An empty field picks all.
type Filter struct {
	Course, Learner, Engine, Dataset string
	Frozen                           bool
}

// Sandboxes returns every page of the list.
func (c Client) Sandboxes(ctx context.Context, f Filter) ([]api.Sandbox, error) {
	all := []api.Sandbox{}
	parameters := url.Values{"course": {f.Course}, "learner": {f.Learner}, "engine": {f.Engine}, "dataset": {f.Dataset}, "frozen": {strconv.FormatBool(f.Frozen)}, "limit": {"1000"}}
	for {
		page, err := call[api.SandboxPage](ctx, c, http.MethodGet, withQuery("/v1/sandboxes", parameters), nil)
		all = append(all, page.Sandboxes...)
		if err != nil || page.Next == "" {
			return all, err
		}
		parameters.Set("cursor", page.Next)
	}
}

// Sandbox returns one sandbox.
func (c Client) Sandbox(ctx context.Context, id string) (api.Sandbox, error) {
	return call[api.Sandbox](ctx, c, http.MethodGet, sandboxPath(id), nil)
}

// Change changes a sandbox and keeps its data.
func (c Client) Change(ctx context.Context, id string, change api.SandboxChange) error {
	_, err := call[api.Sandbox](ctx, c, http.MethodPatch, sandboxPath(id), change)
	return err
}

// Rotate gives a sandbox a new password and token.
func (c Client) Rotate(ctx context.Context, id string) (api.Sandbox, error) {
	return call[api.Sandbox](ctx, c, http.MethodPost, sandboxPath(id)+"/rotate", nil)
}

// Delete removes a sandbox.
func (c Client) Delete(ctx context.Context, id string) error {
	return c.remove(ctx, sandboxPath(id))
}

// A Result is an api.Result whose cells stay JSON, which does not keep their kinds.
type Result struct {
	api.Result
	Results []Statement `json:"results"`
}

// A Statement is one statement's part of a Result.
type Statement struct {
	query.Statement
	Rows [][]json.RawMessage `json:"rows"`
}

// Execute runs a query in a sandbox, and in one of its sessions unless that is empty.
func (c Client) Execute(ctx context.Context, id, session, text string) (Result, error) {
	return call[Result](ctx, c, http.MethodPost, sandboxPath(id)+"/execute", api.SessionRequest{QueryRequest: api.QueryRequest{Query: text}, Session: session})
}

// RunCode runs Python for a sandbox, and in a session of that name unless it is empty.
func (c Client) RunCode(ctx context.Context, id, session, code string) (tutor.ToolResult, error) {
	return call[tutor.ToolResult](ctx, c, http.MethodPost, sandboxPath(id)+"/tools/run_code", map[string]string{"code": code, "session": session})
}

// OpenSession opens a session in a sandbox.
func (c Client) OpenSession(ctx context.Context, id string) (api.Session, error) {
	return call[api.Session](ctx, c, http.MethodPost, sandboxPath(id)+"/sessions", nil)
}

// History returns a sandbox's newest statements, or for a limit of 0 all that are kept.
func (c Client) History(ctx context.Context, id string, limit uint) (api.History, error) {
	return call[api.History](ctx, c, http.MethodGet, fmt.Sprintf("%s/history?limit=%d", sandboxPath(id), limit), nil)
}
