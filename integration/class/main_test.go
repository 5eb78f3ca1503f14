// Package class tests the routes behind the workbench and the class view, on a gate
// with a registry of its own and on two gates that share one in PostgreSQL.
package class

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
	"github.com/sqlgate/sqlgate/internal/testkit/site"
)

const config = "engines: [sqlite]\nmax_workspace: 10kB\nstatement_timeout: 2m\nstatement_rate: 0\n"

func TestTheClassRoutes(t *testing.T) {
	t.Parallel()
	registry := site.StartServers(t, "postgres")[0].NewDatabase(t)
	alone := site.Serve(t, config)
	sites := map[string][2]*site.Gate{"file": {alone, alone}, "shared": {site.ServeShared(t, registry, config), site.ServeShared(t, registry, config)}}
	cases := map[string]func(class){
		"no edit of a script is lost":               noEditIsLost,
		"one of many saves wins":                    oneSaveWins,
		"what a workspace refuses":                  workspaceRefusals,
		"searching sandboxes":                       searchingSandboxes,
		"sorting and counting sandboxes":            sortingAndCounting,
		"who is stuck":                              whoIsStuck,
		"the last attempt":                          theLastAttempt,
		"the commonest mistakes":                    commonestMistakes,
		"one learner's refusals hide nobody":        refusalsHideNobody,
		"a roster gives the same logins again":      rosterGivesLogins,
		"a bad roster makes nothing":                badRosters,
		"a roster that fails midway can be resumed": rosterResumes,
		"a roster copies only within its course":    rosterCopies,
	}
	for place, gates := range sites {
		for name, run := range cases {
			t.Run(place+"/"+name, func(t *testing.T) { run(newClass(t, gates[0].API, gates[1].URL)) })
		}
	}
}

// A class is a new course, as its instructor reaches it.
type class struct {
	*testing.T
	harness.API
	course string
	admin  harness.API
	// otherURL is that of a second gate, if the registry allows one.
	otherURL string
}

func newClass(t *testing.T, admin harness.API, otherURL string) class {
	c := class{T: t, course: "c" + rand.Text(), admin: admin, otherURL: otherURL}
	var token auth.IssuedToken
	admin.Do(t, http.MethodPost, "/v1/tokens", api.TokenRequest{Name: "instructor-01", Role: auth.Instructor, Course: c.course}, &token)
	c.API = admin.As(token.Secret)
	return c
}

// as returns the class as a sandbox's learner reaches it.
func (c class) as(sb api.Sandbox) class {
	c.API = c.As(sb.Token)
	return c
}

func (c class) create(r api.SandboxRequest) (sb api.Sandbox) {
	c.Helper()
	c.Do(c, http.MethodPost, "/v1/sandboxes", r, &sb)
	return sb
}

func (c class) enrol(learner, name string) api.Sandbox {
	c.Helper()
	return c.create(api.SandboxRequest{Learner: learner, Name: name, Engine: "sqlite", Dataset: "library"})
}

func (c class) staffCopy(of api.Sandbox, label string) api.Sandbox {
	c.Helper()
	return c.create(api.SandboxRequest{Learner: label, From: &api.Source{Sandbox: of.ID}})
}

func pathOf(sb api.Sandbox) string { return "/v1/sandboxes/" + sb.ID }

func (c class) execute(sb api.Sandbox, text string) {
	c.Helper()
	c.Do(c, http.MethodPost, pathOf(sb)+"/execute", api.QueryRequest{Query: text}, nil)
}

func get[T any](c class, path string) (out T) {
	c.Helper()
	c.Do(c, http.MethodGet, path, nil, &out)
	return out
}

// fails makes a request that must be answered with a status, and a text that has all the parts.
func (c class) fails(status int, method, path string, body any, parts ...string) {
	c.Helper()
	got, answer, err := c.Try(method, path, body)
	site.Must(c, err)
	equal(c, method+" "+path+": "+string(answer), got, status)
	harness.Contains(c, string(answer), parts...)
}

// upload posts a roster.
func (c class) upload(query string, file io.Reader) (status int, answer string) {
	c.Helper()
	request, err := http.NewRequestWithContext(c.Context(), http.MethodPost, c.URL+"/v1/rosters?"+query, file)
	site.Must(c, err)
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := http.DefaultClient.Do(request)
	site.Must(c, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	site.Must(c, err)
	return response.StatusCode, string(text)
}

// enrolAll returns the first and the last line of the answer to a roster.
func (c class) enrolAll(query, roster string) (first, last api.EnrolmentLine) {
	c.Helper()
	status, answer := c.upload(query, strings.NewReader(roster))
	lines := strings.Split(strings.TrimSpace(answer), "\n")
	if status != http.StatusOK || len(lines) < 2 {
		c.Fatalf("status %d: %s", status, answer)
	}
	site.Must(c, json.Unmarshal([]byte(lines[0]), &first))
	site.Must(c, json.Unmarshal([]byte(lines[len(lines)-1]), &last))
	return first, last
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// joined returns a text for each item, with commas between.
func joined[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}
