package api

import (
	"context"
	"net/http"
	"time"

	"github.com/sqlgate/sqlgate/internal/auth"
)

// A Workspace is all of a sandbox's saved scripts, by path.
type Workspace struct {
	Files []File `json:"files" nullable:"false"`
}

// A File is a saved script.
type File struct {
	Path      string    `json:"path"`
	Content   string    `json:"content"`
	UpdatedAt time.Time `json:"updated_at"`
}

func (s *server) fileRoutes() {
	handle(s, route{method: http.MethodGet, path: "/v1/sandboxes/{id}/files", id: "get-workspace", summary: "Get all of a sandbox's saved scripts", action: auth.ViewSandbox}, s.getWorkspace)
}

func (s *server) getWorkspace(ctx context.Context, _ *SandboxPath) (*reply[Workspace], error) {
	files, err := s.Manager.Files(ctx, callerOf(ctx).Sandbox)
	workspace := Workspace{Files: []File{}}
	for _, f := range files {
		workspace.Files = append(workspace.Files, File(f))
	}
	return &reply[Workspace]{workspace}, err
}
