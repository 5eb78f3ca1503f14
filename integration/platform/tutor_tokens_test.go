package platform

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/http/client"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
	"github.com/sqlgate/sqlgate/internal/testkit/site"
)

func issueTutor(t *testing.T, sb api.Sandbox, readOnly bool) (token auth.IssuedTutorToken) {
	t.Helper()
	g.As(sb.Token).Do(t, http.MethodPost, pathOf(sb)+"/tutor-tokens", api.TutorTokenRequest{Name: "helper", ReadOnly: readOnly}, &token)
	return token
}

// tutored returns the sandbox with a new tutor's token in place of its own.
func tutored(t *testing.T, sb api.Sandbox, readOnly bool) api.Sandbox {
	sb.Token = issueTutor(t, sb, readOnly).Secret
	return sb
}

func openSessionAs(t *testing.T, sb api.Sandbox) string {
	var session api.Session
	g.As(sb.Token).Do(t, http.MethodPost, pathOf(sb)+"/sessions", nil, &session)
	return session.ID
}

func executeIn(t *testing.T, sb api.Sandbox, session, text string) answer {
	t.Helper()
	return send(t, sb.Token, http.MethodPost, pathOf(sb)+"/execute", strings.NewReader(toJSON(t, api.SessionRequest{QueryRequest: api.QueryRequest{Query: text}, Session: session})))
}

func TestTheLifeOfATutorToken(t *testing.T) {
	sb, neighbour := newSandbox(t, api.SandboxRequest{Engine: "sqlite"}), newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
	tokens := pathOf(sb) + "/tutor-tokens"
	me := func(token auth.IssuedTutorToken) answer { return send(t, token.Secret, http.MethodGet, "/v1/me", nil) }
	first, second := issueTutor(t, sb, true), issueTutor(t, sb, false)
	me(first).is(t, http.StatusOK, `"role":"tutor"`, `"name":"helper"`, `"read_only":true`, sb.ID)
	if listed := asAdmin(t, http.MethodGet, tokens, "").body; !strings.Contains(listed, first.ID) || !strings.Contains(listed, second.ID) || strings.Contains(listed, "sgt_") {
		t.Errorf("listed %s", listed)
	}
	// The read-only token's secret must not pass under the other's id.
	send(t, strings.Replace(first.Secret, first.ID, second.ID, 1), http.MethodGet, "/v1/me", nil).is(t, http.StatusUnauthorized)
	asAdmin(t, http.MethodPost, tokens, `{}`).is(t, http.StatusUnprocessableEntity, "read_only")
	asAdmin(t, http.MethodPost, tokens, `{"name": "a\nb", "read_only": true}`).is(t, http.StatusUnprocessableEntity, "name")
	send(t, neighbour.Token, http.MethodDelete, pathOf(neighbour)+"/tutor-tokens/"+first.ID, nil).is(t, http.StatusNotFound)

	g.As(first.Secret).Do(t, http.MethodPost, pathOf(sb)+"/sessions", nil, nil)
	asAdmin(t, http.MethodDelete, tokens+"/"+first.ID, "").is(t, http.StatusNoContent)
	me(first).is(t, http.StatusUnauthorized)
	asAdmin(t, http.MethodGet, pathOf(sb)+"/sessions", "").is(t, http.StatusOK, `"sessions":[]`)

	g.Do(t, http.MethodPost, pathOf(sb)+"/reset", nil, nil)
	me(second).is(t, http.StatusOK)
	g.Do(t, http.MethodPost, pathOf(sb)+"/rotate", nil, &sb)
	me(second).is(t, http.StatusUnauthorized)
	asAdmin(t, http.MethodGet, tokens, "").is(t, http.StatusOK, `"tokens":[]`)

	var last auth.IssuedTutorToken
	for range 50 {
		last = issueTutor(t, sb, true)
	}
	asAdmin(t, http.MethodPost, tokens, `{"read_only": true}`).is(t, http.StatusConflict, "withdraw some")
	g.Do(t, http.MethodDelete, pathOf(sb), nil, nil)
	me(last).is(t, http.StatusUnauthorized)
}

