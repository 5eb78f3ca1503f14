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
	Path      string    `json:"path" doc:"Its one spelling, such as week1/joins.sql."`
	Content   string    `json:"content"`
	Version   string    `json:"version" doc:"A digest of the content. Send it back to replace or delete the file."`
	UpdatedAt time.Time `json:"updated_at"`
}

// A FileRequest saves a script.
type FileRequest struct {
	Path     string `json:"path" doc:"Up to 200 bytes. Absolute, parent and hidden paths are refused, and audited under the rule workspace.path."`
	Content  string `json:"content" doc:"A workspace holds up to 200 files and max_workspace bytes. Past that, or while the sandbox is frozen, the answer is 409."`
	Replaces string `json:"replaces,omitempty" doc:"The version that was edited, unless the file is new. If the path holds any other, the answer is 412 and nothing changes, unless that has this very content. A file that was deleted meanwhile is made again."`
}

func (s *server) fileRoutes() {
	const all = "/v1/sandboxes/{id}/files"
	handle(s, route{method: http.MethodGet, path: all, id: "get-workspace", summary: "Get all of a sandbox's saved scripts", action: auth.ViewSandbox}, s.getWorkspace)
	handle(s, route{method: http.MethodPut, path: all, id: "save-file", summary: "Save a script, unless someone else has changed it", action: auth.WriteFiles, body: texts}, s.saveFile)
	handle(s, route{method: http.MethodDelete, path: all, id: "delete-file", summary: "Delete a script, unless someone else has changed it", action: auth.WriteFiles}, s.deleteFile)
}

func (s *server) getWorkspace(ctx context.Context, _ *SandboxPath) (*reply[Workspace], error) {
	files, err := s.Manager.Files(ctx, callerOf(ctx).Sandbox)
	workspace := Workspace{Files: []File{}}
	for _, f := range files {
		workspace.Files = append(workspace.Files, File(f))
	}
	return &reply[Workspace]{workspace}, err
}

type fileInput struct {
	SandboxPath
	Body FileRequest
}

func (s *server) saveFile(ctx context.Context, in *fileInput) (*reply[File], error) {
	caller := callerOf(ctx)
	path, err := s.Tutor.CleanPath(caller, in.Body.Path)
	if err != nil {
		return nil, err
	}
	saved, err := s.Manager.SaveFile(ctx, caller.Sandbox, path, in.Body.Content, in.Body.Replaces)
	return &reply[File]{File(saved)}, err
}

type fileVersion struct {
	SandboxPath
	Path    string `query:"path" required:"true" doc:"A file that is gone already is no error."`
	Version string `query:"version" required:"true" doc:"The version that was seen. If the file has another, the answer is 412 and it stays."`
}

func (s *server) deleteFile(ctx context.Context, in *fileVersion) (*struct{}, error) {
	caller := callerOf(ctx)
	path, err := s.Tutor.CleanPath(caller, in.Path)
	if err != nil {
		return nil, err
	}
	return nil, s.Manager.DeleteVersion(ctx, caller.Sandbox, path, in.Version)
}
