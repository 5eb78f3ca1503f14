package recovery

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/sqlgate/sqlgate/internal/engine/all"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
	"github.com/sqlgate/sqlgate/internal/testkit/site"
)

// The private servers end with the gate, in the middle of a stream of new sandboxes on every engine.
func TestKillWithPrivateServers(t *testing.T) {
	t.Parallel()
	const config = "pool_size: 1"
	g := site.Serve(t, config)
	var mu sync.Mutex
	var promised []api.Sandbox
	var busy atomic.Int64
	var creating sync.WaitGroup
	for _, engine := range site.Engines() {
		site.Must(t, g.Publish(engine, 1, 2))
	}
	for _, engine := range site.Engines() {
		creating.Go(func() {
			for i := range 20 {
				sb, err := g.Create(api.SandboxRequest{Learner: fmt.Sprint(i), Engine: engine, Dataset: site.Course})
				if err != nil || g.Add(sb, 7) != nil {
					return
				}
				mu.Lock()
				promised = append(promised, sb)
				mu.Unlock()
				if i == 1 {
					busy.Add(1)
				}
			}
		})
	}
	harness.Eventually(t, "every engine has sandboxes", func() bool { return busy.Load() == int64(len(site.Engines())) })
	g.Process.Stop(syscall.SIGKILL)
	creating.Wait()

	g.Start()
	for _, sb := range promised {
		g.Holds(t, sb, []int{1, 2, 7})
		if sb.Engine != "sqlite" {
			now, err := g.Get(sb) // The ports are new.
			site.Must(t, err)
			site.Must(t, site.Connect(t, now).Close())
		}
	}
	if code := g.Process.Stop(syscall.SIGTERM); code != 0 {
		t.Fatalf("exit code %d", code)
	}

	// Only a gate in this process can say where its private servers are.
	inside := harness.Start(t, harness.Options{Engines: all.Engines(), Config: config, Dir: g.Dir})
	for _, engine := range site.WireEngines() {
		site.FileRegistry(t, g.Dir).NoOrphans(t, &site.Server{Engine: engine, Name: "private", Admin: inside.Admin(engine)})
	}
}

// A checkout in /root is such a place.
func TestPostgreSQLStartsFromUnderAClosedDirectory(t *testing.T) {
	t.Parallel()
	closed := harness.TempDir(t)
	program := filepath.Join(closed, ".tools", "bin", "postgres")
	if err := errors.Join(os.MkdirAll(filepath.Dir(program), 0o755), os.Symlink(harness.Program(t, "postgres"), program), os.Chmod(closed, 0o700)); err != nil {
		t.Fatal(err)
	}
	p := harness.Serve(t, filepath.Join(closed, "data"), []string{"SQLGATE_POSTGRES_BIN=" + program}, "--engines", "postgres,sqlite", "--demo=false")
	p.Do(t, http.MethodPost, "/v1/sandboxes", api.SandboxRequest{Learner: "learner-01", Engine: "postgres"}, nil)
}
