// Package gate assembles a running gate from its configuration and its engines.
package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/gate/pace"
	"github.com/sqlgate/sqlgate/internal/grade"
	"github.com/sqlgate/sqlgate/internal/history"
	"github.com/sqlgate/sqlgate/internal/python"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/proxy"
)

// auditFlushTime is how long a stopping gate waits for the audit log's disk.
const auditFlushTime = 5 * time.Second

// Options are what a Service is started from.
type Options struct {
	// Sources are read at the start and on every Reload.
	Sources config.Sources
	Engines []engine.Definition
	// Program returns the path of the sqlgate command, for the processes that run Python.
	Program func() (string, error)
	Version string
	Log     *slog.Logger
}

// A Service is a running gate: the proxy, and all that is assembled around it.
type Service struct {
	Options
	Manager *sandbox.Manager
	Tokens  *auth.Tokens
	Proxy   *proxy.Gate
	Runner  *run.Runner
	Python  *python.Service
	Courses *course.Service
	Audit   *audit.Log
	History *history.Store
	// Threads does nothing unless the process runs it.
	Threads pace.Threads
	// Served holds the engines that are served, by name.
	Served map[string]*Engine
	// Missing says why each other enabled engine is not.
	Missing map[string]error
	// Ports are those listened on, by engine and config.HTTP.
	Ports map[string]int

	config    atomic.Pointer[config.Config]
	metrics   *prometheus.Registry
	registry  *registry.Registry
	stopping  atomic.Bool
	announced announcement
	// undo holds the steps of Stop, last first.
	undo []func() error
}

// LoadConfig reads the configuration for a set of engines.
func LoadConfig(sources config.Sources, definitions []engine.Definition) (*config.Config, error) {
	var engines []config.Engine
	for _, d := range definitions {
		engines = append(engines, d.Engine)
	}
	return config.Load(sources, engines)
}

// Start returns once the gate serves. ctx bounds only the start.
func Start(ctx context.Context, options Options) (*Service, error) {
	c, err := LoadConfig(options.Sources, options.Engines)
	if err != nil {
		return nil, err
	}
	g := &Service{Options: options, metrics: prometheus.NewRegistry()}
	g.config.Store(c)
	g.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if err := g.start(ctx, c); err != nil {
		return nil, errors.Join(err, g.Stop())
	}
	return g, nil
}

func (g *Service) start(ctx context.Context, c *config.Config) error {
	dir, err := openDataDir(c.DataDir)
	if err != nil {
		return err
	}
	g.onStop(dir.close)
	key, err := dir.masterKey(c)
	if err != nil {
		return err
	}
	// Ports come before servers, so that a port in use is reported at once.
	listeners, err := g.listen(ctx, c)
	if err != nil {
		return err
	}
	if err := g.openRegistry(ctx, c); err != nil {
		return err
	}
	if err := sandbox.CheckKey(ctx, g.registry, key); err != nil {
		return err
	}
	if err := g.openAudit(c); err != nil {
		return err
	}
	servers, err := OpenEngines(ctx, g.Engines, c.DataDir, key, engine.Options{Config: g.Config, Images: g.registry, TempDir: dir.temp(), Log: g.Log})
	if err != nil {
		return err
	}
	g.onStop(servers.Close)
	g.Served, g.Missing = servers.Served, servers.Missing
	g.startHistory()
	if err := g.startManager(ctx, key, dir.temp()); err != nil {
		return err
	}
	g.assembleCourses()
	g.Tokens, g.announced.dir = &auth.Tokens{Registry: g.registry, Manager: g.Manager, Ended: g.tokenEnded}, dir
	if err := g.serve(listeners); err != nil {
		return err
	}
	if g.registry.Shared() {
		g.inBackground(g.followAdminToken)
	}
	return g.announce(ctx)
}