func TestATutorIsNamedInTheHistoryAndTheAuditLog(t *testing.T) {
	sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite", Course: "tutored"})
	token := issueTutor(t, sb, true)
	helper := sb
	helper.Token = token.Secret
	execute(t, helper, "SELECT 1")
	execute(t, helper, "CREATE TABLE t (a)")
	wantCode(t, callTool(t, helper, "delete_file", "path", "a"), "blocked")
	harness.Eventually(t, "the sandbox counts as used", func() bool {
		return fromJSON[api.Sandbox](t, asAdmin(t, http.MethodGet, pathOf(sb), "").body).LastUsed.After(sb.LastUsed)
	})
	execute(t, sb, "SELECT 2")

	var seen []string
	for _, e := range fromJSON[api.History](t, asAdmin(t, http.MethodGet, pathOf(sb)+"/history", "").body).Entries {
		seen = append(seen, e.Statement+"|"+e.Tutor+"|"+e.Staff)
	}
	for _, e := range g.AuditLog(t) {
		if e.Sandbox == sb.ID && (e.Agent != "" || e.Token == token.ID || e.StaffToken == token.ID) {
			seen = append(seen, e.Event+"|"+e.Agent+"|"+e.Rule)
		}
	}
	want := []string{"SELECT 2||", "CREATE TABLE t (a)|helper|", "SELECT 1|helper|", "tutor_token.issued||", "refused|helper|sqlite.read_only", "refused|helper|tool.read_only"}
	if !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
	asAdmin(t, http.MethodGet, "/v1/refusals?course=tutored", "").is(t, http.StatusOK, `"rules":[]`, `"learners":[]`)
}

func TestTutorsCannotUseUpTheLearnersSessions(t *testing.T) {
	sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
	helper, sessions := tutored(t, sb, true), pathOf(sb)+"/sessions"
	limit := g.Config().Profile(sb.Profile).Limits.MaxHTTPSessions
	for range limit {
		openSessionAs(t, helper)
	}
	send(t, tutored(t, sb, true).Token, http.MethodPost, sessions, nil).is(t, http.StatusConflict, "max_http_sessions")
	openSessionAs(t, sb)
	for token, want := range map[string]int{helper.Token: limit, sb.Token: limit + 1} {
		if listed := fromJSON[api.SessionList](t, send(t, token, http.MethodGet, sessions, nil).body).Sessions; len(listed) != want {
			t.Errorf("%d sessions are listed, want %d", len(listed), want)
		}
	}
}

// A writeTrial holds ways to change a sandbox that setUp has prepared. look reads all that they could change.
type writeTrial struct {
	setUp, look string
	writes      []string
}

var sqlWrites = []string{
	"INSERT INTO t VALUES (2)", "UPDATE t SET n = 5", "DELETE FROM t", "CREATE TABLE u (n INT)", "ALTER TABLE t ADD m INT", "DROP TABLE t",
	"SELECT 1; BEGIN; DELETE FROM t; COMMIT",
}

