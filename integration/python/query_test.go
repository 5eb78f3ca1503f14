package python

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

func TestQueryGivesPythonValues(t *testing.T) {
	for _, c := range []struct{ engine, text, want string }{
		{
			"postgres", `SELECT 1 AS id, 2 AS id, 9223372036854775807 AS big, 1e20::numeric AS whole, 1.50 AS price, 'NaN'::float8 AS f, NULL AS n, true AS b, 'ab'::bytea AS raw, DATE '2024-02-29' AS d`,
			`[{'id': 1, 'id_2': 2, 'big': 9223372036854775807, 'whole': 100000000000000000000, 'price': 1.5, 'f': nan, 'n': None, 'b': True, 'raw': b'ab', 'd': '2024-02-29'}]`,
		},
		{"mariadb", `SELECT 1; SELECT 18446744073709551615 AS big, 1.50 AS price, NULL AS n, x'ff' AS raw, 'é' AS t`, `[{'big': 18446744073709551615, 'price': 1.5, 'n': None, 'raw': b'\xff', 't': 'é'}]`},
		{"sqlite", `SELECT 2 AS z, 0.5 AS a, x'00' AS raw, '' AS t`, `[{'z': 2, 'a': 0.5, 'raw': b'\x00', 't': ''}]`},
		{"postgres", `SELECT 1 WHERE false`, `[]`},
		{"mariadb", `SELECT 1 FROM dual WHERE false`, `[]`},
		{"sqlite", `SELECT 1 WHERE false`, `[]`},
		{"redis", "RPUSH l a b\nLRANGE l 0 -1", `['a', 'b']`},
		{"redis", "GET nothing", `None`},
		{"redis", "INCRBY n 5", `5`},
		{"mongodb", `db.c.insertOne({_id: 1, z: 1.5, a: [null, NumberDecimal("2.50")], n: NumberLong("9223372036854775807")}); db.c.find()`, `[{'_id': 1, 'z': 1.5, 'a': [None, 2.5], 'n': 9223372036854775807}]`},
	} {
		u := newUser(t, g.API, api.SandboxRequest{Engine: c.engine})
		if got := u.gives(t, "", fmt.Sprintf("print(query(%q))", c.text), ""); got.Output != c.want+"\n" {
			t.Errorf("%s: %s\ngave %swant %s", c.engine, c.text, got.Output, c.want)
		}
	}
}

func TestARunHasOneConnection(t *testing.T) {
	for _, engine := range []string{"postgres", "mariadb", "sqlite"} {
		t.Run(engine, func(t *testing.T) {
			u := newUser(t, g.API, api.SandboxRequest{Engine: engine})
			made := u.gives(t, "", `
query("CREATE TABLE t (n int)")
query("BEGIN")
result = sum([query("INSERT INTO t VALUES (%d)" % n) for n in range(1001)])
query("COMMIT")`, "1001")
			t.Logf("1,001 inserts took %.0f ms", made.ExecutionTimeMS)
			harness.Contains(t, u.gives(t, "s", `query("BEGIN")`+"\n"+`result = query("DELETE FROM t WHERE n < 5")`, "5").Output, "rolled back")
			u.gives(t, "s", `result = query("SELECT count(*) AS n FROM t")`, `[{"n":1001}]`)
			u.fails(t, "s", `rows = query("SELECT * FROM t")`, "limit", "Line 1", "truncated", "max_http_rows")
			u.fails(t, "s", `query("SELECT '%s'" % ("a" * 200000))`, "limit", "Line 1", "max_statement")
			if got := u.fails(t, "s", "\n\n"+`query("SELECT * FROM missing")`, "database", "Line 3", "missing"); got.Error.ServerCode == "" {
				t.Errorf("the server's code is lost: %+v", got.Error)
			}
			var open api.ConnectionList
			if u.Do(t, http.MethodGet, u.path("/connections"), nil, &open); len(open.Connections) > 0 {
				t.Errorf("the runs left %+v", open.Connections)
			}
		})
	}
}

func TestQueryMeetsThePolicy(t *testing.T) {
	for engine, c := range map[string]struct{ refused, write string }{
		"postgres": {"SELECT pg_sleep(1)", "CREATE TABLE t (n int)"},
		"mariadb":  {"CREATE USER other", "CREATE TABLE t (n int)"},
		"sqlite":   {"ATTACH ':memory:' AS other", "CREATE TABLE t (n int)"},
		"redis":    {"FLUSHALL", "SET t 1"},
		"mongodb":  {"db.dropDatabase()", "db.t.insertOne({})"},
	} {
		t.Run(engine, func(t *testing.T) {
			u := newUser(t, g.API, api.SandboxRequest{Engine: engine, Course: "python"})
			got := u.fails(t, "", fmt.Sprintf("def f():\n  query(%q)\nf()", c.refused), "blocked", engine+".", "Line 2")
			if got.Error.Line != 2 || got.Error.Hint == "" || u.audited(t) != "refused "+got.Error.Rule {
				t.Errorf("got %+v, and the audit log has %s", got.Error, u.audited(t))
			}
			write := fmt.Sprintf("query(%q)", c.write)
			u.gives(t, "", write, "")
			harness.Eventually(t, "the history has both statements", func() bool {
				var history api.History
				u.Do(t, http.MethodGet, u.path("/history"), nil, &history)
				return len(history.Entries) == 2
			})
			u.reader(t).fails(t, "", write, "blocked", engine+".read_only", "may only read")
			g.Do(t, http.MethodPatch, u.path(""), map[string]bool{"frozen": true}, nil)
			u.fails(t, "", write, "blocked")
		})
	}
}

func TestARunsConnectionIsNoneOfTheSandboxsSessions(t *testing.T) {
	u := newUser(t, g.API, api.SandboxRequest{})
	for range g.Config().Profile("default").Limits.MaxHTTPSessions {
		u.Do(t, http.MethodPost, u.path("/sessions"), nil, nil)
	}
	u.gives(t, "", `result = query("SELECT 1 AS n")`, `[{"n":1}]`)

	u = newUser(t, g.API, api.SandboxRequest{})
	var call sync.WaitGroup
	defer call.Wait()
	call.Go(func() { u.fails(t, "s", "query('SELECT 1')\n"+endless, "cancelled") })
	harness.Eventually(t, "the run has connected", func() bool {
		var open api.ConnectionList
		u.Do(t, http.MethodGet, u.path("/connections"), nil, &open)
		return len(open.Connections) == 1
	})
	var listed api.SessionList
	u.Do(t, http.MethodGet, u.path("/sessions"), nil, &listed)
	if len(listed.Sessions) > 0 {
		t.Errorf("listed %+v", listed.Sessions)
	}
	u.Do(t, http.MethodDelete, u.path("/code-sessions/s"), nil, nil)
}
