package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/proxy"
)

const httpIdleTimeout = 2 * time.Minute

// listen binds the HTTP port and that of each enabled engine.
func (g *Service) listen(ctx context.Context, c *config.Config) (map[string]net.Listener, error) {
	listeners := map[string]net.Listener{}
	g.Ports = map[string]int{}
	for name, port := range c.Ports {
		if name != config.HTTP && !slices.Contains(c.Engines, name) {
			continue
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(c.Host, strconv.Itoa(port)))
		if err != nil {
			return nil, fmt.Errorf("%s: %w; choose a port with --ports %s=PORT, or use --free-ports", name, err, name)
		}
		g.onStop(func() error { return closeListener(listener) })
		listeners[name], g.Ports[name] = listener, listener.Addr().(*net.TCPAddr).Port
	}
	return listeners, nil
}

func closeListener(l net.Listener) error {
	if err := l.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// serve starts accepting. On Stop the listeners close first, then HTTP requests
// finish, since they need the proxy. Then grading and HTTP sessions end, and the wire sessions drain.
func (g *Service) serve(listeners map[string]net.Listener) error {
	routes, err := g.routes()
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: routes, ErrorLog: slog.NewLogLogger(g.Log.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: g.Config().LoginTimeout, IdleTimeout: httpIdleTimeout,
	}
	api.BoundConnections(server)
	var running sync.WaitGroup
	sessions, endSessions := context.WithCancel(context.Background())
	watching, drain := context.WithCancel(context.Background())
	// Requests read the handlers and the ports, so those are settled before the first is accepted.
	for name, listener := range listeners {
		if e := g.Served[name]; e != nil {
			g.Proxy.Handle(name, e.Instance.(proxy.Handler))
		} else if name != config.HTTP {
			delete(g.Ports, name)
			delete(listeners, name)
			err = errors.Join(err, listener.Close())
		}
	}
	running.Go(func() { g.Proxy.Run(watching) })
	g.Courses.Start()
	for name, listener := range listeners {
		if name == config.HTTP {
			running.Go(func() { _ = server.Serve(g.webListener(listener)) }) // It returns only once closed.
		} else {
			running.Go(func() { g.Proxy.Accept(sessions, name, listener) })
		}
	}
	g.onStop(func() (err error) {
		defer endSessions()
		for name, listener := range listeners {
			if name != config.HTTP {
				err = errors.Join(err, closeListener(listener))
			}
		}
		ctx, cancel := context.WithTimeout(context.Background(), g.Config().DrainTimeout)
		defer cancel()
		// A request that still waits for a verdict must hear that its answer is stored, before its connection is closed.
		defer time.AfterFunc(g.Config().DrainTimeout/2, g.Courses.Stop).Stop()
		if server.Shutdown(ctx) != nil {
			err = errors.Join(err, server.Close())
		}
		g.Courses.Stop()
		g.Python.Close()
		g.Runner.Close()
		drain()
		running.Wait()
		return err
	})
	return err
}