var writeTrials = map[string]writeTrial{
	"postgres": {
		`CREATE TABLE t (n INT); INSERT INTO t VALUES (1); CREATE SEQUENCE s;
		CREATE FUNCTION f() RETURNS INT LANGUAGE sql AS 'INSERT INTO t VALUES (2) RETURNING n';
		CREATE FUNCTION step() RETURNS BIGINT LANGUAGE sql AS $$SELECT nextval('s')$$;
		CREATE FUNCTION lift() RETURNS INT LANGUAGE plpgsql AS 'BEGIN RESET transaction_read_only; RETURN f(); END';
		CREATE PROCEDURE p() LANGUAGE sql AS 'DELETE FROM t'; CREATE VIEW v AS SELECT f(), step()`,
		"SELECT * FROM t; SELECT last_value, is_called FROM s; SELECT count(*) FROM information_schema.tables",
		[]string{
			"TRUNCATE t", "SELECT * INTO u FROM t", "WITH d AS (DELETE FROM t RETURNING n) SELECT * FROM d", "EXPLAIN ANALYZE DELETE FROM t",
			"SELECT nextval('s')", "SELECT setval('s', 9)", "SELECT f()", "SELECT step()", "SELECT * FROM v", "CALL p()", "DO 'BEGIN DELETE FROM t; END'",
			"PREPARE q AS SELECT f(); EXECUTE q", "SET TRANSACTION READ WRITE; SELECT step()", "COMMIT; BEGIN READ WRITE; SELECT f(); COMMIT",
			"COMMIT AND CHAIN; SET default_transaction_read_only = off; COMMIT; SELECT step()", "SELECT set_config('transaction_read_only', NULL, true), step()",
			"SELECT lift(); COMMIT; DELETE FROM t", // An older server lets the function write, which must then be rolled back.
			"CREATE DATABASE test_{database}",
		},
	},
	"mariadb": {
		`CREATE TABLE t (n INT); INSERT INTO t VALUES (1); CREATE SEQUENCE s NOCACHE;
		CREATE FUNCTION f() RETURNS INT BEGIN INSERT INTO t VALUES (2); RETURN 1; END;
		CREATE FUNCTION step() RETURNS INT RETURN NEXTVAL(s);
		CREATE PROCEDURE p() DELETE FROM t; CREATE VIEW v AS SELECT f() AS a, step() AS b`,
		"SELECT * FROM t; SELECT next_not_cached_value FROM s; SHOW TABLES",
		[]string{
			"TRUNCATE t", "REPLACE INTO t VALUES (3)", "ANALYZE DELETE FROM t", "SELECT NEXTVAL(s)", "SELECT NEXT VALUE FOR s",
			"SELECT f()", "SELECT step()", "DO f()", "SET @a = step()", "SELECT * FROM v", "CALL p()", "BEGIN NOT ATOMIC DELETE FROM t; END",
			"EXECUTE IMMEDIATE 'DROP TABLE t'", "PREPARE q FROM 'SELECT step()'; EXECUTE q", "START TRANSACTION READ WRITE; SELECT f(); COMMIT",
			"SET SESSION TRANSACTION READ WRITE; COMMIT; SELECT step()", "SET STATEMENT tx_read_only = 0 FOR SELECT step()",
			"SET autocommit = 0; SET tx_read_only = 0, autocommit = 1, @a = step()", "DELIMITER //\nSTART TRANSACTION READ WRITE; SELECT f(); COMMIT//",
			"CREATE DATABASE test_{database}", "KILL {connection}",
		},
	},
	"sqlite": {
		"CREATE TABLE t (n INT); INSERT INTO t VALUES (1); CREATE VIEW v AS SELECT n FROM t; CREATE TRIGGER g INSTEAD OF DELETE ON v BEGIN DELETE FROM t; END",
		"SELECT * FROM t; SELECT name FROM sqlite_schema; PRAGMA user_version",
		[]string{"DELETE FROM v", "WITH w AS (SELECT 1) DELETE FROM t", "PRAGMA user_version = 7", "PRAGMA query_only = off", "ANALYZE", "VACUUM"},
	},
	"redis": {
		"SET a 1\nRPUSH l 2 1\nXADD x 1-1 k v\nXGROUP CREATE x g 0",
		"DBSIZE\nGET a\nTTL a\nLRANGE l 0 -1\nXPENDING x g",
		[]string{
			"SET a 2", "DEL a", "INCR a", "EXPIRE a 100", "GETDEL a", "GETEX a EX 100", "BITFIELD a SET u8 0 50", "LPOP l", "BLPOP l 1", "SORT l STORE b",
			"XREADGROUP GROUP g c STREAMS x >", "COPY a b", "MULTI\nDEL a\nEXEC", `EVAL "redis.call('DEL', 'a')" 0`, "FLUSHDB",
		},
	},
	"mongodb": {
		"db.t.insertOne({_id: 1})",
		"db.t.find(); db.u.find(); db.t.getIndexes(); db.getCollectionNames()",
		[]string{
			"db.t.insertOne({_id: 2})", "db.t.updateMany({}, {$set: {n: 1}})", "db.t.findOneAndDelete({})", "db.t.drop()", "db.t.createIndex({n: 1})",
			`db.createCollection("u")`, `db.t.aggregate([{$out: "u"}])`, `db.t.aggregate([{$merge: {into: "u"}}])`, `db.runCommand({delete: "t", deletes: [{q: {}, limit: 0}]})`,
		},
	},
}

