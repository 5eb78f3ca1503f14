// Package platform tests the HTTP API, the tutor tools, the playground
// and the commands that call the API, on all five engines.
package platform

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sqlgate/sqlgate/internal/engine/all"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/http/client"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

const allowedOrigin = "https://course.example"

var g *harness.Gate

func TestMain(m *testing.M) {
	harness.Main(m, &g, harness.Options{Engines: all.Engines(), Config: `
cors_origins: ["` + allowedOrigin + `"]
max_statement: 100kB
max_workspace: 10kB
max_upload: 2MB
statement_timeout: 60s
`})
}

// newSandbox makes a sandbox, of a new learner unless one is named, that goes with the test.
func newSandbox(t *testing.T, r api.SandboxRequest) (sb api.Sandbox) {
	t.Helper()
	if r.Learner == "" {
		r.Learner = "learner-" + rand.Text()
	}
	g.Do(t, http.MethodPost, "/v1/sandboxes", r, &sb)
	t.Cleanup(func() { _, _, _ = g.Try(http.MethodDelete, pathOf(sb), nil) }) // The test may have deleted it.
	return sb
}

func pathOf(sb api.Sandbox) string { return "/v1/sandboxes/" + sb.ID }

func execute(t *testing.T, sb api.Sandbox, text string) (result client.Result) {
	t.Helper()
	g.As(sb.Token).Do(t, http.MethodPost, pathOf(sb)+"/execute", api.QueryRequest{Query: text}, &result)
	return result
}

type answer struct {
	status int
	header http.Header
	body   string
}

// send makes a request with a body of any bytes. headers are names and values in turn.
func send(t *testing.T, token, method, path string, body io.Reader, headers ...string) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, g.URL+path, body)
	if err != nil {
		t.Fatal(err)
	}
	request.Close = true
	request.Header.Set("Accept", "application/json, text/event-stream") // MCP asks for both.
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return answer{response.StatusCode, response.Header, string(text)}
}

func asAdmin(t *testing.T, method, path, body string) answer {
	t.Helper()
	return send(t, g.Token, method, path, strings.NewReader(body))
}

func (a answer) is(t *testing.T, status int, parts ...string) {
	t.Helper()
	if a.status != status {
		t.Errorf("status %d, want %d: %.500s", a.status, status, a.body)
	}
	harness.Contains(t, a.body, parts...)
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func fromJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v: %.500s", err, text)
	}
	return value
}
