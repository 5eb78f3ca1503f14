package run

import (
	"time"

	"github.com/sqlgate/sqlgate/internal/query"
)

// A Report is a Result as clients are shown it.
type Report struct {
	Success         bool              `json:"success" doc:"Whether every statement ran."`
	Results         []query.Statement `json:"results" nullable:"false" doc:"One for each statement that ran to its end."`
	Notices         []string          `json:"notices" nullable:"false" doc:"The server's notices and warnings."`
	InTransaction   bool              `json:"in_transaction" doc:"Whether the session is left inside a transaction."`
	ExecutionTimeMS float64           `json:"execution_time_ms" doc:"The time that the gate took, connecting included."`
	Error           *query.Error      `json:"error,omitempty"`
}

// Report returns the result with the time that it took.
func (r Result) Report(took time.Duration) Report {
	for i := range r.Statements {
		statement := &r.Statements[i]
		statement.Columns, statement.Rows = orEmpty(statement.Columns), orEmpty(statement.Rows)
		for j, row := range statement.Rows {
			statement.Rows[j] = orEmpty(row)
		}
	}
	return Report{
		Success: r.Err == nil, Results: orEmpty(r.Statements), Notices: orEmpty(r.Notices), InTransaction: r.InTransaction,
		ExecutionTimeMS: float64(took.Microseconds()) / 1000, Error: r.Err,
	}
}

// orEmpty makes a nil slice come out as [] and not null.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
