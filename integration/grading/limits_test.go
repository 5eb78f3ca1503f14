package grading

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

func TestAWrongAnswerGetsAShortAccount(t *testing.T) {
	t.Parallel()
	r := api.GradeRequest{Engine: "sqlite", Dataset: "library", Solution: "SELECT id, title FROM books WHERE id < 3", Answer: "SELECT id, title FROM books WHERE id > 1"}
	harness.Contains(t, graded(t, r).body, "The answer lacks 1 row and has 13 rows that it should not.",
		`"missing":{"count":1,"columns":["id","title"],"rows":[[1,"Pride and Prejudice"]]}`, `"extra":{"count":13,"columns":["id","title"],"rows":[[3,"Jane Eyre"],`)
	r.Answer = "SELECT id, hex(zeroblob(10000)) FROM books"
	if v := graded(t, r); v.Extra == nil || len(v.Extra.Rows) != 5 || len(v.body) > 2000 {
		t.Errorf("the account is not short: %s", v)
	}
	r.Answer = "ATTACH ':memory:' AS other"
	harness.Contains(t, graded(t, r).body, `"correct":false`, `"code":"blocked"`, `"hint"`)
	r.Answer = ""
	harness.Contains(t, graded(t, r).body, `"correct":false`)
}

func TestOnlyWholeResultsAreCompared(t *testing.T) {
	t.Parallel()
	const numbers, tooMany = "SELECT n FROM generate_series(1, 5000) n", "SELECT 1 FROM generate_series(1, 100001)"
	r := api.GradeRequest{Engine: "postgres", Solution: numbers, Answer: numbers + " ORDER BY n DESC"}
	accepted(t, r)
	r.Answer = numbers + " WHERE n <> 4999"
	harness.Contains(t, graded(t, r).body, `"missing":{"count":1,"columns":["n"],"rows":[[4999]]}`)

	r.Answer = "SELECT repeat('x', 1000) FROM generate_series(1, 5000)"
	harness.Contains(t, graded(t, r).body, `"correct":false`, `"code":"limit"`)
	r.Solution = r.Answer
	accepted(t, r)

	r.Solution, r.Answer = "SELECT 1 FROM generate_series(1, 100000)", tooMany
	harness.Contains(t, graded(t, r).body, `"correct":false`, `"code":"limit"`)
	for _, r.Solution = range []string{tooMany, "CREATE TABLE t AS " + tooMany} {
		r.Answer = r.Solution
		refused(t, r, http.StatusUnprocessableEntity, "too large")
	}
}

func TestAnAnswerOfManySlowStatementsIsStopped(t *testing.T) {
	t.Parallel()
	r := api.GradeRequest{Engine: "mariadb", Profile: "hasty", Solution: "SELECT 0", Answer: strings.Repeat("SELECT SLEEP(0.1);", 600)}
	harness.Contains(t, graded(t, r).body, `"correct":false`, `"code":"timeout"`, `"rule":"statement_timeout"`)
}

// burst sends n answers at once. Those of an even number must be right.
func burst(t *testing.T, n int, request func(i int) api.GradeRequest) {
	var gradings sync.WaitGroup
	for i := range n {
		gradings.Go(func() {
			r := request(i)
			r.Learner = fmt.Sprint("learner-", i)
			if v, err := tryGrading(r); err != nil || v.Correct != (i%2 == 0) {
				t.Errorf("%s: error %v: %s", r.Answer, err, v)
			}
		})
	}
	gradings.Wait()
}

func TestABurstOfReadingAnswersIsGraded(t *testing.T) {
	burst(t, 500, func(i int) api.GradeRequest {
		return api.GradeRequest{
			Engine: "postgres", Dataset: "library", Solution: "SELECT title FROM books WHERE id <= 5",
			Answer: fmt.Sprintf("SELECT title AS answer_%d FROM books WHERE id <= %d", i, 5+i%2),
		}
	})
}

func TestABurstOfReadsAndWritesIsGraded(t *testing.T) {
	burst(t, 120, func(i int) api.GradeRequest {
		r := api.GradeRequest{Engine: "redis", Dataset: "library", Solution: "LINDEX on_loan 0", Answer: fmt.Sprint("LINDEX on_loan ", i%2-4)}
		if i%3 == 0 {
			r.Solution, r.Answer = "INCR loans:last_id", fmt.Sprint("INCRBY loans:last_id ", 1+i%2)
		} else if i%6 == 1 {
			r.Answer = "LPOP on_loan"
		}
		return r
	})
}
