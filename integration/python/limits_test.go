package python

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/http/client"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

const endless = "while True: pass"

func TestOutputAndResultComeBack(t *testing.T) {
	u := newUser(t, g.API, api.SandboxRequest{})
	_, answer, err := u.Try(http.MethodPost, u.path("/tools/run_code"), map[string]string{"code": "print('a', 1)\nresult = {'b': [None], 'a': 2.5}"})
	if err != nil {
		t.Fatal(err)
	}
	harness.Contains(t, string(answer), `"success":true`, `"output":"a 1\n"`, `"result":{"b":[null],"a":2.5}`, `"truncated":false`, `"execution_time_ms":`)
	got := u.fails(t, "", "print('before')\n1 // 0", "runtime", "Line 2: floored division by zero")
	if got.Output != "before\n" || got.Error.Line != 2 {
		t.Errorf("got %+v, with %+v", got, got.Error)
	}
	u.fails(t, "", "x = 1\nprint(f'{x}')", "syntax", "Line 2", "f-strings", ".format(")
	u.fails(t, "", "fail('\\x00' * 100000)", "runtime")
	u.fails(t, "", strings.Repeat("x = 1\n", 20000), "limit", "max_statement")
	u.fails(t, "", "result = ['a' * 1000] * 2000", "limit", "result is longer")
}

func TestEachForbiddenNameIsRefusedAndAudited(t *testing.T) {
	u := newUser(t, g.API, api.SandboxRequest{})
	var want []string
	refused := func(code, rule string) {
		if got := u.fails(t, "", "print('ran')\nif False: "+code, "blocked", rule, "Line 2", "not allowed"); got.Output != "" {
			t.Errorf("%s printed %q", code, got.Output)
		}
		want = append(want, "refused "+rule)
	}
	for name := range strings.FieldsSeq("open import load exec eval compile getattr type vars dir input help breakpoint") {
		refused(name+"('os')", "python."+name)
	}
	for code := range strings.FieldsSeq("__import__('os') __builtins__ ().__class__.__bases__ len.__self__") {
		refused(code, "python.dunder")
	}
	u.gives(t, "", "result = dict(type='open')['type'] # import", `"open"`)
	if got := u.audited(t); got != strings.Join(want, ", ") {
		t.Errorf("the audit log has %s", got)
	}
}

func TestLongOutputIsCut(t *testing.T) {
	u := newUser(t, g.API, api.SandboxRequest{})
	got := u.gives(t, "", "for i in range(100000): print('é')\nresult = i", "99999")
	if !*got.Truncated || got.Output != strings.Repeat("é\n", 64<<10/3) {
		t.Errorf("%d bytes came back, and truncated is %t", len(got.Output), *got.Truncated)
	}
	if got = u.gives(t, "", "print('a' * 65535)", ""); *got.Truncated {
		t.Error("output that just fits was marked truncated")
	}
}

func TestARunawayEndsAlone(t *testing.T) {
	neighbour := newUser(t, g.API, api.SandboxRequest{})
	neighbour.gives(t, "s", "kept = 1", "")
	for _, c := range []struct{ profile, code, want, rule string }{
		{"hasty", endless, "timeout", "statement_timeout"},
		{"hasty", "max(range(2000000000))", "timeout", "statement_timeout"},
		{"hasty", "while True: query('SELECT 1')", "timeout", "statement_timeout"},
		{"hasty", "query('WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r')", "timeout", "statement_timeout"},
		{"", "x = 'a'\nwhile True: x += x", "limit", "max_code_memory"},
		{"", "x = []\nwhile True: x.append([0] * 1000)", "limit", "max_code_memory"},
		{"", "x = 'a' * 900000000", "limit", "max_code_memory"},
		{"", "x = ()\nfor i in range(1000000): x = (x,)\nx = repr(x)", "limit", "max_code_memory"},
	} {
		u := newUser(t, g.API, api.SandboxRequest{Profile: c.profile})
		u.gives(t, "other", "kept = 2", "")
		if got := u.fails(t, "s", "print('before')\n"+c.code, c.want, c.rule, "variables are lost"); got.Output != "before\n" {
			t.Errorf("%s printed %q", c.code, got.Output)
		}
		harness.Contains(t, u.audited(t), "limit "+c.rule)
		u.hasSessions(t, "other")
		u.gives(t, "other", "result = kept", "2")
		u.gives(t, "s", "result = query('SELECT 1 AS n')", `[{"n":1}]`)
		neighbour.gives(t, "s", "result = kept", "1")
	}
}

func TestEndlessRecursionKeepsTheSession(t *testing.T) {
	u := newUser(t, g.API, api.SandboxRequest{})
	u.fails(t, "s", "kept = 1\ndef f(n): return f(n + 1)\nf(0)", "limit", "Line 2", "recursion")
	u.gives(t, "s", "result = kept", "1")
}

func TestGarbageDoesNotCountAsMemory(t *testing.T) {
	newUser(t, g.API, api.SandboxRequest{}).gives(t, "", "kept = 'a' * 40000000\nfor i in range(200): x = 'a' * 3000000\nresult = len(kept)", "40000000")
}

func TestACallThatIsGivenUpStops(t *testing.T) {
	u, neighbour := newUser(t, g.API, api.SandboxRequest{}), newUser(t, g.API, api.SandboxRequest{})
	ctx, giveUp := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	defer calls.Wait()
	defer http.DefaultClient.CloseIdleConnections()
	defer giveUp()
	for _, session := range []string{"a", "b"} {
		calls.Go(func() { _, _ = client.Client(u.API).RunCode(ctx, u.id, session, endless) }) // It is given up.
	}
	harness.Eventually(t, "both run", func() bool { return strings.Count(u.sessions(t), "*") == 2 })
	neighbour.gives(t, "", "result = query('SELECT 1 AS n')", `[{"n":1}]`)
	giveUp()
	u.awaitSessions(t, "")
	if got := u.audited(t); got != "" {
		t.Errorf("the runs ended by %s", got)
	}
}
