package run

import (
	"context"

	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/validator"
)

// ReadOnlyHint follows whatever a read-only caller is refused.
const ReadOnlyHint = "Show the learner the change, so that they can make it themselves."

// readsInTransactions reports whether the validator alone cannot keep a read-only link from writing,
// because a query can call a routine that a learner wrote.
func (c *connection) readsInTransactions() bool {
	if !c.link.ReadOnlyLink() {
		return false
	}
	sql := c.Engines[c.link.Sandbox.Engine].SQL
	return sql != nil && sql.BeginReading != ""
}

// reading gives a statement a read-only transaction of its own, which is never committed after it.
// One for the whole text would not do, since a statement can end it and begin another.
func (c *connection) reading(run func(context.Context, engine.Output) error) func(context.Context, engine.Output) error {
	if !c.readsInTransactions() {
		return run
	}
	sql := c.Engines[c.link.Sandbox.Engine].SQL
	return func(ctx context.Context, out engine.Output) error {
		if err := c.rollBack(ctx); err != nil {
			return err
		}
		// KeepReading holds a statement that commits before it starts. Until its
		// first query, PostgreSQL lets a transaction be made writable again.
		if err := c.runOwn(ctx, sql.KeepReading+";"+sql.BeginReading+";SELECT 1"); err != nil {
			return err
		}
		return run(ctx, out)
	}
}

func (c *connection) rollBack(ctx context.Context) error {
	if !c.conn.InTransaction() {
		return nil
	}
	return c.runOwn(ctx, "ROLLBACK")
}

// runOwn runs statements of the gate's own, which neither a result, a history nor statement_rate sees.
func (c *connection) runOwn(ctx context.Context, text string) (err error) {
	c.link.Unmetered(func() {
		for st := range c.conn.Statements(text) {
			if err = st.Run(ctx, newOutput(c.link, query.Budget{})); err != nil {
				return
			}
		}
	})
	return err
}

// explainReadOnly names the token as the cause of a refused write, where the validator would name a freeze.
// It audits one that only the server could refuse.
func (c *connection) explainReadOnly(failed *query.Error, statement string) {
	if !c.link.ReadOnlyLink() {
		return
	}
	name := c.link.Sandbox.Engine
	refusal := validator.Refusal{
		Rule: name + ".read_only", Category: validator.Privilege,
		Message: "This token may only read, and the statement could change something.", Hint: ReadOnlyHint,
	}
	switch {
	case failed.Rule == refusal.Rule:
	case c.readsInTransactions() && failed.ServerCode == c.Engines[name].SQL.WriteRefused:
		_ = c.link.Enforce(validator.Verdict{Refusal: &refusal}, []byte(statement)) // failed says the same, and has the server's code.
	default:
		return
	}
	failed.Code, failed.Rule, failed.Category = query.Blocked, refusal.Rule, string(refusal.Category)
	failed.Message, failed.Hint = refusal.Message, refusal.Hint
}
