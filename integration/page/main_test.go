// Package page tests the page in real Chromium, by keyboard alone. If SQLGATE_SCREENSHOTS names a
// folder, every screen is saved there at two widths and in both themes.
package page

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/sqlgate/sqlgate/internal/engine/all"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/http/client"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

// markup must stay text wherever it is shown, which every screen checks.
const markup = `<img src=x onerror=alert(1)><b>bold</b>`

var g *harness.Gate

func TestMain(m *testing.M) {
	harness.Main(m, &g, harness.Options{Engines: all.Engines(), Config: "statement_timeout: 120s\npool_size: 0"})
}

// newSandbox makes a sandbox, of a new learner unless one is named.
func newSandbox(t *testing.T, r api.SandboxRequest) (sb api.Sandbox) {
	t.Helper()
	r.Learner = cmp.Or(r.Learner, "learner-"+strings.ToLower(rand.Text()[:6]))
	g.Do(t, http.MethodPost, "/v1/sandboxes", r, &sb)
	return sb
}

func pathOf(sb api.Sandbox) string { return "/v1/sandboxes/" + sb.ID }

func execute(t *testing.T, sb api.Sandbox, text string) (result client.Result) {
	t.Helper()
	g.As(sb.Token).Do(t, http.MethodPost, pathOf(sb)+"/execute", api.QueryRequest{Query: text}, &result)
	return result
}

func toJSON[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
