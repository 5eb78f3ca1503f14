package gate

import (
	"net/http"
	"slices"
	"strings"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/http/web"
	"github.com/sqlgate/sqlgate/internal/tutor"
)

func (g *Service) routes() (http.Handler, error) {
	engines := map[string]api.Engine{}
	for name, e := range g.Served {
		engines[name] = api.Engine{Definition: e.Definition, Instance: e.Instance, Upstreams: e.UpstreamNames()}
	}
	calls, err := api.New(api.Options{
		Config: g.Config, Manager: g.Manager, Tokens: g.Tokens, Proxy: g.Proxy, Runner: g.Runner, Engines: engines,
		Grader: g.Courses.Grader, Courses: g.Courses, Connection: g.Connection, Playground: g.PlaygroundURL, Audit: g.Audit, History: g.History, Log: g.Log,
		Tutor: &tutor.Service{Manager: g.Manager, Runner: g.Runner, Courses: g.Courses, Python: g.Python, History: g.History, Audit: g.Audit}, PublicURL: g.PublicURL,
	})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	computing := func(w http.ResponseWriter, r *http.Request) {
		g.Threads.Spread() // SQLite, grading and loading all compute inside the gate.
		calls.ServeHTTP(w, r)
	}
	mux.HandleFunc("/v1/", computing)
	mux.HandleFunc("/mcp", computing)
	mux.Handle("/openapi.json", calls)
	web.Mount(mux)
	g.handleHealth(mux)
	return withoutDotSegments(mux), nil
}

// withoutDotSegments keeps a mux from redirecting DELETE .../snapshots/.. to the sandbox itself.
func withoutDotSegments(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && slices.Contains(strings.Split(r.URL.EscapedPath(), "/"), "..") {
			http.NotFound(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}
