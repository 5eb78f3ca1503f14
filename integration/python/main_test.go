// Package python tests run_code, through the API and in real child processes.
package python

import (
	"crypto/rand"
	"net/http"
	"strings"
	"testing"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/engine/all"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
	"github.com/sqlgate/sqlgate/internal/tutor"
)

var g *harness.Gate

func TestMain(m *testing.M) {
	harness.Main(m, &g, harness.Options{Engines: all.Engines(), Config: `
demo: false
statement_timeout: 60s
max_statement: 100kB
max_code_sessions: 2
profiles:
  hasty: {statement_timeout: 1s}
  forgetful: {code_idle_timeout: 200ms}
`})
}

// A user is one token's way to one sandbox.
type user struct {
	harness.API
	id string
}

// newUser makes a sandbox, on SQLite unless another engine is named, and returns its learner.
func newUser(t *testing.T, admin harness.API, r api.SandboxRequest) user {
	t.Helper()
	r.Learner = "learner-" + rand.Text()
	if r.Engine == "" {
		r.Engine = "sqlite"
	}
	var sb api.Sandbox
	admin.Do(t, http.MethodPost, "/v1/sandboxes", r, &sb)
	return user{admin.As(sb.Token), sb.ID}
}

func (u user) path(rest string) string { return "/v1/sandboxes/" + u.id + rest }

func (u user) as(token string) user { return user{u.As(token), u.id} }

// reader returns a tutor whose token only reads.
func (u user) reader(t *testing.T) user {
	t.Helper()
	var issued auth.IssuedTutorToken
	u.Do(t, http.MethodPost, u.path("/tutor-tokens"), api.TutorTokenRequest{ReadOnly: true}, &issued)
	return u.as(issued.Secret)
}

func (u user) run(t *testing.T, session, code string) (result tutor.ToolResult) {
	t.Helper()
	u.Do(t, http.MethodPost, u.path("/tools/run_code"), map[string]string{"code": code, "session": session}, &result)
	return result
}

// gives runs code that must succeed with that result.
func (u user) gives(t *testing.T, session, code, want string) tutor.ToolResult {
	t.Helper()
	got := u.run(t, session, code)
	if !got.Success || string(got.Result) != want {
		t.Errorf("%.200s\ngave %s and error %+v\nwant %s", code, got.Result, got.Error, want)
	}
	return got
}

// fails runs code that must fail with that code, and with the parts in its rule, message or hint.
func (u user) fails(t *testing.T, session, code, want string, parts ...string) tutor.ToolResult {
	t.Helper()
	got := u.run(t, session, code)
	if got.Success || got.Error == nil || got.Error.Code != want {
		t.Fatalf("%.200s\ngave %s and error %+v\nwant the code %s", code, got.Result, got.Error, want)
	}
	text := got.Error.Rule + " " + got.Error.Message + " " + got.Error.Hint
	harness.Contains(t, text, parts...)
	if all := text + got.Output; strings.Contains(all, "goroutine") || strings.Contains(all, ".go:") {
		t.Errorf("a Go trace came back: %s", all)
	}
	return got
}

// sessions gives the names, each with a star if it is running.
func (u user) sessions(t *testing.T) string {
	t.Helper()
	var list api.CodeSessionList
	u.Do(t, http.MethodGet, u.path("/code-sessions"), nil, &list)
	var names []string
	for _, s := range list.Sessions {
		if s.Running {
			s.Name += "*"
		}
		names = append(names, s.Name)
	}
	return strings.Join(names, " ")
}

func (u user) hasSessions(t *testing.T, want string) {
	t.Helper()
	if got := u.sessions(t); got != want {
		t.Errorf("the sessions are %q, want %q", got, want)
	}
}

func (u user) awaitSessions(t *testing.T, want string) {
	t.Helper()
	harness.Eventually(t, "the sessions are "+want, func() bool { return u.sessions(t) == want })
}

// audited gives the event and rule of each entry of the sandbox's that has a rule.
func (u user) audited(t *testing.T) string {
	t.Helper()
	var lines []string
	for _, e := range g.AuditLog(t) {
		if e.Sandbox == u.id && e.Rule != "" {
			lines = append(lines, e.Event+" "+e.Rule)
		}
	}
	return strings.Join(lines, ", ")
}
