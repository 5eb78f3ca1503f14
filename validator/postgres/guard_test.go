package postgres

import (
	"errors"
	"os"
	"os/exec"
	"sort"
	"strings"
	"testing"
)

// nestings are the ways to deepen a tree: head, n times open, middle, n times close.
var nestings = []struct{ head, open, middle, close string }{
	{"SELECT 1", "+1", "", ""},
	{"SELECT ''", "||''", "", ""},
	{"SELECT 1", " OPERATOR(pg_catalog.+) 1", "", ""},
	{"SELECT 1", "::int", "", ""},
	{"SELECT 1", `::"t"`, "", ""},
	{"SELECT 1", `::"s".t`, "", ""},
	{"SELECT ''", ` COLLATE "C"`, "", ""},
	{"SELECT ''", " AT TIME ZONE ''", "", ""},
	{"SELECT ''", " AT LOCAL", "", ""},
	{"SELECT 1", " ISNULL", "", ""},
	{"SELECT 1", " ISNULL = 1", "", ""},
	{"SELECT 1", " IS TRUE", "", ""},
	{"SELECT 1", " IS NORMALIZED", "", ""},
	{"SELECT 1", " IS NOT JSON", "", ""},
	{"SELECT 1", " IN (1, 2)", "", ""},
	{"SELECT 1", " NOT IN (SELECT 1)", "", ""},
	{"SELECT 1", " = ANY ('')", "", ""},
	{"SELECT 1", " BETWEEN 1 AND 2 ISNULL", "", ""},
	{"SELECT 1", ` + "t".and`, "", ""},
	{"SELECT 1", " + CASE WHEN true THEN 1 END", "", ""},
	{`SELECT FROM "t"`, ` JOIN "t" ON 1 = 1 AND 2 = 2`, "", ""},
	{`SELECT FROM "t"`, ` CROSS JOIN "t"`, "", ""},
	{"SELECT 1, 1", " UNION SELECT 1, 1", "", ""},
	{"SELECT 1, 1", " INTERSECT SELECT 1 case, 1 end", "", ""},
	{"VALUES (1), (1)", " EXCEPT VALUES (1), (1)", "", ""},
	{"SELECT ", "@ ", "1", ""},
	{"SELECT ", "1 = NOT ", "1", ""},
	{"SELECT ", "(", "1", "+1+1+1+1+1+1+1+1)"},
	{"SELECT ", "(1 OR 1 AND 1 = ", "1", ")"},
	{"SELECT ", `"f"(1, 1 OR 1 AND 1 = `, "1", ")"},
	{"SELECT ", `"a"[1 OR 1 AND 1 = `, "1", "]"},
	{"SELECT ", "(SELECT 1 OR 1 AND 1 = ", "1", ")"},
	{"SELECT ", "CASE WHEN 1 OR 1 AND 1 = ", "1", " THEN 1 END"},
	{"SELECT ARRAY", "[", "1", "]"},
	{"", `WITH "w" AS (`, "SELECT", ") SELECT"},
	{"", `CREATE PROCEDURE "p"() BEGIN ATOMIC SELECT; `, "SELECT", "; END"},
}

// TestNestingOnASmallStack runs itself again under ulimit -s 1024, which sets the
// stack of the threads that C code runs on. A tree too deep for it kills that process.
func TestNestingOnASmallStack(t *testing.T) {
	const inside = "SQLGATE_TEST_SMALL_STACK"
	if os.Getenv(inside) == "" {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -s 1024 && exec "$0" -test.v -test.run "^$1$"`, os.Args[0], t.Name())
		cmd.Env = append(os.Environ(), inside+"=1")
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
			t.Fatalf("%v\n%.4000s", err, out)
		}
		return
	}
	judge := NewJudge()
	for _, k := range nestings {
		build := func(n int) []byte {
			return []byte(k.head + strings.Repeat(k.open, n) + k.middle + strings.Repeat(k.close, n))
		}
		const most = 2 * maxNesting
		refused := sort.Search(most, func(n int) bool { return new(reading).guard(build(n)) != nil })
		if refused < 100 || refused == most {
			t.Errorf("%q: first refused at depth %d", k.open, refused)
		}
		if _, err := judge.read(build(refused - 1)); err != nil {
			t.Errorf("%q at depth %d: %v", k.open, refused-1, err)
		}
		for _, n := range []int{refused, 100_000} {
			_, err := judge.read(build(n))
			if e, ok := errors.AsType[*ReadError](err); !ok || e.Code != "54001" {
				t.Errorf("%q at depth %d: got %v, want the nesting limit", k.open, n, err)
			}
		}
	}
}
