package platform

import (
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

// A decision says whose tokens a route takes, and gives a request that then succeeds.
type decision struct {
	tokens, query, body string
}

// "own" is the token of the sandbox in the path. Staff are those of its course. "tutor" and "reader" are its tutors, of whom the second only reads.
const (
	anyToken    = "admin instructor assistant own tutor reader neighbour other-tutor other-instructor other-assistant"
	anyStaff    = "admin instructor assistant other-instructor other-assistant"
	ownAndStaff = "admin instructor assistant own"
	everyUser   = ownAndStaff + " tutor reader"
	ownAndOwner = "admin instructor own"
	staff       = "admin instructor assistant"
	instructors = "admin instructor"

	inCourse      = "?course={course}"
	oneAssignment = `{"title": "One", "engine": "sqlite", "due": "2999-01-01T00:00:00Z", "exercises": [{"id": "one", "prompt": "Give 1.", "solution": "SELECT 1", "rules": {"vary": false}}]}`
)

var decisions = map[string]decision{
	"GET /v1/me":     {tokens: anyToken},
	"GET /v1/tools":  {tokens: anyToken},
	"GET /v1/doctor": {tokens: "admin"},

	"POST /v1/sandboxes":                                 {tokens: instructors, body: `{"learner": "{course}-new", "engine": "sqlite", "course": "{course}"}`},
	"GET /v1/sandboxes":                                  {tokens: staff, query: inCourse},
	"GET /v1/sandboxes/{id}":                             {tokens: everyUser},
	"DELETE /v1/sandboxes/{id}":                          {tokens: ownAndOwner},
	"PATCH /v1/sandboxes/{id}":                           {tokens: instructors, body: `{"frozen": true}`},
	"POST /v1/sandboxes/{id}/rotate":                     {tokens: instructors},
	"POST /v1/sandboxes/{id}/reset":                      {tokens: ownAndOwner},
	"GET /v1/sandboxes/{id}/download":                    {tokens: everyUser},
	"GET /v1/sandboxes/{id}/snapshots":                   {tokens: everyUser},
	"POST /v1/sandboxes/{id}/snapshots":                  {tokens: ownAndOwner, body: `{"name": "week-1"}`},
	"DELETE /v1/sandboxes/{id}/snapshots/{name}":         {tokens: ownAndOwner},
	"POST /v1/sandboxes/{id}/snapshots/{name}/restore":   {tokens: ownAndOwner},
	"POST /v1/sandboxes/{id}/execute":                    {tokens: everyUser, body: `{"query": "SELECT 1"}`},
	"POST /v1/sandboxes/{id}/find-statement":             {tokens: everyUser, body: `{"query": "SELECT 1", "cursor": {"line": 1, "column": 1}}`},
	"GET /v1/sandboxes/{id}/schema":                      {tokens: everyUser},
	"GET /v1/sandboxes/{id}/files":                       {tokens: everyUser},
	"PUT /v1/sandboxes/{id}/files":                       {tokens: ownAndStaff + " tutor", body: `{"path": "a.sql", "content": "SELECT 1"}`},
	"DELETE /v1/sandboxes/{id}/files":                    {tokens: ownAndStaff + " tutor", query: "?path=a.sql&version=0"},
	"GET /v1/sandboxes/{id}/history":                     {tokens: everyUser},
	"POST /v1/sandboxes/{id}/tools/{name}":               {tokens: everyUser, body: `{"command": "SELECT 1"}`},
	"POST /v1/sandboxes/{id}/sessions":                   {tokens: everyUser},
	"GET /v1/sandboxes/{id}/sessions":                    {tokens: everyUser},
	"DELETE /v1/sandboxes/{id}/sessions/{session}":       {tokens: ownAndStaff},
	"POST /v1/sandboxes/{id}/sessions/{session}/cancel":  {tokens: ownAndStaff},
	"GET /v1/sandboxes/{id}/code-sessions":               {tokens: everyUser},
	"DELETE /v1/sandboxes/{id}/code-sessions/{name}":     {tokens: everyUser},
	"GET /v1/sandboxes/{id}/connections":                 {tokens: ownAndStaff},
	"DELETE /v1/sandboxes/{id}/connections":              {tokens: ownAndStaff},
	"DELETE /v1/sandboxes/{id}/connections/{connection}": {tokens: ownAndStaff},
	"GET /v1/sandboxes/{id}/assignments":                 {tokens: everyUser},
	"GET /v1/sandboxes/{id}/submissions":                 {tokens: everyUser},
	"POST /v1/sandboxes/{id}/submissions":                {tokens: "own", body: `{"assignment": "one", "exercise": "one", "answer": "SELECT 1"}`},

	"POST /mcp":                                      {tokens: "own tutor reader neighbour other-tutor", body: listTools},
	"POST /v1/sandboxes/{id}/tutor-tokens":           {tokens: ownAndOwner, body: `{"read_only": false}`},
	"GET /v1/sandboxes/{id}/tutor-tokens":            {tokens: ownAndOwner},
	"DELETE /v1/sandboxes/{id}/tutor-tokens/{token}": {tokens: ownAndOwner},

	"POST /v1/execute":                    {tokens: instructors, body: `{"engine": "sqlite", "course": "{course}", "query": "SELECT 1"}`},
	"POST /v1/grade":                      {tokens: instructors, body: `{"engine": "sqlite", "course": "{course}", "solution": "SELECT 1", "answer": "SELECT 1"}`},
	"GET /v1/datasets":                    {tokens: staff, query: inCourse},
	"PUT /v1/datasets/{engine}/{name}":    {tokens: instructors, query: inCourse + "&filename=pets.csv", body: "name\nRex\n"},
	"DELETE /v1/datasets/{engine}/{name}": {tokens: instructors, query: inCourse},
	"POST /v1/rosters":                    {tokens: instructors, query: inCourse + "&engine=sqlite", body: "learner-01\n"},
	"GET /v1/refusals/learners":           {tokens: staff, query: inCourse},
	"GET /v1/refusals":                    {tokens: staff, query: inCourse},

	"POST /v1/tokens":             {tokens: instructors, body: `{"name": "assistant-2", "role": "assistant", "course": "{course}"}`},
	"GET /v1/tokens":              {tokens: instructors, query: inCourse},
	"DELETE /v1/tokens/{id}":      {tokens: instructors},
	"POST /v1/tokens/{id}/rotate": {tokens: instructors},

	"GET /v1/courses":                                                           {tokens: anyStaff},
	"GET /v1/courses/{course}/learners":                                         {tokens: staff},
	"GET /v1/courses/{course}/submissions":                                      {tokens: staff},
	"DELETE /v1/courses/{course}/records":                                       {tokens: instructors},
	"DELETE /v1/courses/{course}/learners/{learner}/records":                    {tokens: instructors},
	"GET /v1/courses/{course}/assignments":                                      {tokens: staff},
	"GET /v1/courses/{course}/assignments/{assignment}":                         {tokens: staff},
	"PUT /v1/courses/{course}/assignments/{assignment}":                         {tokens: instructors, body: oneAssignment},
	"DELETE /v1/courses/{course}/assignments/{assignment}":                      {tokens: instructors},
	"POST /v1/courses/{course}/assignments/{assignment}/check":                  {tokens: instructors, body: oneAssignment},
	"POST /v1/courses/{course}/assignments/{assignment}/regrade":                {tokens: instructors},
	"GET /v1/courses/{course}/assignments/{assignment}/grades":                  {tokens: staff},
	"GET /v1/courses/{course}/assignments/{assignment}/grades.csv":              {tokens: staff},
	"GET /v1/courses/{course}/assignments/{assignment}/extensions":              {tokens: staff},
	"PUT /v1/courses/{course}/assignments/{assignment}/extensions/{learner}":    {tokens: instructors, body: `{"due": "2999-06-01T00:00:00Z"}`},
	"DELETE /v1/courses/{course}/assignments/{assignment}/extensions/{learner}": {tokens: instructors},

	"GET /v1/courses/{course}/assignments/{assignment}/progress":                      {tokens: staff},
	"GET /v1/courses/{course}/assignments/{assignment}/exercises/{exercise}/mistakes": {tokens: staff},
}

type operation struct{ Security []map[string][]string }

// operations returns those of the OpenAPI document, by method and path.
func operations(t *testing.T) map[string]operation {
	document := send(t, "", http.MethodGet, "/openapi.json", nil)
	document.is(t, http.StatusOK, `"openapi":"3.1`, `"execution_time_ms"`, `"tolerance"`, `"application/x-tar"`)
	found := map[string]operation{}
	for path, methods := range fromJSON[struct {
		Paths map[string]map[string]operation
	}](t, document.body).Paths {
		for method, op := range methods {
			found[strings.ToUpper(method)+" "+path] = op
		}
	}
	return found
}

func issue(t *testing.T, role auth.Role, course string) (token auth.IssuedToken) {
	t.Helper()
	g.Do(t, http.MethodPost, "/v1/tokens", api.TokenRequest{Name: string(role) + "-1", Role: role, Course: course}, &token)
	return token
}

// A scene is a new course with all that a route's path names, and a token of each kind.
type scene struct {
	sandbox api.Sandbox
	tokens  map[string]string
	fill    *strings.Replacer
}

func newScene(t *testing.T, route string, others map[string]string) scene {
	course := "c" + rand.Text()
	sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite", Course: course})
	assistant := issue(t, auth.Assistant, course)
	s := scene{sandbox: sb, tokens: maps.Clone(others)}
	s.tokens["own"], s.tokens["assistant"], s.tokens["instructor"] = sb.Token, assistant.Secret, issue(t, auth.Instructor, course).Secret
	s.tokens["neighbour"] = newSandbox(t, api.SandboxRequest{Engine: "sqlite", Course: course}).Token
	tutor := issueTutor(t, sb, false)
	s.tokens["tutor"], s.tokens["reader"] = tutor.Secret, issueTutor(t, sb, true).Secret
	var session api.Session
	assignment := "/v1/courses/" + course + "/assignments/one"
	switch {
	case strings.Contains(route, "{session}"), strings.Contains(route, "{connection}"):
		g.Do(t, http.MethodPost, pathOf(sb)+"/sessions", nil, &session)
	case strings.Contains(route, "/snapshots/"):
		g.Do(t, http.MethodPost, pathOf(sb)+"/snapshots", api.SnapshotRequest{Name: "run_command"}, nil)
	case strings.Contains(route, "/datasets/"):
		asAdmin(t, http.MethodPut, "/v1/datasets/sqlite/run_command?filename=a.csv&course="+course, "a\n1\n").is(t, http.StatusOK)
	case strings.Contains(route, "{assignment}"), strings.HasSuffix(route, "/submissions"):
		asAdmin(t, http.MethodPut, assignment, oneAssignment).is(t, http.StatusOK)
		asAdmin(t, http.MethodPut, assignment+"/extensions/"+sb.Learner, `{"due": "2999-02-01T00:00:00Z"}`).is(t, http.StatusOK)
	}
	s.fill = strings.NewReplacer("/tokens/{id}", "/tokens/"+assistant.ID, "{id}", sb.ID, "{token}", tutor.ID, "{engine}", "sqlite", "{name}", "run_command",
		"{session}", session.ID, "{connection}", session.ID, "{course}", course, "{assignment}", "one", "{exercise}", "one", "{learner}", sb.Learner)
	return s
}

func (s scene) call(t *testing.T, token, route string, d decision) answer {
	method, path, _ := strings.Cut(route, " ")
	return send(t, token, method, s.fill.Replace(path+d.query), strings.NewReader(s.fill.Replace(d.body)))
}

func TestEveryRouteDecidesOnEveryKindOfToken(t *testing.T) {
	// Past a hundred wrong tokens a minute, each is answered slowly. So the routes' turns at those overlap.
	var late []func()
	others := map[string]string{
		"admin": issue(t, auth.Admin, "").Secret, "other-instructor": issue(t, auth.Instructor, "other").Secret, "other-assistant": issue(t, auth.Assistant, "other").Secret,
	}
	others["other-tutor"] = issueTutor(t, newSandbox(t, api.SandboxRequest{Engine: "sqlite"}), false).Secret
	withdrawn, replaced := issue(t, auth.Admin, ""), issue(t, auth.Admin, "")
	g.Do(t, http.MethodDelete, "/v1/tokens/"+withdrawn.ID, nil, nil)
	g.Do(t, http.MethodPost, "/v1/tokens/"+replaced.ID+"/rotate", nil, nil)
	found := operations(t)
	if len(found) != len(decisions) {
		t.Errorf("the document has %d routes, and %d have a decision", len(found), len(decisions))
	}
	for route, op := range found {
		d, decided := decisions[route]
		if !decided || len(op.Security) == 0 {
			t.Errorf("%s has no decision on who may call it", route)
			continue
		}
		s, allowed := newScene(t, route, others), strings.Fields(d.tokens)
		for _, token := range []string{"", withdrawn.Secret, replaced.Secret, s.sandbox.Token + "x", s.tokens["tutor"] + "x", g.Token[:len(g.Token)-1]} {
			late = append(late, func() {
				if got := s.call(t, token, route, d); got.status != http.StatusUnauthorized || got.header.Get("WWW-Authenticate") != "Bearer" {
					t.Errorf("%s with the token %q: %d %s", route, token, got.status, got.body)
				}
			})
		}
		for kind, token := range s.tokens {
			if slices.Contains(allowed, kind) {
				continue
			}
			if got := s.call(t, token, route, d); got.status != http.StatusForbidden {
				t.Errorf("%s as %s: %d, want 403: %.200s", route, kind, got.status, got.body)
			}
		}
		for _, kind := range allowed {
			if !strings.HasPrefix(route, http.MethodGet) {
				s = newScene(t, route, others)
			}
			s.checkAllowed(t, kind, route, d)
		}
	}
	var calls sync.WaitGroup
	for _, call := range late {
		calls.Go(call)
	}
	calls.Wait()
	if !slices.ContainsFunc(g.AuditLog(t), func(e audit.Entry) bool { return e.Event == audit.LoginFailed && e.Client != "" }) {
		t.Error("no wrong token was audited")
	}
}

func (s scene) checkAllowed(t *testing.T, kind, route string, d decision) {
	if strings.Contains(route, "/code-sessions/") { // A token finds only its own.
		g.As(s.tokens[kind]).Do(t, http.MethodPost, pathOf(s.sandbox)+"/tools/run_code", map[string]string{"code": "pass", "session": "run_command"}, nil)
	}
	got := s.call(t, s.tokens[kind], route, d)
	if got.status >= http.StatusMultipleChoices {
		t.Errorf("%s as %s: %d %s", route, kind, got.status, got.body)
	}
	if !slices.Contains(strings.Fields(ownAndOwner), kind) && strings.Contains(got.body, "sgt_") {
		t.Errorf("%s shows %s a token: %s", route, kind, got.body)
	}
	if strings.HasPrefix(kind, "other-") && strings.Contains(got.body, s.sandbox.Course) {
		t.Errorf("%s shows the course to another's staff: %s", route, got.body)
	}
}

func TestOnlyAnAdminLearnsWhetherASandboxExists(t *testing.T) {
	own, foreign := newSandbox(t, api.SandboxRequest{Engine: "sqlite", Course: "here"}), newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
	for _, token := range []string{own.Token, issue(t, auth.Instructor, "here").Secret} {
		real, missing := send(t, token, http.MethodGet, pathOf(foreign), nil), send(t, token, http.MethodGet, "/v1/sandboxes/"+uuid.NewString(), nil)
		missing.is(t, http.StatusForbidden)
		real.is(t, http.StatusForbidden, missing.body)
	}
	asAdmin(t, http.MethodGet, "/v1/sandboxes/"+uuid.NewString(), "").is(t, http.StatusNotFound)
	asAdmin(t, http.MethodGet, "/v1/sandboxes/not-a-uuid", "").is(t, http.StatusBadRequest, "UUID")
	send(t, own.Token, http.MethodGet, "/v1/sandboxes", nil).is(t, http.StatusForbidden, "admin token")
	harness.Contains(t, send(t, own.Token, http.MethodGet, "/v1/me", nil).body, `"role":"learner"`, own.ID)
}
