package python

import (
	"context"
	"errors"
	"fmt"

	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/run"
)

const rolledBack = "The transaction was still open when the code ended, so it was rolled back. Begin and commit it in one call."

// A database is one run's connection to its caller's sandbox. The run's first query opens it.
type database struct {
	*Service
	caller        run.Caller
	session       *run.Session
	inTransaction bool
	// fault is set if the gate could not open the connection, for a reason that is not fit to show.
	fault error
}

// query returns the result of a text's last statement, unless that is not whole.
func (d *database) query(ctx context.Context, text string) (query.Statement, *query.Error) {
	budget := d.Runner.Budget(d.caller.Sandbox)
	result, err := d.run(ctx, text, budget)
	d.inTransaction = result.InTransaction
	switch {
	case errors.Is(err, run.ErrBusy):
		return query.Statement{}, &query.Error{Code: query.Limit, Message: err.Error()}
	case errors.Is(err, run.ErrSessionEnded):
		return query.Statement{}, &query.Error{Code: query.Database, Message: "The code's connection has ended, and any transaction that was open in it was rolled back."}
	case err != nil:
		d.fault = err
		return query.Statement{}, new(query.Error)
	case result.Err != nil, len(result.Statements) == 0:
		return query.Statement{}, result.Err
	}
	last := result.Statements[len(result.Statements)-1]
	if last.Truncated {
		return query.Statement{}, &query.Error{
			Code: query.Limit, Hint: "Let the database count or sum, or read the rows in pages.",
			Message: fmt.Sprintf("The query ran, but its result was truncated: it has more than %d rows (max_http_rows) or %d bytes (max_http_result).", budget.Rows, budget.Bytes),
		}
	}
	return last, nil
}

func (d *database) run(ctx context.Context, text string, budget query.Budget) (_ run.Result, err error) {
	if d.session == nil {
		// The sandbox may have been frozen or reset since the call came.
		caller := d.caller
		if caller.Sandbox, err = d.Manager.Find(ctx, caller.Sandbox.Engine, caller.Sandbox.Database.Name); err != nil {
			return run.Result{}, err
		}
		// A call that was still waiting for its turn was not there for a new password to end.
		if caller.Sandbox.Password != d.caller.Sandbox.Password {
			return run.Result{}, run.ErrSessionEnded
		}
		if d.session, err = d.Runner.OpenPrivate(ctx, caller); err != nil {
			return run.Result{}, err
		}
	}
	return d.session.Run(ctx, text, budget)
}

func (d *database) close() {
	if d.session != nil {
		d.session.Close()
	}
}
