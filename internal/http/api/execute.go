package api

import (
	"context"
	"net/http"
	"time"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// A Result is the outcome of a query. One that fails is still a Result.
type Result run.Report

// A QueryRequest is what a learner typed.
type QueryRequest struct {
	Query string `json:"query" minLength:"1" doc:"SQL, redis-cli lines or Mongo shell text."`
}

// A SessionRequest is a query for a sandbox, perhaps in one of its sessions.
type SessionRequest struct {
	QueryRequest
	Session string `json:"session,omitempty" maxLength:"100" doc:"The id of a session to run it in. Without one, it runs in a connection of its own."`
}

// An ExecuteRequest runs a query in a sandbox that is destroyed afterwards.
type ExecuteRequest struct {
	QueryRequest
	Engine  string `json:"engine" example:"sqlite"`
	Dataset string `json:"dataset,omitempty"`
	Profile string `json:"profile,omitempty"`
	Course  string `json:"course,omitempty" doc:"The course whose datasets are meant. The default is the token's own."`
}

func (s *server) executeRoutes() {
	handle(s, route{method: http.MethodPost, path: "/v1/execute", id: "execute", summary: "Run a query in a throw-away sandbox", action: auth.ManageCourse, body: texts}, s.executeOnce)
	handle(s, route{
		method: http.MethodPost, path: "/v1/sandboxes/{id}/execute", id: "execute-in-sandbox", summary: "Run a query in a sandbox", action: auth.UseSandbox, body: texts,
		description: "Statements run in order up to the first failure, or to 10,000 results. Each commits by itself unless the text begins a " +
			"transaction. A routine or a trigger needs no DELIMITER. Without a session, a transaction that is still open at the end is rolled " +
			"back, with a notice.\n\n" +
			"Past max_http_rows or max_http_result, a result's rows are dropped and truncated is set. A whole request may hold twice " +
			"max_http_result. Each result may take half of what is left, so a long one does not empty the next.",
	}, s.executeInSandbox)
	handle(s, route{
		method: http.MethodGet, path: "/v1/sandboxes/{id}/schema", id: "get-schema", summary: "List a sandbox's tables, collections or keys", action: auth.UseSandbox,
		description: "Objects are sorted by name. A collection's columns are sampled from its first documents, and its indexes are listed only under a " +
			"profile that allows listIndexes. MariaDB hides triggers from a frozen sandbox. While a transaction holds a PostgreSQL table " +
			"exclusively, the answer can take a second and lack checks, defaults and other expressions.",
	}, s.getSchema)
}

func (s *server) executeOnce(ctx context.Context, in *struct{ Body ExecuteRequest }) (*reply[Result], error) {
	b := in.Body
	course, err := s.courseOfDatasets(ctx, b.Course, b.Engine, b.Dataset)
	if err != nil {
		return nil, err
	}
	scratch, err := s.Manager.Scratch(ctx, sandbox.Request{Course: course, Engine: b.Engine, Dataset: b.Dataset, Profile: b.Profile}, false)
	if err != nil {
		return nil, err
	}
	defer scratch.Release()
	caller := callerOf(ctx)
	caller.Sandbox = scratch.Sandbox
	return timed(func() (run.Result, error) { return s.Runner.Run(ctx, caller, b.Query, s.Runner.Budget(caller.Sandbox)) })
}

type sandboxQuery struct {
	SandboxPath
	Body SessionRequest
}

func (s *server) executeInSandbox(ctx context.Context, in *sandboxQuery) (*reply[Result], error) {
	if in.Body.Session == "" {
		return s.executeOwn(ctx, in.Body.Query)
	}
	sb := callerOf(ctx).Sandbox
	session, err := s.Runner.Session(callerOf(ctx), in.Body.Session)
	if err != nil {
		return nil, err
	}
	return timed(func() (run.Result, error) {
		return session.RunAs(ctx, callerOf(ctx), in.Body.Query, s.Runner.Budget(sb))
	})
}

func (s *server) executeOwn(ctx context.Context, text string) (*reply[Result], error) {
	caller, err := s.readyCaller(ctx)
	if err != nil {
		return nil, err
	}
	return timed(func() (run.Result, error) { return s.Runner.Run(ctx, caller, text, s.Runner.Budget(caller.Sandbox)) })
}

func (s *server) getSchema(ctx context.Context, _ *SandboxPath) (*reply[query.Schema], error) {
	caller, err := s.readyCaller(ctx)
	if err != nil {
		return nil, err
	}
	schema, err := s.Runner.Schema(ctx, caller, s.Runner.Budget(caller.Sandbox).Rows)
	return &reply[query.Schema]{schema}, err
}

// readyCaller readies the sandbox that the path names, as a login does.
func (s *server) readyCaller(ctx context.Context) (caller run.Caller, err error) {
	caller = callerOf(ctx)
	caller.Sandbox, err = s.Manager.Find(ctx, caller.Sandbox.Engine, caller.Sandbox.Database.Name)
	return caller, err
}

// timed encodes the result of a run, with the time that it took.
func timed(execute func() (run.Result, error)) (*reply[Result], error) {
	start := time.Now()
	result, err := execute()
	return &reply[Result]{Result(result.Report(time.Since(start)))}, err
}

// orEmpty makes a nil slice come out as [] and not null.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
