package grade

import (
	"fmt"

	"github.com/sqlgate/sqlgate/internal/query"
)

// A Reason says in what way an answer is wrong.
type Reason string

// The reasons.
const (
	Failed        Reason = "error"
	Wrote         Reason = "writes"
	WrongColumns  Reason = "columns"
	WrongRows     Reason = "rows"
	WrongOrder    Reason = "order"
	WrongData     Reason = "data"
	WrongOnHidden Reason = "hidden"
	FailedChecks  Reason = "checks"
)

// A Verdict says whether an answer is correct and, if not, why.
type Verdict struct {
	Correct bool    `json:"correct"`
	Score   float64 `json:"score" minimum:"0" maximum:"1" doc:"The share of points won. The comparison with the solution is worth one point, beside those of the checks."`
	Reason  Reason  `json:"reason,omitempty" enum:"error,writes,columns,rows,order,data,hidden,checks" doc:"With error, the answer failed, was refused or gave too much. With writes, it writes and the solution only reads. With columns, rows or order, its result differs in those. With data, what it leaves behind differs. With checks, only checks failed. With hidden, it is wrong on a hidden dataset, and nothing more is said, since even an error can quote data."`
	Message string  `json:"message" doc:"A sentence for the learner."`
	Dataset string  `json:"dataset,omitempty" doc:"The first dataset on which the answer is wrong."`
	Object  string  `json:"object,omitempty" doc:"The table, collection, key or routine that differs."`

	Missing *Sample      `json:"missing,omitempty" doc:"Rows that only the solution gives."`
	Extra   *Sample      `json:"extra,omitempty" doc:"Rows that only the answer gives."`
	Error   *query.Error `json:"error,omitempty" doc:"Why the answer could not be run."`

	Counterexample *Counterexample `json:"counterexample,omitempty" doc:"The data on which the answer is wrong, if a variation showed that."`
	Checks         []CheckResult   `json:"checks,omitempty"`
	Warnings       []string        `json:"warnings,omitempty" doc:"Sentences for the exercise's author. They tell of the solution, so keep them from learners."`
}

// A CheckResult is all that a learner may know of a check.
type CheckResult struct {
	Name   string  `json:"name"`
	Passed bool    `json:"passed"`
	Points float64 `json:"points" doc:"What the check is worth."`
}

// A Counterexample is data from which no row can be taken without hiding a difference.
type Counterexample struct {
	Tables   []Table `json:"tables" nullable:"false" doc:"The tables that the queries use, with the columns that matter. All others are empty."`
	Expected *Table  `json:"expected" doc:"What the solution gives on them, or leaves in the table that differs."`
	Actual   *Table  `json:"actual,omitempty" doc:"The same for the answer, unless it fails."`
}

// A Table is some rows, to show.
type Table struct {
	Name      string          `json:"name,omitempty"`
	Columns   []string        `json:"columns" nullable:"false"`
	Rows      [][]query.Value `json:"rows" nullable:"false"`
	Truncated bool            `json:"truncated,omitempty" doc:"Whether there are more rows than are shown."`
}

func wrong(reason Reason, format string, args ...any) *Verdict {
	return &Verdict{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func failed(err *query.Error) *Verdict {
	return &Verdict{Reason: Failed, Message: "The answer failed: " + err.Message, Error: err}
}

func wrote() *Verdict {
	return wrong(Wrote, "The answer writes to the database, but it should only read.")
}

func answerTooLarge() *Verdict {
	return failed(&query.Error{Code: query.Limit, Message: "It gives too much to compare, and more than it should."})
}

// about names the object that differs. v may be nil.
func (v *Verdict) about(object string) *Verdict {
	if v != nil {
		v.Object = object
	}
	return v
}