func TestAReadOnlyTutorChangesNothing(t *testing.T) {
	for engine, trial := range writeTrials {
		t.Run(engine, func(t *testing.T) {
			sb := newSandbox(t, api.SandboxRequest{Engine: engine, Profile: "app"})
			look := func(as api.Sandbox, text string) string {
				t.Helper()
				result := execute(t, as, text)
				if !result.Success {
					t.Fatalf("%s: %+v", text, result.Error)
				}
				return toJSON(t, result.Results)
			}
			look(sb, trial.setUp)
			before, helper := look(sb, trial.look), tutored(t, sb, true)
			theirs := openSessionAs(t, sb)
			connections := fromJSON[api.ConnectionList](t, asAdmin(t, http.MethodGet, pathOf(sb)+"/connections", "").body).Connections
			fill := strings.NewReplacer("{database}", sb.Database, "{connection}", connections[len(connections)-1].ServerID)
			own := openSessionAs(t, helper)

			writes := trial.writes
			if site.Definition(engine).SQL != nil {
				writes = slices.Concat(sqlWrites, writes)
			}
			for _, text := range writes {
				for _, session := range []string{"", own} {
					if result := fromJSON[client.Result](t, executeIn(t, helper, session, fill.Replace(text)).body); result.Error == nil {
						t.Errorf("%s ran", text)
					} else if strings.Contains(result.Error.Message, "frozen") {
						t.Errorf("%s: %+v", text, result.Error)
					}
				}
				if after := look(sb, trial.look); after != before {
					t.Fatalf("%s changed\n%s to\n%s", text, before, after)
				}
			}
			refusal := callTool(t, helper, "run_command", "command", writes[0]).Error
			harness.Contains(t, toJSON(t, refusal), engine+".read_only", "This token may only read", "Show the learner")
			// Only the server can tell that the function writes. It was called in a session and outside one.
			if slices.Contains(writes, "SELECT f()") {
				audited := slices.DeleteFunc(g.AuditLog(t), func(e audit.Entry) bool {
					return e.Sandbox != sb.ID || e.Excerpt != "SELECT f()" || e.Rule != engine+".read_only" || e.Agent != "helper"
				})
				if len(audited) < 2 {
					t.Errorf("the audit log has %+v", audited)
				}
			}
			harness.Contains(t, callTool(t, helper, "describe_schema").Output, `"objects":[{`)
			if seen := look(helper, trial.look); seen != before {
				t.Errorf("the tutor reads\n%s and the learner\n%s", seen, before)
			}

			for _, path := range []string{"", "/download"} {
				got := send(t, helper.Token, http.MethodGet, pathOf(sb)+path, nil)
				if got.status != http.StatusOK || strings.Contains(got.body, sb.Token) || sb.Password != "" && strings.Contains(got.body, sb.Password) {
					t.Errorf("the tutor gets %d %.500q", got.status, got.body)
				}
			}

			writer := tutored(t, sb, false)
			for _, as := range []api.Sandbox{helper, writer} {
				executeIn(t, as, theirs, writes[0]).is(t, http.StatusForbidden, "only the sessions that it opened")
			}
			executeIn(t, sb, theirs, trial.look).is(t, http.StatusOK, `"success":true`)
			look(writer, writes[0])
			if look(sb, trial.look) == before {
				t.Error("a tutor that may write changed nothing")
			}
		})
	}
}
