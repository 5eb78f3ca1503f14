// Package api is the gate's HTTP API. It is transport only: it decodes a request,
// checks its token, calls the package that does the work, and encodes the answer.
package api

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/sqlgate/sqlgate/internal/http/mcp"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/grade"
	"github.com/sqlgate/sqlgate/internal/history"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/internal/tutor"
	"github.com/sqlgate/sqlgate/proxy"
)

// An Engine is an engine that the gate serves.
type Engine struct {
	engine.Definition
	Instance engine.Instance
	// Upstreams names its servers. An embedded engine has none.
	Upstreams []string
}

// Options are what the API is built from.
type Options struct {
	// Config returns the configuration in force.
	Config  func() *config.Config
	Manager *sandbox.Manager
	Tokens  *auth.Tokens
	Proxy   *proxy.Gate
	Runner  *run.Runner
	Grader  *grade.Grader
	Courses *course.Service
	Tutor   *tutor.Service
	Engines map[string]Engine
	// Connection says how a sandbox is reached on the wire, if it can be.
	Connection func(sandbox.Sandbox) (engine.Login, engine.Connection, bool)
	// Playground returns the link that opens a sandbox in a browser.
	Playground func(sandbox.Sandbox) string
	// PublicURL returns where browsers reach the gate.
	PublicURL func() string
	Audit     *audit.Log
	History   *history.Store
	Log       *slog.Logger
}

type server struct {
	Options
	huma huma.API

	mcp              mcp.Endpoint
	throttle         throttle
	bodies, loadings *semaphore.Weighted
	// outages spaces out the warnings that clients cause by retrying while the registry is down.
	outages rate.Sometimes
}

// New returns the handler of /v1/, /mcp and /openapi.json. Its server needs BoundConnections.
func New(options Options) (http.Handler, error) {
	mux := http.NewServeMux()
	s := &server{
		Options: options, huma: humago.New(mux, humaConfig()),
		bodies: semaphore.NewWeighted(bodyBudget), loadings: semaphore.NewWeighted(concurrentLoads),
		outages: rate.Sometimes{Interval: time.Second},
	}
	s.sandboxRoutes()
	s.snapshotRoutes()
	s.executeRoutes()
	s.statementRoutes()
	s.sessionRoutes()
	s.connectionRoutes()
	s.gradeRoutes()
	s.toolRoutes()
	s.mcpRoute()
	s.tutorTokenRoutes()
	s.codeRoutes()
	s.fileRoutes()
	s.datasetRoutes()
	s.refusalRoutes()
	s.historyRoutes()
	s.doctorRoutes()
	s.tokenRoutes()
	s.courseRoutes()
	s.assignmentRoutes()
	s.submissionRoutes()
	s.progressRoutes()
	s.rosterRoutes()
	mux.Handle("/", s.unrouted(mux))

	document, err := json.Marshal(s.huma.OpenAPI())
	if err != nil {
		return nil, err
	}
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(document) // A client that has gone needs no answer.
	})
	return s.withHeaders(mux), nil
}

func humaConfig() huma.Config {
	c := huma.DefaultConfig("sqlgate", "1")
	c.Info.Description = overview
	// The built-in documentation page loads its script from another site, and the
	// default hook adds a $schema member to every answer.
	c.OpenAPIPath, c.DocsPath, c.SchemasPath, c.CreateHooks = "", "", "", nil
	c.RejectUnknownQueryParameters = true
	format := func(maxTokens int) huma.Format {
		return huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: func(body []byte, into any) error { return decode(body, into, maxTokens) }}
	}
	c.Formats = map[string]huma.Format{"application/json": format(maxJSONTokens), "json": format(maxJSONTokens), nestedJSON: format(maxNestedTokens)}
	c.Transformers = []huma.Transformer{limitWriting, shortenProblem}
	c.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[query.Value](), reflect.TypeFor[json.RawMessage]())
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"admin":      {Type: "http", Scheme: "bearer", Description: "An admin's token."},
		"instructor": {Type: "http", Scheme: "bearer", Description: "An instructor's token, within its course."},
		"assistant":  {Type: "http", Scheme: "bearer", Description: "An assistant's token, within its course."},
		"sandbox":    {Type: "http", Scheme: "bearer", Description: "A sandbox's own token."},
		"tutor":      {Type: "http", Scheme: "bearer", Description: "A tutor's token, for one sandbox. A read-only one changes nothing there."},
	}
	return c
}

// A route is an operation, who may call it and how much they may send.
type route struct {
	method, path string
	id, summary  string
	// description says what the summary and the fields' own descriptions leave out.
	description string
	// action is checked on the sandbox or the course that the path names. A handler checks what a query or a body names.
	action auth.Action
	body   bodyKind
	// urgent is set if it must not wait behind its sandbox's other requests, which it may be needed to end. No DELETE waits.
	urgent bool
	// status is that of a success, unless it is 200, or 204 with no body.
	status int
	// document amends the operation where the handler's types do not say enough.
	document func(*huma.Operation)
}

// waits reports whether a request needs one of its sandbox's turns. One that may reserve memory for its body always does.
func (r route) waits(request *http.Request) bool {
	large := r.body != fields && (request.ContentLength < 0 || request.ContentLength > smallBody)
	return large || !r.urgent && r.method != http.MethodDelete
}

// handle registers a route. Every error of every handler leaves through problem.
func handle[I, O any](s *server, r route, handler func(context.Context, *I) (*O, error)) {
	op := huma.Operation{
		Method: r.method, Path: r.path, OperationID: r.id, Summary: r.summary, Description: r.description, DefaultStatus: r.status,
		Security: security(r.action), Middlewares: huma.Middlewares{s.admit(r)},
		MaxBodyBytes: -1, BodyReadTimeout: bodyTime, // admit sets the size, which a reload can change.
	}
	huma.Register(s.huma, op, func(ctx context.Context, input *I) (*O, error) {
		output, err := handler(ctx, input)
		if err != nil {
			return nil, s.problem(ctx, err)
		}
		return output, nil
	})
	if item := s.huma.OpenAPI().Paths[r.path]; r.document != nil {
		r.document(map[string]*huma.Operation{http.MethodPost: item.Post, http.MethodPut: item.Put}[r.method])
	}
}

// A reply is an answer with nothing but a body.
type reply[T any] struct{ Body T }

func (s *server) listsOrigin(origin string) bool {
	allowed := s.Config().CORSOrigins
	return slices.Contains(allowed, origin) || slices.Contains(allowed, "*")
}

// withHeaders answers CORS preflights and sets what every answer has.
func (s *server) withHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			// The server reads on in a body that the handler left, and would wait for ever.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTime))
		}
		h := w.Header()
		h.Set("Cache-Control", "no-store")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Vary", "Origin")
		if origin := r.Header.Get("Origin"); origin != "" && s.listsOrigin(origin) {
			h.Set("Access-Control-Allow-Origin", origin)
			h.Set("Access-Control-Expose-Headers", "Retry-After, Content-Disposition, "+mcp.SessionHeader)
			if r.Method == http.MethodOptions {
				h.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
				h.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, "+mcp.RequestHeaders)
				h.Set("Access-Control-Max-Age", "600")
				w.WriteHeader(http.StatusNoContent)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}
