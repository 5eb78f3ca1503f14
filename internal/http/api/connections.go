package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/sqlgate/sqlgate/internal/auth"
)

// A Connection is one of a sandbox's open connections.
type Connection struct {
	ID       string `json:"id" doc:"A session's connection has the session's id."`
	Kind     string `json:"kind" enum:"wire,session,request" doc:"A client's own connection, an HTTP session, or a single HTTP request."`
	Client   string `json:"client,omitempty" doc:"The address of a wire connection."`
	ServerID string `json:"server_id,omitempty" doc:"What pg_backend_pid() or CONNECTION_ID() gives in it."`
	Activity
}

// A ConnectionList holds a sandbox's connections on one gate, oldest first.
type ConnectionList struct {
	Connections []Connection `json:"connections" nullable:"false"`
}

func (s *server) connectionRoutes() {
	const all, one = "/v1/sandboxes/{id}/connections", "/v1/sandboxes/{id}/connections/{connection}"
	handle(s, route{
		method: http.MethodGet, path: all, id: "list-connections", summary: "List a sandbox's connections", action: auth.ManageConnections, urgent: true,
		description: "This works even when max_connections is used up, which counts only those on the wire. A gate lists only its own connections, but " +
			"can end one on any gate.",
	}, s.listConnections)
	handle(s, route{method: http.MethodDelete, path: all, id: "end-connections", summary: "End all of a sandbox's connections", action: auth.ManageConnections}, s.endConnections)
	handle(s, route{method: http.MethodDelete, path: one, id: "end-connection", summary: "End one connection", action: auth.ManageConnections}, s.endConnection)
}

func (s *server) listConnections(ctx context.Context, _ *SandboxPath) (*reply[ConnectionList], error) {
	list := ConnectionList{Connections: []Connection{}}
	for _, c := range s.Proxy.Connections(callerOf(ctx).Sandbox.ID) {
		kind := "wire"
		if c.Lasting {
			kind = "session"
		} else if c.Linked {
			kind = "request"
		}
		list.Connections = append(list.Connections, Connection{c.ID, kind, c.Client, c.ServerID, activityOf(c)})
	}
	return &reply[ConnectionList]{list}, nil
}

func (s *server) endConnections(ctx context.Context, _ *SandboxPath) (*struct{}, error) {
	_, err := s.Proxy.Disconnect(ctx, callerOf(ctx).Sandbox.ID, "")
	return nil, err
}

type connectionPath struct {
	SandboxPath
	Connection string `path:"connection" maxLength:"100" doc:"The connection's id."`
}

func (s *server) endConnection(ctx context.Context, in *connectionPath) (*struct{}, error) {
	found, err := s.Proxy.Disconnect(ctx, callerOf(ctx).Sandbox.ID, in.Connection)
	// Whether another gate had it is not reported back.
	if err == nil && !found && s.Config().Registry == "" {
		err = huma.Error404NotFound("the sandbox has no such connection; it may have ended already")
	}
	return nil, err
}