func (g *Service) openRegistry(ctx context.Context, c *config.Config) (err error) {
	if c.Registry != "" {
		g.registry, err = registry.OpenShared(ctx, c.Registry)
	} else {
		g.registry, err = registry.OpenFile(ctx, filepath.Join(c.DataDir, registryFile))
	}
	if err == nil {
		g.onStop(g.registry.Close)
	}
	return err
}

func (g *Service) openAudit(c *config.Config) error {
	const mebibyte = 1 << 20
	file := &lumberjack.Logger{Filename: c.AuditFile, MaxSize: int(max(1, c.AuditMaxSize/mebibyte)), MaxBackups: c.AuditKeep}
	// An empty write opens the file, so that a bad path stops the start.
	if _, err := file.Write(nil); err != nil {
		return fmt.Errorf("audit_file: %w", err)
	}
	g.Audit = audit.New(file, g.Log)
	g.onStop(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), auditFlushTime)
		defer cancel()
		if err := g.Audit.Flush(ctx); err != nil {
			return err // Closing would wait for the stalled write.
		}
		return file.Close()
	})
	g.metrics.MustRegister(prometheus.NewCounterFunc(
		prometheus.CounterOpts{Name: "sqlgate_audit_dropped_total", Help: "Audit entries that were lost because the log could not keep up."},
		func() float64 { return float64(g.Audit.Lost()) }))
	return nil
}

func (g *Service) startManager(ctx context.Context, key sandbox.Key, tempDir string) (err error) {
	options := sandbox.Options{
		Config: g.Config, Registry: g.registry, Key: key, TempDir: tempDir, Audit: g.Audit, Log: g.Log, Metrics: g.metrics,
		Engines: map[string]sandbox.Engine{}, Missing: map[string]string{},
	}
	connectors := map[string]run.Engine{}
	for name, e := range g.Served {
		connectors[name] = run.Engine{Connector: e.Instance, Embedded: e.Embedded(), SQL: e.SQL}
		options.Engines[name] = sandbox.Engine{Provisioner: e.Instance, Upstreams: e.UpstreamNames()}
	}
	for name := range g.Missing {
		options.Missing[name] = "its server is not installed, or has no directory; see the gate's output"
	}
	if g.Manager, err = sandbox.NewManager(ctx, options); err != nil {
		return err
	}
	g.Proxy = proxy.New(proxy.Options{Config: g.Config, Directory: g.Manager, Recorder: g.History, Audit: g.Audit, Log: g.Log, Metrics: g.metrics})
	g.Runner = run.New(run.Options{Proxy: g.Proxy, Engines: connectors, Log: g.Log})
	g.Python = python.New(python.Options{Program: g.Program, Config: g.Config, Manager: g.Manager, Runner: g.Runner, Log: g.Log})
	g.onStop(func() error {
		g.Manager.Stop()
		return nil
	})
	if err := g.Manager.Start(ctx, g.Python.Connections(g.Proxy)); err != nil {
		return err
	}
	return ctx.Err()
}

func (g *Service) assembleCourses() {
	grader := &grade.Grader{Config: g.Config, Manager: g.Manager, Runner: g.Runner, Engines: map[string]engine.Definition{}}
	for name, e := range g.Served {
		grader.Engines[name] = e.Definition
	}
	g.Courses = course.New(course.Options{Registry: g.registry, Manager: g.Manager, Grader: grader, BeforeGrading: g.Threads.Spread, Log: g.Log})
}

// Config returns the configuration in force.
func (g *Service) Config() *config.Config { return g.config.Load() }

func (g *Service) onStop(step func() error) { g.undo = append(g.undo, sync.OnceValue(step)) }

// inBackground runs work until Stop.
func (g *Service) inBackground(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	g.onStop(func() error {
		cancel()
		running.Wait()
		return nil
	})
}

// Stop drains the gate's connections, then stops its background work and its private servers.
func (g *Service) Stop() error {
	g.stopping.Store(true)
	var err error
	for _, step := range slices.Backward(g.undo) {
		err = errors.Join(err, step())
	}
	return err
}
