package run

import (
	"cmp"
	"context"

	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/proxy"
)

// A Result is the outcome of a text.
type Result struct {
	query.Result
	// Denial is set if the gate, and not the server, is the cause of Err.
	Denial *proxy.Denial
}

// run serves one request. finish is as for request.
func (c *connection) run(ctx context.Context, text string, limit query.Budget, finish func()) Result {
	record := c.newRecording()
	whole := record.begin(text)
	if denial := c.link.CheckSize(len(text)); denial != nil {
		record.void(whole, denial.QueryError())
		finish()
		return Result{query.Result{Err: denial.QueryError()}, denial}
	}
	var result Result
	err := c.request(ctx, func(ctx context.Context) { result = c.script(ctx, text, limit, record) }, finish)
	if err == nil {
		record.saved()
		return result
	}
	failed, denial := c.explain(ctx, err)
	record.void(whole, failed)
	return Result{query.Result{Err: failed}, denial}
}

// script is the one script loop. It runs statements in order, up to the first that fails.
func (c *connection) script(ctx context.Context, text string, limit query.Budget, record *recording) Result {
	record.held = nil
	out := newOutput(c.link, limit)
	var denial *proxy.Denial
	for st := range c.conn.Statements(text) {
		if c.link.ReadOnlyLink() {
			st.Run = c.reading(st.Run)
		}
		typed := record.begin(cmp.Or(st.Text, text))
		if err := c.statement(ctx, st, out); err != nil {
			out.Err, denial = c.explain(ctx, err)
			c.explainReadOnly(out.Err, st.Text)
			out.Err.Message, out.Err.Hint = shortened(out.Err.Message), shortened(out.Err.Hint)
			place(out.Err, text, st)
			record.end(typed, out.Err)
			break
		}
		record.end(typed, nil)
	}
	if c.readsInTransactions() {
		_ = c.rollBack(ctx) // If it fails, the next statement does not run before another has succeeded.
	}
	out.InTransaction = c.conn.InTransaction()
	return Result{out.Result, denial}
}

func (c *connection) statement(ctx context.Context, st engine.Statement, out *output) error {
	c.link.ClearDenial()
	switch {
	case ctx.Err() != nil:
		return proxy.CancelDenial()
	case out.full():
		return out.overflow
	}
	if err := st.Run(ctx, out); err != nil || out.overflow == nil {
		return err
	}
	return out.overflow
}
