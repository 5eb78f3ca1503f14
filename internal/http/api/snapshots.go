package api

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// downloadTime is how long a client has to take a download.
const downloadTime = 10 * time.Minute

// A Snapshot is a sandbox's committed data as it once was.
type Snapshot struct {
	Name         string    `json:"name"`
	CreatedAt    time.Time `json:"created_at"`
	StorageBytes int64     `json:"storage_bytes"`
	LeftOut      []string  `json:"left_out" nullable:"false" doc:"A sentence for each thing that the sandbox had and the snapshot lacks."`
	Notes        []string  `json:"notes,omitempty" doc:"What taking it did to the sandbox."`
}

// A SnapshotList is all of a sandbox's snapshots, oldest first.
type SnapshotList struct {
	Snapshots []Snapshot `json:"snapshots" nullable:"false"`
}

// A SnapshotRequest asks for a snapshot.
type SnapshotRequest struct {
	Name string `json:"name" doc:"Up to 63 letters, digits, dots, dashes and underscores."`
}

// A RestoredSandbox is a sandbox after a reset or a restore.
type RestoredSandbox struct {
	Sandbox
	Notes []string `json:"notes,omitempty" doc:"What the snapshot called undo lacks, or why none was kept."`
}

func (s *server) snapshotRoutes() {
	const sb, all, one = "/v1/sandboxes/{id}", "/v1/sandboxes/{id}/snapshots", "/v1/sandboxes/{id}/snapshots/{name}"
	handle(s, route{
		method: http.MethodPost, path: all, id: "take-snapshot", summary: "Take a snapshot of a sandbox", action: auth.ResetSandbox, status: http.StatusCreated,
		description: "Except on SQLite, this ends the sandbox's connections, and logins wait until it is done. The answer is 409 if the name is taken or " +
			"a limit is reached. A snapshot may hold max_storage on top of its dataset.",
	}, s.takeSnapshot)
	handle(s, route{method: http.MethodGet, path: all, id: "list-snapshots", summary: "List a sandbox's snapshots", action: auth.ViewSandbox}, s.listSnapshots)
	handle(s, route{method: http.MethodDelete, path: one, id: "delete-snapshot", summary: "Delete a snapshot", action: auth.ResetSandbox}, s.deleteSnapshot)
	handle(s, route{method: http.MethodPost, path: one + "/restore", id: "restore-snapshot", summary: "Restore a snapshot, keeping the sandbox's credentials", action: auth.ResetSandbox}, s.restoreSnapshot)
	handle(s, route{
		method: http.MethodPost, path: sb + "/reset", id: "reset-sandbox", summary: "Restore a sandbox's dataset, keeping its credentials", action: auth.ResetSandbox,
		description: "Its connections end, and its saved scripts stay. No undo is kept if it holds more than twice max_storage on top of its dataset, or " +
			"if its server is full or has lost its database. After a crash it has either its old data, or its new data and the undo.\n\n" +
			"An assistant can reset only a staff copy, and the sandbox's own token gets 409 while it is frozen. The same holds for taking, " +
			"restoring and deleting snapshots.",
	}, s.resetSandbox)
	handle(s, route{
		method: http.MethodGet, path: sb + "/download", id: "download-sandbox", summary: "Download a sandbox or a snapshot as a file", action: auth.ViewSandbox,
		description: "The file is SQL, redis-cli lines, Mongo shell text or a SQLite database. It leaves out side databases. Making it may take two " +
			"minutes and max_download bytes, and may wait 15 seconds for a lock. A sandbox can have one download at a time, and a gate eight.",
	}, s.download)
}

func describeSnapshot(s sandbox.Snapshot) Snapshot {
	return Snapshot{Name: s.Name, CreatedAt: s.CreatedAt, StorageBytes: s.Storage, LeftOut: append([]string{}, s.LeftOut...)}
}

type snapshotRequest struct {
	SandboxPath
	Body SnapshotRequest
}

func (s *server) takeSnapshot(ctx context.Context, in *snapshotRequest) (*reply[Snapshot], error) {
	taken, disconnected, err := s.Manager.TakeSnapshot(ctx, in.ID, in.Body.Name, who(ctx).Actor())
	out := describeSnapshot(taken)
	if disconnected {
		out.Notes = []string{"The sandbox's connections and sessions were ended, and what they had not committed was rolled back."}
	}
	return &reply[Snapshot]{out}, err
}

func (s *server) listSnapshots(ctx context.Context, _ *SandboxPath) (*reply[SnapshotList], error) {
	found, err := s.Manager.Snapshots(ctx, callerOf(ctx).Sandbox)
	list := SnapshotList{Snapshots: []Snapshot{}}
	for _, snapshot := range found {
		list.Snapshots = append(list.Snapshots, describeSnapshot(snapshot))
	}
	return &reply[SnapshotList]{list}, err
}

// SnapshotPath names one of a sandbox's snapshots.
type SnapshotPath struct {
	SandboxPath
	Name string `path:"name"`
}

func (s *server) deleteSnapshot(ctx context.Context, in *SnapshotPath) (*struct{}, error) {
	return nil, s.Manager.DeleteSnapshot(ctx, in.ID, in.Name, who(ctx).Actor())
}

// UndoChoice lets a reset or a restore go without an undo.
type UndoChoice struct {
	Undo bool `query:"undo" default:"true" doc:"Whether to keep the old data as the snapshot called undo."`
}

type restoreRequest struct {
	SnapshotPath
	UndoChoice
}

func (s *server) restoreSnapshot(ctx context.Context, in *restoreRequest) (*reply[RestoredSandbox], error) {
	return s.restore(ctx, sandbox.Restore{Snapshot: in.Name, NoUndo: !in.Undo})
}

type resetRequest struct {
	SandboxPath
	UndoChoice
}

func (s *server) resetSandbox(ctx context.Context, in *resetRequest) (*reply[RestoredSandbox], error) {
	return s.restore(ctx, sandbox.Restore{NoUndo: !in.Undo})
}

func (s *server) restore(ctx context.Context, r sandbox.Restore) (*reply[RestoredSandbox], error) {
	r.By = who(ctx).Actor()
	sb, notes, err := s.Manager.Restore(ctx, callerOf(ctx).Sandbox.ID, r)
	return &reply[RestoredSandbox]{RestoredSandbox{s.describe(ctx, sb), notes}}, err
}

type downloadRequest struct {
	SandboxPath
	Snapshot string `query:"snapshot" doc:"A snapshot to download in place of the sandbox."`
}

func (s *server) download(ctx context.Context, in *downloadRequest) (*huma.StreamResponse, error) {
	sb := callerOf(ctx).Sandbox
	file, err := s.Manager.Download(ctx, sb, in.Snapshot)
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		end := sync.OnceFunc(func() { _ = file.Close() }) // The next start removes a file that is left.
		defer end()
		_, w := humago.Unwrap(ctx)
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(downloadTime)) // It fails only on a closed connection.
		ctx.SetHeader("Content-Type", "application/octet-stream")
		ctx.SetHeader("Content-Disposition", `attachment; filename="`+sb.Engine+file.Extension+`"`)
		ctx.SetHeader("Content-Length", strconv.FormatInt(file.Size, 10))
		// The last byte waits until the download has ended, so that the client can start the next at once.
		var last bytes.Buffer
		_, err := io.CopyN(w, file, file.Size-1)
		if err == nil {
			_, _ = last.ReadFrom(file) // The client can tell a short body by its length.
		}
		end()
		_, _ = last.WriteTo(w)
	}}, nil
}
