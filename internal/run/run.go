// Package run is the one way in which the gate itself runs what a learner typed: in a
// connection of its own or in a lasting session, each when it has its turn. It is a
// client of the proxy, so the rules, limits and audit are those of the wire.
package run

import (
	"context"
	"log/slog"

	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/proxy"
)

// An Engine is one engine as a Runner sees it.
type Engine struct {
	engine.Connector
	// Embedded is set if its connections are engine.EmbeddedConns.
	Embedded bool
	// SQL is nil unless the engine speaks it.
	SQL *engine.SQL
}

// Options are what a Runner is built from.
type Options struct {
	Proxy   *proxy.Gate
	Engines map[string]Engine
	Log     *slog.Logger
}

// A Runner runs queries, and holds the sessions of one gate.
type Runner struct {
	Options
	Scheduler *Scheduler
	sessions  sessionTable
}

// New returns a Runner, which needs Close.
func New(options Options) *Runner {
	return &Runner{Options: options, Scheduler: newScheduler(options.Engines)}
}

// A Caller is whom a query runs for.
type Caller struct {
	Sandbox sandbox.Sandbox
	// Address is the client's, for the audit log.
	Address string
	// Staff or Tutor is the name of the token that is used, unless it is the learner's own.
	Staff, Tutor string
	// TokenID is that token's id.
	TokenID string
	// ReadOnly keeps whatever runs for the caller from changing the sandbox.
	ReadOnly bool
}

// Budget returns what the caller's profile lets one result hold.
func (r *Runner) Budget(sb sandbox.Sandbox) query.Budget {
	limits := r.Proxy.Config().Profile(sb.Profile).Limits
	return query.Budget{Rows: limits.MaxHTTPRows, Bytes: limits.MaxHTTPResult}
}

// Run runs a text in a connection of its own. A transaction that the text leaves open
// is rolled back, with the notice query.RolledBack. A text that fails is still a Result;
// the error is ErrBusy, if the gate or the server could not take the first statement.
func (r *Runner) Run(ctx context.Context, caller Caller, text string, limit query.Budget) (Result, error) {
	c := r.connection(caller)
	result := c.run(ctx, text, limit, c.close)
	if result.Denial != nil && result.Denial.Retryable() && len(result.Statements) == 0 {
		return Result{}, errorf(ErrBusy, "%s", result.Denial)
	}
	if result.InTransaction {
		result.InTransaction, result.Notices = false, append(result.Notices, query.RolledBack)
	}
	return result, nil
}

// connection returns a connection for one request.
func (r *Runner) connection(caller Caller) *connection {
	return r.connectionOn(r.Proxy.Link(caller.Sandbox, caller.Address), caller)
}

// Link returns a link for one request, which audits under the caller's name.
func (r *Runner) Link(caller Caller) *proxy.Link { return r.connection(caller).link }

func (r *Runner) connectionOn(link *proxy.Link, caller Caller) *connection {
	if caller.ReadOnly {
		link.OnlyRead()
	}
	c := &connection{Runner: r, link: link}
	c.actFor(caller)
	return c
}

func (c *connection) actFor(caller Caller) {
	c.link.ActAs(caller.Staff)
	c.link.ActThrough(caller.Tutor)
}

// Schema lists at most limit of a sandbox's objects. It fails only with ErrBusy.
func (r *Runner) Schema(ctx context.Context, caller Caller, limit int) (query.Schema, error) {
	c := r.connection(caller)
	return c.schema(ctx, limit, c.close)
}

// schema serves one request. finish is as for request.
func (c *connection) schema(ctx context.Context, limit int, finish func()) (query.Schema, error) {
	var schema query.Schema
	var failed error
	err := c.request(ctx, func(ctx context.Context) { schema, failed = c.conn.Schema(ctx, limit) }, finish)
	if err == nil {
		err = failed
	}
	if err != nil {
		return query.Schema{}, c.busy(ctx, err)
	}
	schema.Objects = orEmpty(schema.Objects)
	return schema, nil
}

// busy is explain for work that has no Result to carry its error.
func (c *connection) busy(ctx context.Context, err error) error {
	failed, denial := c.explain(ctx, err)
	if denial == nil {
		denial = c.link.Unavailable(failed)
	}
	return errorf(ErrBusy, "%s", denial)
}
