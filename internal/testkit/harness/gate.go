// Package harness starts real gates, on real servers, for the integration tests.
package harness

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/gate"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// Options describe a gate for a test. It listens on free ports.
type Options struct {
	Engines []engine.Definition
	// Config is the text of its config file. Limits can be set per profile, so
	// most packages need only one gate, with a profile for each limit that they test.
	Config string
	// Dir is the data directory, to start a gate again on the same data. The default is a new one.
	Dir string
	// MasterKey is needed with a shared registry.
	MasterKey string
}

// A Gate runs in the test's own process.
type Gate struct {
	*gate.Service
	API
	// ConfigFile can be rewritten before a Reload.
	ConfigFile string

	panics *panicCounter
}

// A panicCounter is the gate's log.
type panicCounter struct{ atomic.Int64 }

func (c *panicCounter) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(" panic=")) {
		c.Add(1)
	}
	return os.Stderr.Write(line)
}

// Main is the TestMain of a package whose tests share a gate, which it stores in
// shared. It fails the run if a connection panicked or a goroutine leaked.
func Main(m *testing.M, shared **Gate, options Options, leaks ...goleak.Option) {
	err := withGate(options, func(g *Gate) error {
		*shared = g
		if code := m.Run(); code != 0 {
			return fmt.Errorf("tests failed with status %d", code)
		}
		return nil
	})
	// The audit log's rotation library starts a goroutine that it cannot stop.
	leaks = append(leaks, goleak.IgnoreAnyFunction("gopkg.in/natefinch/lumberjack%2ev2.(*Logger).millRun"))
	if err = cmp.Or(err, goleak.Find(leaks...)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withGate(options Options, f func(*Gate) error) (err error) {
	dir, err := os.MkdirTemp("", "sqlgate-test")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	g, err := start(dir, options)
	if err != nil {
		return err
	}
	return errors.Join(f(g), g.Close())
}

// Start starts a gate that stops with the test. It can be stopped earlier with Close.
func Start(t testing.TB, options Options) *Gate {
	t.Helper()
	g, err := start(TempDir(t), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := g.Close(); err != nil {
			t.Error(err)
		}
	})
	return g
}

func start(dir string, options Options) (*Gate, error) {
	file := filepath.Join(dir, "sqlgate.yaml")
	if err := errors.Join(os.Chmod(dir, 0o711), os.WriteFile(file, []byte(options.Config), 0o600)); err != nil {
		return nil, err
	}
	environment := map[string]string{"SQLGATE_MASTER_KEY": options.MasterKey}
	level, panics := slog.LevelWarn, new(panicCounter)
	if os.Getenv("SQLGATE_TEST_VERBOSE") != "" {
		level = slog.LevelDebug
	}
	g, err := gate.Start(context.Background(), gate.Options{
		Engines: options.Engines, Program: build, Version: "test",
		Log: slog.New(slog.NewTextHandler(panics, &slog.HandlerOptions{Level: level})),
		Sources: config.Sources{
			File: file, Getenv: func(name string) string { return environment[name] },
			Flags: map[string][]string{"data_dir": {cmp.Or(options.Dir, filepath.Join(dir, "data"))}, "free_ports": {"true"}},
		},
	})
	if err != nil {
		return nil, err
	}
	for name, why := range g.Missing {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, why), g.Stop())
	}
	for name, e := range g.Served {
		if why := e.Down(); why != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", name, why), g.Stop())
		}
	}
	return &Gate{g, API{URL: g.LocalURL(), Token: g.AdminToken()}, file, panics}, nil
}

// Close stops the gate, and fails if any of its connections panicked.
func (g *Gate) Close() error {
	err := g.Stop()
	if g.panics.Load() > 0 {
		err = errors.Join(err, errors.New("the gate logged a panic"))
	}
	return err
}

// A Sandbox is a sandbox and the ways to reach it.
type Sandbox struct {
	sandbox.Sandbox
	Login engine.Login
	engine.Connection
	// Database is the upstream account, for the tests that go around the gate.
	Database sandbox.Database
	// Address is the listener's host and port.
	Address string
}

// Sandbox makes a sandbox that is deleted when the test ends. The learner defaults
// to a new one, and the engine to the gate's first.
func (g *Gate) Sandbox(t testing.TB, r sandbox.Request) Sandbox {
	t.Helper()
	r.Learner, r.Engine = cmp.Or(r.Learner, "learner-"+rand.Text()), cmp.Or(r.Engine, g.Engines[0].Name())
	sb, _, err := g.Manager.Create(t.Context(), r)
	if err != nil {
		t.Fatalf("create a sandbox: %v", err)
	}
	// The test may have deleted it, or stopped the gate.
	t.Cleanup(func() { _ = g.Manager.Delete(context.Background(), sb.ID) })
	login, connection, _ := g.Connection(sb)
	return Sandbox{sb, login, connection, sb.Database, net.JoinHostPort(login.Host, strconv.Itoa(login.Port))}
}

// Run runs text in a sandbox as the HTTP API does, without the HTTP.
func (g *Gate) Run(t testing.TB, sb Sandbox, text string) query.Result {
	t.Helper()
	result, err := g.Runner.Run(t.Context(), sb.Caller(), text, g.Runner.Budget(sb.Sandbox))
	if err != nil {
		t.Fatalf("run %.80q: %v", text, err)
	}
	return result.Result
}

// Caller returns the sandbox as a Runner takes it.
func (sb Sandbox) Caller() run.Caller { return run.Caller{Sandbox: sb.Sandbox, Address: "test"} }

// Admin returns a copy of the admin URL of an engine's first upstream.
func (g *Gate) Admin(engine string) *url.URL {
	admin := *g.Served[engine].Upstreams[0].URL
	return &admin
}

// AuditLog returns the entries written so far.
func (g *Gate) AuditLog(t testing.TB) []audit.Entry {
	t.Helper()
	if err := g.Audit.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(g.Config().AuditFile)
	if err != nil {
		t.Fatal(err)
	}
	var entries []audit.Entry
	for line := range strings.Lines(string(text)) {
		var e audit.Entry
		// The last line may be half written.
		if err := json.Unmarshal([]byte(line), &e); err != nil && strings.HasSuffix(line, "\n") {
			t.Fatalf("audit line %q: %v", line, err)
		}
		entries = append(entries, e)
	}
	return entries
}
