// Package query is what the HTTP side knows of running a query: results, exact
// values and schemas, in one form for all engines.
package query

import "encoding/json"

// A Result is the outcome of running what a learner typed. Running stops at the
// first statement that fails; the results of those before it are kept.
type Result struct {
	Statements []Statement
	Notices    []string
	// Err is nil on success.
	Err *Error
	// InTransaction is set if a session is left inside a transaction.
	InTransaction bool
}

// MaxStatements bounds the statements of a Result, which take memory even when they have no rows.
const MaxStatements = 10_000

// RolledBack is the notice given when a request ends inside a transaction.
const RolledBack = "The transaction was still open when the request ended, so it was rolled back. Begin and end it in one request, or use a session."

// A Statement is the result of one statement. SQL engines fill Columns and Rows;
// Redis and MongoDB fill Value.
type Statement struct {
	Command      string          `json:"command" doc:"What kind of statement it was, without its counts: UPDATE, CREATE TABLE, HGETALL or insertOne."`
	Columns      []Column        `json:"columns" nullable:"false"`
	Rows         [][]Value       `json:"rows" nullable:"false" doc:"A cell is a number only if every JSON reader gets it back exactly, and a float keeps the server's spelling, such as 5.0. Integers past 2^53 - 1, decimals, NaN, infinities and dates are strings. NULL is null. Bytes, and text that is not UTF-8, are an object with the member base64."`
	RowsAffected int64           `json:"rows_affected"`
	Truncated    bool            `json:"truncated" doc:"Whether rows were dropped, past max_http_rows or max_http_result."`
	Value        json.RawMessage `json:"value,omitempty" doc:"A Redis reply as JSON, or a MongoDB result as relaxed extended JSON. Whatever a cursor yields is an array."`
}

// A Column is a result column, with the engine's own name for its type.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// A Code says what kind of failure an Error is.
type Code string

// The codes.
const (
	Blocked   Code = "blocked"
	Syntax    Code = "syntax"
	Database  Code = "database"
	Timeout   Code = "timeout"
	Limit     Code = "limit"
	Cancelled Code = "cancelled"
)

// An Error is a query's failure, fit to show to the learner.
type Error struct {
	Code       Code   `json:"code" enum:"blocked,syntax,database,timeout,limit,cancelled"`
	Message    string `json:"message"`
	Rule       string `json:"rule,omitempty" doc:"The rule that refused the statement, or the limit that it met. A limit is named by its setting, if it has one."`
	Category   string `json:"category,omitempty"`
	Hint       string `json:"hint,omitempty" doc:"What to do instead, unless the message says that."`
	ServerCode string `json:"server_code,omitempty" doc:"The server's own code, such as 42601, 1064, WRONGTYPE, 11000 or SQLITE_CONSTRAINT_UNIQUE."`
	Line       int    `json:"line,omitempty" doc:"Where the error is in the text as sent, from 1. Unless the server names a place, it is where the statement starts."`
	Column     int    `json:"column,omitempty" doc:"The place in that line, in Unicode characters from 1."`
	// Class is the same for server codes of one kind, such as all broken constraints. Where there is an SQLSTATE, it is that one's class.
	Class string `json:"-"`
	// Offset is the place that the server names, in bytes from the statement's start.
	Offset int `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// A Budget is what is left of the rows and bytes that one statement's result may hold.
type Budget struct {
	Rows  int
	Bytes int64
}

// Take spends one row, array element or document of the given size. If it
// reports false, the caller drops the row and marks its statement Truncated.
// Once a row has been dropped, so is every later one.
func (b *Budget) Take(size int) bool {
	if b.Rows <= 0 || int64(size) > b.Bytes {
		b.Rows = 0
		return false
	}
	b.Rows--
	b.Bytes -= int64(size)
	return true
}
