package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/sqlgate/sqlgate/internal/tutor"
)

// The protocol's own headers, which a page on another site must be allowed to send and to read.
const (
	RequestHeaders = SessionHeader + ", Mcp-Protocol-Version, Mcp-Method, Mcp-Name"
	SessionHeader  = "Mcp-Session-Id"
)

// An Endpoint serves streamable HTTP. It keeps nothing between requests, so any gate can take any of them.
// Its zero value is ready for use.
type Endpoint struct {
	mu      sync.Mutex
	running map[callKey]*context.CancelFunc
}

// A callKey finds a running call for the request that cancels it. Each client counts its own
// ids, so the session id tells apart those who share a token. It is a label, and grants nothing.
type callKey struct{ owner, session, id string }

// A Message is as much of a JSON-RPC message as an Endpoint reads itself.
type Message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		RequestID json.RawMessage `json:"requestId"`
	} `json:"params"`
}

// Serve answers a request whose body is the message m. owner stands for its token.
func (e *Endpoint) Serve(w http.ResponseWriter, r *http.Request, m Message, owner string, ts Toolset) {
	// The SDK would let a call outlive its request, although its answer could then reach nobody.
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	call := ts.Call
	ts.Call = func(_ context.Context, name string, arguments json.RawMessage) (tutor.ToolResult, error) {
		return call(ctx, name, arguments)
	}
	session := r.Header.Get(SessionHeader)
	switch m.Method {
	case "initialize":
		w.Header().Set(SessionHeader, rand.Text())
	case "tools/call":
		defer e.track(callKey{owner, session, string(m.ID)}, &cancel)()
	case "notifications/cancelled":
		e.cancel(callKey{owner, session, string(m.Params.RequestID)})
	}
	server := ts.server()
	sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true,
		// The caller has bounded the body and checked Origin. The SDK's check of Host would refuse all that a reverse proxy on this machine passes on.
		MaxRequestBodyBytes: -1, DisableLocalhostProtection: true,
	}).ServeHTTP(w, r)
}

func (e *Endpoint) track(key callKey, cancel *context.CancelFunc) (forget func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.running == nil {
		e.running = map[callKey]*context.CancelFunc{}
	}
	e.running[key] = cancel
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.running[key] == cancel { // A later call may have the same id.
			delete(e.running, key)
		}
	}
}

func (e *Endpoint) cancel(key callKey) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if cancel := e.running[key]; cancel != nil {
		(*cancel)()
	}
}
