package python

import (
	"net/http"
	"sync"
	"testing"

	"github.com/sqlgate/sqlgate/dialects/sqlite"
	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
	"github.com/sqlgate/sqlgate/internal/tutor"
)

func TestVariablesLastOnlyInTheirSession(t *testing.T) {
	u, neighbour := newUser(t, g.API, api.SandboxRequest{}), newUser(t, g.API, api.SandboxRequest{})
	u.gives(t, "", "x = 1\nlen = 2", "")
	u.gives(t, "", "result = len([])", "0")
	u.fails(t, "", "x", "runtime", "'x' is not defined", "only within a session")

	u.gives(t, "s", "x = 1\ndef f(): return x", "")
	neighbour.fails(t, "s", "x", "runtime", "not defined")
	neighbour.gives(t, "s", "x = 'theirs'", "")
	u.fails(t, "t", "x", "runtime", "not defined")
	u.fails(t, "", "x", "runtime", "not defined")
	u.gives(t, "s", "x += 1\nresult = f()", "2")
	neighbour.gives(t, "s", "result = x", `"theirs"`)
}

func TestCallsOnOneSessionTakeTurns(t *testing.T) {
	u := newUser(t, g.API, api.SandboxRequest{})
	u.gives(t, "s", "n = 0", "")
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() { u.gives(t, "s", "n += query('SELECT 1 AS n')[0]['n']", "") })
	}
	calls.Wait()
	u.gives(t, "s", "result = n", "8")
}

func TestASessionIsItsTokensOwn(t *testing.T) {
	u := newUser(t, g.API, api.SandboxRequest{Course: "python"})
	var issued auth.IssuedToken
	g.Do(t, http.MethodPost, "/v1/tokens", api.TokenRequest{Name: "assistant-1", Role: auth.Assistant, Course: "python"}, &issued)
	assistant := u.as(issued.Secret)
	assistant.gives(t, "s", "def planted(): pass", "")
	assistant.gives(t, "t", "x = 1", "")
	u.hasSessions(t, "")
	u.fails(t, "s", "planted()", "runtime", "not defined")
	u.as(g.Token).fails(t, "s", "planted()", "limit", "max_code_sessions")
	g.Do(t, http.MethodDelete, "/v1/tokens/"+issued.ID, nil, nil)
	u.as(g.Token).fails(t, "s", "planted()", "runtime", "not defined")
	u.hasSessions(t, "s")
}

func TestAReaderCannotReachTheLearnersSession(t *testing.T) {
	u := newUser(t, g.API, api.SandboxRequest{Engine: "postgres"})
	reader := u.reader(t)
	u.gives(t, "s", "def f(): return 1", "")
	reader.hasSessions(t, "")
	if got := reader.gives(t, "s", "def f(): return query('CREATE TABLE t (n int)')\nresult = query('SELECT 2 AS n')", `[{"n":2}]`); got.Output != "" {
		t.Errorf("a read printed %q", got.Output)
	}
	reader.fails(t, "s", "f()", "blocked", "may only read")
	reader.Do(t, http.MethodDelete, u.path("/code-sessions/s"), nil, nil)
	u.gives(t, "s", "result = f()", "1")
}

func TestSessionsAreListedEndedAndBounded(t *testing.T) {
	u := newUser(t, g.API, api.SandboxRequest{})
	u.gives(t, "week 1/é", "x = 1", "")
	u.gives(t, "b", "x = 1", "")
	u.fails(t, "c", "x = 1", "limit", "max_code_sessions")
	u.fails(t, "a\nb", "x = 1", tutor.InvalidArguments)
	u.hasSessions(t, "week 1/é b")
	u.Do(t, http.MethodDelete, u.path("/code-sessions/week%201%2F%C3%A9"), nil, nil)
	if status, _, _ := u.Try(http.MethodDelete, u.path("/code-sessions/c"), nil); status != http.StatusNotFound {
		t.Errorf("ending no session gave status %d", status)
	}
	for _, c := range []struct{ end, output, code string }{{"", `[{"name":"b","running":false`, ""}, {"b", "[]", ""}, {"b", "", tutor.NotFound}} {
		var result tutor.ToolResult
		u.Do(t, http.MethodPost, u.path("/tools/code_sessions"), map[string]string{"end": c.end}, &result)
		harness.Contains(t, result.Output, c.output)
		if result.Success != (c.code == "") || !result.Success && result.Error.Code != c.code {
			t.Errorf("code_sessions with end %q gave %+v", c.end, result.Error)
		}
	}
	u.fails(t, "b", "x", "runtime", "not defined")

	idle := newUser(t, g.API, api.SandboxRequest{Profile: "forgetful"})
	idle.gives(t, "s", "x = 1", "")
	idle.awaitSessions(t, "")
}

func TestRunningCodeStopsWithItsSession(t *testing.T) {
	for _, c := range []struct{ method, path, reason string }{
		{http.MethodDelete, "/code-sessions/s", "asked"}, {http.MethodPost, "/rotate", "password was changed"}, {http.MethodDelete, "", "deleted"},
	} {
		u := newUser(t, g.API, api.SandboxRequest{}).as(g.Token)
		var call sync.WaitGroup
		call.Go(func() { u.fails(t, "s", endless, "cancelled", c.reason, "variables are lost") })
		u.awaitSessions(t, "s*")
		u.Do(t, c.method, u.path(c.path), nil, nil)
		call.Wait()
	}
}

func TestTheGatesPlacesAndMemoryAreShared(t *testing.T) {
	small := harness.Start(t, harness.Options{Engines: []engine.Definition{sqlite.Engine()}, Config: "max_code_processes: 4\nmax_code_total_memory: 120MB"})
	first, second, third := newUser(t, small.API, api.SandboxRequest{}), newUser(t, small.API, api.SandboxRequest{}), newUser(t, small.API, api.SandboxRequest{})
	first.gives(t, "a", "x = 1", "")
	first.gives(t, "b", "x = 1", "")
	first.fails(t, "c", "x = 1", "limit", "max_code_processes", "whole share")
	second.gives(t, "a", "x = 1", "")
	third.fails(t, "a", "x = 1", "limit", "max_code_processes", "without a session")
	// The last place goes to whoever needs it.
	for _, u := range []user{third, second, third} {
		u.gives(t, "", "result = 1", "1")
	}
	first.hasSessions(t, "a b")

	first.gives(t, "a", "x = 'a' * 70000000", "")
	second.gives(t, "a", "x = 'a' * 45000000", "")
	first.hasSessions(t, "b")
}
